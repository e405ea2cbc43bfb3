// Preloaded into a server under test. Each line of the file $FAULTS is a JSON fault that fires once:
// {call, when?, skip?, inLog?} and one of {error}, {kill}, {bytes} (a short write) or {run} (a shell command, first).
const { execSync } = require("node:child_process");
const fs = require("node:fs");

const { readFileSync, writeFileSync } = fs;
let isBusy = false;

function takeFault(call, target) {
  if (isBusy) return undefined;
  isBusy = true;
  const faults = readFileSync(process.env.FAULTS, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  // A fault is in the workspace unless it says otherwise.
  const fault = faults.find(
    (each) =>
      each.call === call &&
      target.includes(each.when ?? "") &&
      target.startsWith(process.cwd()) !== Boolean(each.inLog),
  );
  const isDue = fault && !(fault.skip-- > 0);
  if (fault)
    writeFileSync(
      process.env.FAULTS,
      faults
        .filter((each) => !isDue || each !== fault)
        .map((each) => JSON.stringify(each))
        .join("\n"),
    );
  if (isDue && fault.run) execSync(fault.run);
  isBusy = false;
  return isDue ? fault : undefined;
}

const { fsync } = fs;
fs.fsync = (descriptor, done) => {
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    return done(error);
  }
  fsync(descriptor, done);
};

for (const call of ["writeSync", "renameSync", "fsyncSync", "linkSync", "readSync", "unlinkSync"]) {
  const original = fs[call];
  fs[call] = (...args) => {
    const target = typeof args[0] === "number" ? fs.readlinkSync(`/dev/fd/${args[0]}`) : (args[1] ?? args[0]);
    const fault = takeFault(call, target);
    if (fault?.kill) process.kill(process.pid, "SIGKILL");
    if (fault?.error)
      throw Object.assign(new Error(`${fault.error}: injected, ${call}`), { code: fault.error, syscall: call });
    return original(...(fault?.bytes === undefined ? args : args.with(3, fault.bytes)));
  };
}
