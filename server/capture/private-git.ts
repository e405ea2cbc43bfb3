import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Checkout, gitOptions, readIfThere } from "../platform/git.ts";
import { digestOfBytes } from "../text/digest.ts";

/** The only settings that are taken over from a repository. None can name a program. */
const HARMLESS = /^\s*(filemode|symlinks|ignorecase|precomposeunicode|trustctime)\s*=\s*(true|false)\s*$/gim;
/** Where there is no repository, nothing else would keep these out. */
const USUAL_IGNORES = "node_modules/\n.venv/\n__pycache__/\n";

/**
 * Git on a folder's files, index and objects, but with a repository of our own. The real one's settings can name programs
 * that `git status` runs, and the agent may have written them. In a folder with no repository, every file is untracked.
 */
export class PrivateGit {
  readonly top: string;
  readonly checkout: Checkout | undefined;
  private readonly folder: string;
  private readonly env: Record<string, string>;

  constructor(parent: string, top: string, checkout: Checkout | undefined) {
    this.top = top;
    this.checkout = checkout;
    this.folder = path.join(parent, digestOfBytes(`${top}\0${checkout?.repository}`));
    this.env = {
      GIT_DIR: this.folder,
      GIT_WORK_TREE: top,
      GIT_CONFIG_GLOBAL: os.devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_LITERAL_PATHSPECS: "1",
      ...(checkout && {
        GIT_INDEX_FILE: path.join(checkout.gitFolder, "index"),
        GIT_OBJECT_DIRECTORY: path.join(checkout.repository, "objects"),
      }),
    };
  }

  /** `excludesFile` is the person's own list of what to ignore everywhere. */
  prepare(head: string | undefined, excludesFile: string): void {
    const { folder, checkout } = this;
    const theirs = (checkout && readIfThere(path.join(checkout.repository, "config"))) ?? "";
    const isSha256 = /^\s*objectformat\s*=\s*sha256/im.test(theirs);
    const config = [
      `[core]\nrepositoryformatversion = ${Number(isSha256)}`,
      ...(theirs.match(HARMLESS) ?? []),
      excludesFile && `excludesFile = ${JSON.stringify(excludesFile)}`,
      isSha256 ? "[extensions]\nobjectformat = sha256" : "",
    ];
    if (!fs.existsSync(path.join(folder, "objects"))) {
      for (const name of ["refs", "info", "objects"])
        fs.mkdirSync(path.join(folder, name), { recursive: true, mode: 0o700 });
    }
    const infoOf = (name: string): string =>
      (checkout && readIfThere(path.join(checkout.repository, "info", name))) ?? "";
    this.put("HEAD", head ?? "ref: refs/heads/none");
    this.put("config", config.join("\n"));
    this.put("info/exclude", checkout ? infoOf("exclude") : USUAL_IGNORES);
    this.put("info/attributes", infoOf("attributes"));
    for (const name of checkout ? fs.readdirSync(checkout.gitFolder) : [])
      if (name.startsWith("sharedindex.") && !fs.existsSync(path.join(folder, name)))
        fs.copyFileSync(path.join(checkout!.gitFolder, name), path.join(folder, name));
  }

  run(args: readonly string[], signal?: AbortSignal, input = ""): Promise<Buffer> {
    const { env, ...options } = gitOptions();
    return new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        ["-C", this.top, "--no-optional-locks", ...args],
        { ...options, env: { ...env, ...this.env }, encoding: "buffer", signal },
        (error, output) => (error ? reject(error) : resolve(output)),
      );
      child.stdin!.on("error", () => {}).end(input);
    });
  }

  /** For output whose parts end in NUL. */
  async list(args: readonly string[], signal?: AbortSignal, input?: string): Promise<string[]> {
    return (await this.run(args, signal, input)).toString().split("\0").slice(0, -1);
  }

  private put(name: string, text: string): void {
    const file = path.join(this.folder, name);
    if (readIfThere(file) !== `${text}\n`) fs.writeFileSync(file, `${text}\n`, { mode: 0o600 });
  }
}
