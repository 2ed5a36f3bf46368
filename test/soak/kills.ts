// Feeds the built daemon items while killing it again and again.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Project, until } from "../support/project.ts";
import { audit } from "./audit.ts";
import { printFigures, spread } from "./figures.ts";
import { CONFIG, ENDINGS, fileOf, type Job } from "./jobs.ts";

/** The share of kills that hit start-up, recovery or the first admissions. */
const EARLY_KILLS = 0.2;
const LONGEST_LIFE_MS = 400;

/** Gives the faults. The seed fixes the jobs and the delays, but not where the daemon is when a delay is over. */
export async function killAndRestart({ runs, kills, seed }: { runs: number; kills: number; seed: number }) {
  console.log(`Soak: ${kills} kills over ${runs} runs, seed ${seed}`);
  const random = randomFrom(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const jobs: Job[] = Array.from({ length: runs }, (_, at) => ({
    number: at + 1,
    ending: pick(Object.keys(ENDINGS)),
    lines: pick([1, 10, 100, 20_000]),
    pause: pick([0, 0, 0.05, 0.3, 1, 2]),
  }));
  const project = new Project().write(CONFIG);
  const beganAt = Date.now();
  const restarts: number[] = [];

  async function liveAndDie([first, ...later]: Job[]): Promise<void> {
    project.write(fileOf(first));
    const spawnedAt = Date.now();
    const starting = project.start();
    const daemon = project.daemons.at(-1);
    if (random() < EARLY_KILLS) {
      starting.catch(() => {});
      await sleep((0.5 + 0.6 * random()) * (restarts.at(-1) ?? 500));
    } else {
      await starting;
      // Runs pile up while every restart puts off the search for their comments, and waiting for a slot is no delay.
      const { active, max } = (await daemon.get("/status")).usage.byWorkflow.work;
      const newest = async () => Date.parse((await daemon.runs({ workflow: "work", limit: "1" }))[0]?.createdAt);
      // The poll that sees it may come late, so the time is the run's own.
      await until(async () => (await newest()) >= spawnedAt, "a new run after the restart");
      if (active < max) restarts.push((await newest()) - spawnedAt);
      const gapMs = (random() * LONGEST_LIFE_MS) / (later.length + 1);
      await sleep(gapMs);
      while (later.length > 0) {
        project.write(fileOf(later.shift()));
        await sleep(gapMs);
      }
    }
    await daemon.kill("SIGKILL");
    for (const job of later) project.write(fileOf(job));
  }

  try {
    const share = (kill: number) => Math.floor((kill * runs) / kills);
    for (let kill = 0; kill < kills; kill++) await liveAndDie(jobs.slice(share(kill), share(kill + 1)));

    const daemon = await project.start();
    await daemon.patch("/workflows/tick/runtime", { enabled: false });
    const isOver = async () =>
      (await daemon.get("/runs?workflow=work&limit=1")).total >= runs &&
      (await daemon.runs({ active: "true" })).length === 0;
    // What is still missing or active by then shows up in the audit.
    await until(isOver, "the last runs", 120_000).catch(() => {});

    const findings = await audit(project, daemon, jobs);
    const errors = project.daemons.flatMap(({ log }) => log.filter((line) => line.level === "error" || line.raw));
    printFigures({
      ...Object.fromEntries(Object.entries(findings).map(([name, faults]) => [name, faults.length])),
      "errors logged": errors.length,
      "cron runs beside them": (await daemon.get("/runs?workflow=tick&limit=1")).total,
      "restart to scheduling": `${spread(restarts)} (${restarts.length} restarts with a free slot)`,
      took: `${Math.round((Date.now() - beganAt) / 1000)} s`,
    });
    return [...Object.values(findings).flat(), ...errors.map((line) => line.raw ?? line.msg)];
  } finally {
    await project.remove();
  }
}

function randomFrom(seed: number): () => number {
  let draws = 0;
  return () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
