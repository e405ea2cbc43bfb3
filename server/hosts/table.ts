import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { gemini } from "./gemini.ts";
import type { Host } from "./host.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";

/** A new host is a file and an entry here. */
export const HOSTS: readonly Host[] = [claude, codex, opencode, gemini, pi, copilot];

export const hostNamed = (name: string | undefined): Host | undefined => HOSTS.find((host) => host.name === name);
