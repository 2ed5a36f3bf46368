import { Command, EnvName, FilePath, Id, RepositoryName, ScalarMap, Texts, type } from "./values.ts";

const Secret = type({
  "+": "reject",
  "identity?": Id,
  "env?": EnvName,
  "file?": FilePath,
  "delivery?": "'env' | 'file'",
  "permissions?": { "[string]": "'read' | 'write' | 'admin'" },
  "repositories?": type("'all'").describe('"all", or a list of names').or(RepositoryName.array()),
});

export const Secrets = type({ "[string]": Secret });

/** The keys that a worker and a shell action share. */
export const programKeys = { command: Command, "args?": Texts, "env?": ScalarMap, "secrets?": Secrets } as const;

export type WrittenSecret = typeof Secret.infer;
export type WrittenProgram = ReturnType<typeof type<typeof programKeys>>["infer"];
