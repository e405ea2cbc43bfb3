// Preloaded into a process, which is killed just before its $KILL_AT-th change to a name under $HOME.
const fs = require("node:fs");

let left = Number(process.env.KILL_AT);
for (const call of ["renameSync", "linkSync", "unlinkSync", "rmSync", "rmdirSync"]) {
  const original = fs[call];
  fs[call] = (...args) => {
    if (String(args[0]).startsWith(process.env.HOME) && --left === 0) process.kill(process.pid, "SIGKILL");
    return original(...args);
  };
}
