import { realPodman } from "../container/podman.ts";
import { executorSuite } from "../support/executor-suite.ts";

executorSuite(realPodman().executorWith());
