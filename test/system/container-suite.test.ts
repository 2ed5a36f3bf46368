import { realPodman } from "../container/podman.ts";
import { executorSuite } from "../support/executor-suite.ts";

// A job here starts with SIGINT ignored. Like Claude Code, and unlike a shell, top sets a handler all the same.
executorSuite(realPodman().executorWith(), { interruptible: "exec top -b" });
