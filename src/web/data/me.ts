// Who is logged in. The daemon checks every request itself; this only decides what the pages offer.
import { signal } from "@preact/signals";
import { type Api, request } from "./api.ts";

/** `undefined` until the daemon has answered. */
export const me = signal<Api.Me>();

export const mayOperate = () => me.value?.role === "operator" || me.value?.role === "admin";

/** Counts logins and logouts, so that an answer from before one is dropped. */
let changes = 0;

export async function readMe(): Promise<void> {
  const before = changes;
  const answer = await request<Api.Me>("GET", "/auth/me").catch(() => null);
  if (answer && before === changes && JSON.stringify(answer) !== JSON.stringify(me.peek())) me.value = answer;
}

async function change(path: string, body?: object): Promise<void> {
  const answer = await request<Api.Me>("POST", path, body);
  changes++;
  me.value = answer;
}

export const logIn = (proof: object) => change("/auth/login", proof);
export const logOut = () => change("/auth/logout");
