import fs from "node:fs";
import os from "node:os";
import { Policy } from "../../config/policy.ts";
import type { Settings } from "../../config/settings.ts";
import { Workspace } from "../../config/workspace.ts";
import { publishedEditors } from "../../editors/bridge/brief-contact.ts";
import type { Entry } from "../../editors/bridge/registry.ts";
import { type DeniedFiles, deniedFiles } from "../../hosts/denied-files.ts";
import { type Worktree, worktreeOf } from "../../store/worktree.ts";
import { type Conversation, Conversations } from "../../store/conversations.ts";
import { isInside, realPath } from "../../platform/paths.ts";
import { tryTo } from "../../platform/system-error.ts";
import { otherWorktree } from "../../platform/worktree.ts";
import type { HookEvent } from "./event.ts";

/** The conversation that an event belongs to, its project, and the rules there. Each is looked up when first needed. */
export class Place {
  private readonly event: HookEvent;
  private readonly conversations = new Conversations();
  private known: Conversation | undefined;
  private rules: { settings: Settings; policies: Policy[] } | undefined;
  private entries: Entry[] | undefined;
  private found: Worktree | undefined;
  private deniedFiles: DeniedFiles | undefined;

  constructor(event: HookEvent) {
    this.event = event;
  }

  /** It keeps the project in which it began, wherever its shell has gone since. */
  get conversation(): Conversation {
    if (this.known) return this.known;
    const { dialect, cwd, author, phase } = this.event;
    const named = process.env[dialect.projectVariable ?? ""];
    const stored = author.conversation === undefined ? undefined : this.conversations.get(author.conversation);
    const project = realPath(named || (phase === "prompt" ? cwd : (stored?.project ?? cwd)));
    this.known = { startedAt: Date.now(), told: [], ...stored, project };
    if (stored?.project !== project) this.save();
    return this.known;
  }

  get project(): string {
    return this.conversation.project;
  }

  /** The project, or its counterpart in the worktree where the agent is. */
  get root(): string {
    return otherWorktree(realPath(this.event.cwd), this.project) ?? this.project;
  }

  /** The home folder and those above it hold too much that is no project's. */
  get isWatchable(): boolean {
    return !isInside(realPath(os.homedir()), this.project);
  }

  get settings(): Settings {
    return this.readRules().settings;
  }

  get editors(): Entry[] {
    return (this.entries ??= publishedEditors([this.project]));
  }

  /** The agent may have removed the worktree in which it began. */
  get worktree(): Worktree {
    const folder = fs.existsSync(this.root) ? this.root : realPath(this.event.cwd);
    return (this.found ??= worktreeOf(folder, [folder]));
  }

  get denied(): DeniedFiles {
    return (this.deniedFiles ??= deniedFiles(this.root, this.readRules().policies));
  }

  /** Whether this is the first time that the conversation meets the key. */
  isNews(key: string): boolean {
    const { told } = this.conversation;
    if (told.includes(key)) return false;
    this.update({ told: [...told, key].slice(-MOST_TOLD) });
    return true;
  }

  update(values: Partial<Conversation>): void {
    const [known, name] = [this.conversation, this.event.author.conversation];
    // Storing a change may have added to it meanwhile.
    const stored = name === undefined ? undefined : this.conversations.get(name);
    this.known = { ...known, ...stored, ...values };
    this.save();
  }

  private save(): void {
    const name = this.event.author.conversation;
    if (name !== undefined) tryTo(() => this.conversations.put(name, this.known!));
  }

  private readRules(): NonNullable<Place["rules"]> {
    if (this.rules) return this.rules;
    const { settings, policy } = new Workspace([...new Set([this.project, this.root])]).current();
    const near = this.editors.filter(({ roots }) =>
      roots.some((root) => isInside(root, this.project) || isInside(this.project, root)),
    );
    const watchShell = settings.watchShell && near.every(({ checks }) => checks?.watchShell !== false);
    return (this.rules = {
      settings: { ...settings, watchShell },
      policies: [policy, ...near.map(({ roots, rules }) => new Policy(roots, rules))],
    });
  }
}

const MOST_TOLD = 500;
