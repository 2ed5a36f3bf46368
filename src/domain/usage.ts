import type { Price } from "./config/types.ts";

/** `null` is unknown, which is not the same as 0. `inputTokens` includes the cached ones. */
export interface Usage {
  costUsd: number | null;
  inputTokens: number | null;
  cachedInputTokens: number | null;
  outputTokens: number | null;
}

export const UNKNOWN_USAGE: Usage = { costUsd: null, inputTokens: null, cachedInputTokens: null, outputTokens: null };

const MILLION = 1_000_000;

function combine(a: Usage, b: Usage, figure: (x: number | null, y: number | null) => number | null): Usage {
  return {
    costUsd: figure(a.costUsd, b.costUsd),
    inputTokens: figure(a.inputTokens, b.inputTokens),
    cachedInputTokens: figure(a.cachedInputTokens, b.cachedInputTokens),
    outputTokens: figure(a.outputTokens, b.outputTokens),
  };
}

// To a billionth of a dollar, so that 0.1 + 0.2 does not pass a cap of 0.3.
const tidy = (amount: number) => Math.round(amount * 1e9) / 1e9;

export function addUsage(a: Usage, b: Usage): Usage {
  return combine(a, b, (x, y) => (x === null && y === null ? null : tidy((x ?? 0) + (y ?? 0))));
}

/** What `total` has beyond `earlier`. Totals only grow, so a report of less takes nothing back. */
export function usageBeyond(total: Usage, earlier: Usage): Usage {
  return combine(total, earlier, (x, y) => (x === null ? null : tidy(Math.max(0, x - (y ?? 0)))));
}

/** A reported figure that is no number of 0 or more is unknown. */
export function figureOf(value: unknown): number | null {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : null;
}

export function usageOfEvent(payload: Record<string, unknown>): Usage {
  return {
    costUsd: figureOf(payload.cost_usd),
    inputTokens: figureOf(payload.input_tokens),
    cachedInputTokens: figureOf(payload.cached_input_tokens),
    outputTokens: figureOf(payload.output_tokens),
  };
}

/** A configured price wins over the CLI's own figure, which knows nothing of subscriptions or discounts. */
export function priced(usage: Usage, price: Price | null | undefined): Usage {
  if (!price || (usage.inputTokens === null && usage.outputTokens === null)) return usage;
  const cached = usage.cachedInputTokens ?? 0;
  const fresh = Math.max(0, (usage.inputTokens ?? 0) - cached);
  const cost = fresh * price.input + cached * price.cachedInput + (usage.outputTokens ?? 0) * price.output;
  return { ...usage, costUsd: tidy(cost / MILLION) };
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount !== 0 && amount < 0.1 ? 4 : 2)}`;
}
