import { executorSuite } from "../support/executor-suite.ts";
import { create } from "./support.ts";

executorSuite(create);
