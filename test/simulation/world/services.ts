import type { Ports } from "../../../src/actors/core.ts";
import type { DeliveryResult } from "../../../src/domain/ports/notifier.ts";
import type { ScriptCall } from "../../../src/domain/ports/scripts.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

const TOKEN_LIFETIME_MS = 3_600_000;

/** Tokens, check scripts and the receiver of notifications. */
export class Services {
  readonly tokens = new Map<string, { revoked: boolean; revocationTried: boolean }>();
  readonly deliveries: { notificationId: number; at: number; delivered: boolean }[] = [];
  /** A check script's exit code, and how long it takes at most. */
  check: (call: ScriptCall) => { exitCode: number; mostMs?: number } = () => ({ exitCode: 0 });
  receive: () => DeliveryResult = () => ({ delivered: true });
  private readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  open(life: Life): Pick<Ports, "credentials" | "runScript" | "deliver"> {
    const { world } = this;
    return {
      credentials: {
        issue: (name, { delivery }) =>
          life.call(`issue ${name}`, () => {
            world.tracker.answer();
            const value = `token-${this.tokens.size + 1}`;
            this.tokens.set(value, { revoked: false, revocationTried: false });
            return { name, value, delivery, expiresAt: world.timeline.wall + TOKEN_LIFETIME_MS, mintedBy: "bot" };
          }),
        revoke: ({ value }) =>
          life.call(`revoke ${value}`, () => {
            this.tokens.get(value).revocationTried = true;
            world.tracker.answer();
            this.tokens.get(value).revoked = true;
          }),
        known: () => [],
      },

      runScript: (call) => {
        const { exitCode, mostMs = 10 } = this.check(call);
        const result = { exitCode, error: null, stdout: "", stderr: "", truncated: false };
        return life.call(`check ${call.args}`, () => result, { latencyMs: mostMs });
      },

      deliver: (_channel, { id }) => {
        if (life.alive) world.emit("delivering", id);
        return life.call(`deliver ${id}`, () => {
          const result = this.receive();
          this.deliveries.push({ notificationId: id, at: world.timeline.wall, delivered: result.delivered });
          return result;
        });
      },
    };
  }
}
