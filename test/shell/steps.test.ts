import { executorStepsSuite } from "../support/executor-steps-suite.ts";
import { create } from "./support.ts";

executorStepsSuite(create);
