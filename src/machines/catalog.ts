import { hookChainMachine } from "./hook-chain.ts";
import { retryBlockMachine } from "./retry-block.ts";
import { runMachine } from "./run.ts";
import { sourceMachine } from "./source.ts";
import { systemMachine } from "./system.ts";
import { workerMachine } from "./worker.ts";
import { workflowMachine } from "./workflow.ts";

export const machines = {
  system: systemMachine,
  source: sourceMachine,
  workflow: workflowMachine,
  run: runMachine,
  worker: workerMachine,
  "hook-chain": hookChainMachine,
  "retry-block": retryBlockMachine,
};

export type MachineName = keyof typeof machines;
