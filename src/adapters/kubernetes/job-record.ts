// What the daemon knows of a job in a cluster. It is on disk before the cluster hears of the job.
import type { V1Job } from "@kubernetes/client-node";
import type { Exit } from "../../domain/ports/executor.ts";
import { FILES } from "../shared/data-layout.ts";
import { RecordedJob } from "../shared/recorded-job.ts";
import type { Given } from "./job-secret.ts";
import type { Report } from "./spool-reader.ts";
import type { Folder } from "./transfer.ts";

/** Holds no secret. Each optional field is written once, as soon as it is true. */
export interface JobRecord {
  startedAt: number;
  stop?: "SIGTERM" | "SIGKILL";
  /** Absent if it was refused or stopped before its launch. */
  launch?: {
    /** Fixed here, since a kubeconfig's current context may change during the run. */
    context: string;
    namespace: string;
    command: string;
    maxLogBytes: number;
    startBy: number;
    folders: Folder[];
    awaitsUpload: boolean;
  };
  /** Until this is stored the Job has no Secret and cannot run; afterwards it is never created again. */
  uid?: string;
  /** How many renewals the Secret holds. */
  published?: number;
  pod?: string;
  beganAt?: number;
  report?: Report;
  /** Bringing the folders back is over; if it failed, this says why. */
  collected?: { problem: string | null };
  exit?: Exit;
  released?: true;
}

/** What is sent to the cluster. It holds secrets, and goes when the job is released. */
interface Order {
  job: V1Job;
  given: Given;
}

const ORDER = `${FILES.rawPrefix}order`;

export class JobFolder extends RecordedJob<JobRecord> {
  get order(): Order | undefined {
    return this.load(ORDER);
  }

  saveOrder(order: Order): void {
    this.save(ORDER, order);
  }
}
