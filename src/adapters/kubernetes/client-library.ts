// Bundled apart from the program, like every *-library.ts.
export { Exec, KubeConfig } from "@kubernetes/client-node";
