import { type } from "arktype";

export const text = type("string | null");
export const count = type("number | null");
export const scalar = type("string | number | boolean");
export const details = type({ "[string]": "unknown" });

/** A filter node as the config has it, or a filter's trace. */
export const filter = type("object | null");
