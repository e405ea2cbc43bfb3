import fs from "node:fs";
import path from "node:path";

/** Where an earlier release kept copies of projects' files. Nothing reads them now. */
export function removeWatches(logFolder: string, _isUnwanted: unknown): void {
  fs.rmSync(path.join(logFolder, "watched"), { recursive: true, force: true });
}
