import { useLocation } from "preact-iso/router";
import { type QueryValues, withQuery } from "./api.ts";

/** The page's state lives in its query, so that it survives a reload and can be shared. */
export function useUrlState() {
  const { path, query, route } = useLocation();
  const hrefWith = (changes: QueryValues) => withQuery(path, { ...query, ...changes });
  return {
    query: query as Record<string, string | undefined>,
    hrefWith,
    change: (changes: QueryValues) => route(hrefWith(changes)),
  };
}
