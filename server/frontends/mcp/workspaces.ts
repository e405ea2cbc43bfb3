import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { LRUCache } from "lru-cache";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { isInside, realPath } from "../../platform/paths.ts";
import { otherWorktree } from "../../platform/worktree.ts";
import { createService, type Service } from "../../requests/service.ts";
import type { HostCall } from "../../hosts/host.ts";
import type { HostRequest } from "./host.ts";
import { swallow } from "../../platform/debug-log.ts";

interface Place {
  readonly workspace: Workspace;
  readonly service: Service;
}

const MAX_APART = 32;

/** Keeps the workspace where the host is working now. */
export class Workspaces {
  private readonly givenRoots: readonly string[] | undefined;
  private readonly startFolder: string[] = realFolder(".");
  private readonly editors = new Discovery();
  private main: Place | undefined;
  /** For subagents and threads with a folder of their own. They work at the same time, so they cannot share roots. */
  private readonly apart = new LRUCache<string, Place>({ max: MAX_APART });

  constructor(givenRoots: readonly string[] | undefined) {
    this.givenRoots = givenRoots;
  }

  async enter(request: HostRequest, call: HostCall, agentCwd: unknown): Promise<Place & { isLost?: boolean }> {
    if (this.givenRoots) return (this.main ??= this.open(this.givenRoots));

    const hostRoots = [
      ...new Set((call.roots ?? (await request.listRoots()).map(({ uri }) => uri)).flatMap(realFolder)),
    ];
    const roots = hostRoots.length > 0 ? hostRoots : this.startFolder;
    const [first, ...added] = roots;
    const [cwd] = typeof agentCwd === "string" ? realFolder(agentCwd) : [];
    const ownFolder = call.roots ? first : first && cwd && this.worktreeOf(cwd, first);
    if (ownFolder) {
      const place = this.apart.get(ownFolder) ?? this.open([]);
      this.apart.set(ownFolder, place);
      place.workspace.setRoots([ownFolder, ...added]);
      return place;
    }
    this.main ??= this.open(roots);
    this.main.workspace.setRoots(roots);
    return { ...this.main, isLost: hostRoots.length === 0 && isNoProject(first) };
  }

  /** One that has been removed stays apart, so that its subagent's paths do not land in the main checkout. */
  private worktreeOf(cwd: string, root: string): string | undefined {
    return otherWorktree(cwd, root) ?? [...this.apart.keys()].find((known) => known !== root && isInside(cwd, known));
  }

  private open(roots: readonly string[]): Place {
    const workspace = new Workspace(roots);
    return { workspace, service: createService({ workspace, editors: this.editors, startsServers: true }) };
  }
}

/** Desktop hosts start their servers in the home folder or at the top of the disk, and some in the plugin's own folder. */
function isNoProject(folder: string | undefined): boolean {
  if (!folder || folder === path.parse(folder).root || folder === realFolder(os.homedir())[0]) return true;
  const pluginFolders = Object.entries(process.env).flatMap(([name, value = ""]) =>
    name.endsWith("PLUGIN_ROOT") && value !== "" ? realFolder(value) : [],
  );
  return pluginFolders.some((each) => isInside(folder, each));
}

/**
 * From a path or a URI. Empty for a file, or a place on another machine. A folder that is gone stays, so that paths
 * meant for a removed worktree do not land somewhere else.
 */
function realFolder(place: string): string[] {
  try {
    const real = realPath(/^\w\w+:/.test(place) ? fileURLToPath(place) : path.resolve(place));
    return fs.statSync(real, { throwIfNoEntry: false })?.isFile() ? [] : [real];
  } catch (error) {
    swallow(error);
    return [];
  }
}
