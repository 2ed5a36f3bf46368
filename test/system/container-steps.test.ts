import { realPodman } from "../container/podman.ts";
import { executorStepsSuite } from "../support/executor-steps-suite.ts";

executorStepsSuite(realPodman().executorWith());
