import type { FilePath } from "../platform/paths.ts";

/** What the agent's host forbids its own tools. Such rules only ever add to ours. */
export interface HostRules {
  /** For messages, such as "Claude Code's settings". */
  readonly source: string;
  deniesReading(file: Pick<FilePath, "real" | "given">, isFolder: boolean): boolean;
  /** The host would ask before it is read, which a search cannot do for each file. */
  isLeftOutOfSearch(file: Pick<FilePath, "real" | "given">): boolean;
  /** Besides what may not be read. */
  deniesWriting(file: Pick<FilePath, "real" | "given">): boolean;
}
