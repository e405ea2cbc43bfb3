import { execFileSync } from "node:child_process";

export function git(box, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd: box.root, env: box.env, encoding: "utf8", stdio: "pipe" });
}

export function commit(box) {
  if (!box.exists(".git/HEAD")) git(box, "init", "-q");
  git(box, "add", "-A");
  git(box, "commit", "-q", "--allow-empty", "-m", "commit");
}
