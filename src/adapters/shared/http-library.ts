// Bundled apart from the program, like every *-library.ts.
export { EnvHttpProxyAgent } from "undici";
