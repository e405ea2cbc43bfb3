import { HookedAgent, sh } from "../support/hooked-agent.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

const put = (line, text) => `sed -i 's/^line ${line}$/${text}/' f`;
const COMMIT = "git add -A; git commit -qm work";
const STATUS = "git status --short";

/** A step is the person's command, in which `h` is ours, or a prompt and the agent's command. Gives what `last` prints. */
async function check(_, steps, last, expected) {
  const box = sandbox({ f: numbered(20), g: numbered(3) });
  const run = (script) => sh(box, `h() { "${process.execPath}" ${EXECUTABLE} "$@" 2>> ../err || :; }; ${script}`);
  run(`git init -q -b main; ${COMMIT}`);
  const agent = new HookedAgent(box);
  for (const step of steps) {
    if (typeof step === "string") run(step);
    else await agent.prompt(step[0]).then(() => agent.run(step[1]));
  }
  expect(run(`: > ../err; ${last}`)).toEqual(expected);
}

describe("the person's repeat of what an agent once did is not staged", () => {
  test.each([
    ["a deletion", [["Do", "rm g"], `h stage g; ${COMMIT}; echo mine > g; ${COMMIT}; rm g`], " D g\n"],
    ["a new file", [["Do", "seq 5 > n"], `h stage n; ${COMMIT}; rm n; ${COMMIT}; echo mine > n`], "?? n\n"],
    ["a mode", [["Do", "chmod +x f"], `h stage f; ${COMMIT}; chmod -x f; ${COMMIT}; chmod +x f`], " M f\n"],
  ])("%s", (_, steps, status) => check(_, [...steps, "h stage --kept"], STATUS, status));
});

describe("among functions that end alike", () => {
  const block = (name) => `function ${name}(id) {\\n  if (!id) {\\n    return null;\\n  }\\n  ${name}ed(id);\\n}\\n\\n`;
  const write = (...names) => `printf '${names.map(block).join("")}' > f`;
  const START = `${write("load", "save", "add")}; ${COMMIT}`;
  const ADDS = ["Add", write("load", "drop", "save", "add")];
  const EDITS = ["Edit", "sed -i 's/droped(id)/droped(+id)/' f"];
  const DELETES = ["Delete", "sed -i 2,4d f"];
  const sameAs = (command) => `cp f ../f; ${command}; diff f ../f || :`;
  test.each([
    ["a kept one is staged whole", [START, ADDS, EDITS, "h keep --all; h stage --kept"], STATUS, "M  f\n"],
    [
      "a turn is reverted after a revert of all and its restore",
      [START, ADDS, EDITS, "h revert --all; h restore; h revert --turn last"],
      sameAs(ADDS[1]),
      "",
    ],
    [
      "a line is restored to its own after a later revert and restore",
      [START, ADDS, "h revert f:12", ["Edit", "sed -i '9s/!id/id/' f"], "h revert --all; h restore; h restore"],
      sameAs(`${ADDS[1]}; sed -i '9s/!id/id/' f`),
      "",
    ],
    [
      "one that the person moves takes its brace along",
      [START, ADDS, `${write("load", "save", "add", "drop")}; sed -i '$d' f; h revert --all --typed`],
      "git diff -U0 | grep '^[-+][^-+]' || :",
      "",
    ],
    [
      "a deletion is not put back where its function no longer is",
      [START, DELETES, "sed -i 1,4d f; h revert --all"],
      sameAs(write("save", "add")),
      "",
    ],
    [
      "a move that is stashed and popped is still the agent's",
      [
        `(echo top; seq 6; echo }; echo; seq 11 16; echo }; echo; seq 21 26; echo }) > f; ${COMMIT}`,
        ["Move", "(echo top; seq 11 16; echo }; echo; seq 6; echo }; echo; seq 21 26; echo }) > f"],
        "h keep --all",
        ["Log", "sed -i '3a log' f"],
        "git stash -q; h changes; git stash pop -q",
        ["Indent", "sed -i -E 's/^[0-9]*[2-5]$/  &/' f"],
        "h keep --all; h stage --kept",
      ],
      STATUS,
      "M  f\n",
    ],
    [
      "a formatter's run that undoes a committed one is staged with the rest",
      [
        START,
        ["Log", `sed -i '3a\\  log();' f; sed -i 's/^ */&&/' f; ${COMMIT}`],
        ["Back", "sed -i -E 's/^( *)\\1/\\1/' f"],
        "h stage --all",
      ],
      STATUS,
      "M  f\n",
    ],
  ])("%s", check);
});

describe("stage", () => {
  const TO_FOLDER = ["Do", "rm f; mkdir f; echo x > f/index"];
  test.each([
    [
      "takes a kept deletion after another commit",
      [["Do", "rm g"], "h keep --all; git commit -q --allow-empty -m x; h stage --kept"],
      STATUS,
      "D  g\n",
    ],
    [
      "the kept undoing of a staged change",
      [
        ["Do", `${put(5, "A")}; echo n > n`],
        "h stage --all",
        ["Undo", "git show HEAD:f > f; rm n"],
        "h keep --all; h stage --kept",
      ],
      STATUS,
      "",
    ],
    [
      "also after an amend of the commit that made the file",
      [`echo n > n; ${COMMIT}`, ["Do", "rm n"], "h keep --all; git commit -q --amend -m other; h stage --kept"],
      STATUS,
      "D  n\n",
    ],
    ["a link in place of a file", [["Do", "ln -sf f g"], "h stage --all"], STATUS, "T  g\n"],
    [
      "a file in place of a link",
      [`ln -s f l; ${COMMIT}`, ["Do", "rm l; echo real > l"], "h stage --all"],
      "git show :l",
      "real\n",
    ],
    ["a folder in place of a file", [TO_FOLDER, "h stage --all"], STATUS, "D  f\nA  f/index\n"],
    ["but not the folder alone", [TO_FOLDER, "h stage f/index"], "git ls-files", "f\ng\n"],
    [
      "a kept change of line endings",
      [["Do", "sed -i 's/$/\\r/' f"], "h keep --all; h stage --kept"],
      STATUS,
      "M  f\n",
    ],
    [
      "leaves the flags that hide a file from git",
      [
        "git update-index --skip-worktree g; git update-index --assume-unchanged f",
        ["Do", "echo x | tee -a f >> g"],
        "h stage --all",
      ],
      "git ls-files -v; git diff --cached --name-only",
      "h f\nS g\nf\ng\n",
    ],
  ])("%s", check);
});

describe("a range", () => {
  const STACKED = [
    ["Add", `${put(5, "V1")}; echo check >> f; ${COMMIT}`],
    "git checkout -qb next",
    ["Change", `sed -i '/check/d; s/V1/V2/' f; ${COMMIT}`],
  ];
  const SHIM = [
    "git checkout -qb next",
    ["Do", put(5, "AGENT")],
    `h keep --all; ${COMMIT}; git mv f h; ${COMMIT}; echo shim > f; ${COMMIT}`,
  ];
  const LINES = "h changes main.. --diff | grep '^[-+][^-+]'";
  test.each([
    [
      "quotes no prompt of another branch that changed the same line",
      [
        "git checkout -qb a",
        ["For a", put(5, "A")],
        `h keep --all; ${COMMIT}; git checkout -qb b main`,
        ["For b", put(5, "B")],
        `h keep --all; ${COMMIT}`,
      ],
      "h changes main..a --markdown | grep ^For",
      "For a\n",
    ],
    ["begins at its base, even if that is unread", STACKED, LINES, "-V1\n+V2\n-check\n"],
    ["and is reverted only to there", [...STACKED, "h revert main.."], "git diff main", ""],
    ["follows a rename whose old name is taken", SHIM, LINES, "-line 5\n+AGENT\n"],
    ["as blame does", SHIM, "h blame h:5 | grep Prompt", "Prompt: Do\n"],
    ["may follow a path", STACKED, "h changes f main.. | cut -d' ' -f1", "f:5\nf:21\n"],
    [
      "is suggested for a word that names no file",
      STACKED,
      "h changes main --markdown; cat ../err",
      expect.stringMatching(/^Failed.*"main\.\."/),
    ],
    [
      "is asked about again after a keep is taken back",
      [["Do", `${put(5, "A")}; ${put(15, "B")}`], "printf 'y\\nu\\ny\\n' | h review main.."],
      "h changes | cut -d' ' -f1",
      "f:15\n",
    ],
  ])("%s", check);
});

test("a value that is changed in another line is in no group", () =>
  check(
    "",
    [`echo 'debug = true' | tee a b > c; echo 'verify = true' > d; ${COMMIT}`, ["Do", "sed -i s/true/false/ a b c d"]],
    "h view | grep 'like changes'",
    expect.stringMatching(/^3 like changes/),
  ));
