import type { FilePath } from "../platform/paths.ts";

/**
 * Why the agent's host would not let its own tools read or change a file, if it would not. Such rules only ever add to
 * ours. What may not be read may not be changed either, since the reply to any edit can hold rows.
 */
export type HostRules = (
  file: Pick<FilePath, "real" | "given">,
  access: "read" | "write",
  isFolder?: boolean,
) => string | undefined;
