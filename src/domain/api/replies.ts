// The shapes of the API's replies. Each name is both a schema and its type. The daemon imports only the types, so
// building the schemas costs it no start-up time.
export * from "./auth-replies.ts";
export * from "./chart-replies.ts";
export * from "./run-replies.ts";
export * from "./summary-replies.ts";
export * from "./system-replies.ts";
export * from "./view-replies.ts";
export * from "./why-replies.ts";
export * from "./workflow-replies.ts";
