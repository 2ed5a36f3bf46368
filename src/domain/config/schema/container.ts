import { Count, matching, Text, type } from "./values.ts";

export const Engine = type("'docker' | 'podman'");

const Mount = type({ "+": "reject", source: Text, target: Text, mode: "'ro' | 'rw'" });

export const containerResources = {
  "memory?": type(/^\d+(\.\d+)?[bkmgBKMG]?$/)
    .or("number > 0")
    .describe("an amount with the unit b, k, m or g, such as 512m or 4g"),
  "cpus?": type(/^(?=.*[1-9])(\d+\.?\d*|\.\d+)$/)
    .or("number > 0")
    .describe("a number above zero, such as 2 or 0.5"),
  "pids?": Count,
} as const;

/** The keys of `execute` that only `type: container` has. */
export const containerKeys = {
  "engine?": Engine,
  "pull?": "'never' | 'missing' | 'always'",
  "mounts?": Mount.array(),
  "workdir?": Text,
  "user?": type(/^\w[\w.-]*(:\w[\w.-]*)?$/)
    .or("number.integer >= 0")
    .describe("a name or a uid, with an optional :group"),
  "network?": matching(/^[A-Za-z0-9][\w.-]*$/, '"default", "none", "host" or the name of a network'),
} as const;
