import { path, type QueryValues, withQuery } from "./api.ts";

/** The addresses of the UI's pages. */
export const pages = {
  runs: (filters: QueryValues = {}) => withQuery("/runs", filters),
  run: (id: string, tab?: string) => withQuery(path`/runs/${id}`, { tab }),
  workflow: (id: string) => path`/workflows/${id}`,
  item: (key: string) => withQuery("/item", { key }),
  view: (id: string) => path`/views/${id}`,
  actor: (actor: string, slot?: string) => withQuery("/inspector", { actor, slot }),
  machine: (machine: string) => withQuery("/inspector", { machine }),
};
