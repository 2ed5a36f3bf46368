import { cronProblem, slotsAfter, timezoneProblem } from "../../domain/cron.ts";
import { Refusal } from "../../domain/errors.ts";
import { iso } from "../../domain/records.ts";
import type { Context, Exit } from "../context.ts";
import { print, report, tell } from "../output.ts";

export async function cronNext(
  options: Context & { timezone: string; from?: number; count: number },
  cron: string,
): Exit {
  const { timezone, count } = options;
  const problem = cronProblem(cron) ?? timezoneProblem(timezone);
  if (problem) throw new Refusal("usage", problem);

  const from = options.from ?? Date.now();
  const slots = slotsAfter({ cron, timezone }, from).take(count).toArray();
  report(options, { cron, timezone, slots: slots.map(iso) }, () => {
    const local = new Intl.DateTimeFormat("en-GB", {
      timeZone: timezone,
      weekday: "short",
      day: "2-digit",
      month: "short",
      year: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
      timeZoneName: "short",
    });
    for (const slot of slots) print(`${iso(slot)}  ${local.format(slot)}`);
    if (slots.length < count) tell("The schedule has no later slot.");
  });
}
