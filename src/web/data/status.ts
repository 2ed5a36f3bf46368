import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Api } from "./api.ts";
import type { Query } from "./use-query.ts";

export const StatusContext = createContext<Query<Api.Status>>({});

/** The daemon's status, which the shell keeps current for every page. */
export const useStatus = () => useContext(StatusContext);
