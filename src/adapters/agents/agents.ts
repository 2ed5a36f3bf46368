import type { Agent } from "../../domain/config/types.ts";
import type { AgentAdapter } from "../../domain/ports/agent.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";

export const agents: Record<Agent["name"], AgentAdapter> = { claude, codex };
