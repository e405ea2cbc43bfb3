import { NAME } from "../../platform/version.ts";
import { isMethod, isPersonsMethod, PERSONS_REQUESTS, REQUESTS } from "../../requests/table.ts";
import { isOtherCommand, OTHER_COMMANDS, type Syntax, UsageError } from "./arguments.ts";
import { personsSyntax } from "./review-arguments.ts";

const { review, ...SETTING_UP } = OTHER_COMMANDS;

const GROUPS: Record<string, Record<string, { about?: string; readOnly?: boolean }>> = {
  "Review what agents changed": { review, ...PERSONS_REQUESTS },
  "Read and edit by line anchors, in a running editor's buffers or on disk": REQUESTS,
  "Set up": SETTING_UP,
};

const aboutsIn = (group: (typeof GROUPS)[string]): [name: string, about: string][] =>
  Object.entries(group).flatMap(([name, { about }]) => (about ? [[name, about]] : []));

const ABOUT = new Map(Object.values(GROUPS).flatMap(aboutsIn));

/** For each option, the name of its value and what it does. "COMMAND OPTION" goes before "OPTION". */
const OPTIONS: Record<string, readonly [value: string, help: string]> = {
  root: ["DIR", "the workspace, where paths start (default: the current folder)"],
  json: ["", "print the result, or the refusal, as JSON"],
  "no-pager": ["", "print without a pager"],
  id: ["N", "a change, by its id in the JSON"],
  "comment id": ["N", "change this draft, or reply to this comment"],
  lines: ["A-B", "only these lines of PATH, as PATH:A-B does"],
  turn: ["ID", "one prompt's changes, or the latest prompt's with: last"],
  conversation: ["ID", "one conversation"],
  group: ["ID", "like changes, by the group that the list names"],
  range: ["A..B", "what these commits hold. An open range, such as main.., has uncommitted changes too"],
  all: ["", "all of them"],
  "comments all": ["", "also those that were sent, until they are resolved"],
  kept: ["", "all that you have kept and not committed"],
  uncertain: ["", "also changes that another program may have made"],
  since: ["ID", "go back to before this turn of its conversation"],
  "all-conversations": ["", "with --since, other conversations' later turns too"],
  typed: ["", "also changes that you have typed in"],
  "skip-typed": ["", "leave changes that you have typed in"],
  comment: ["TEXT", "tell the agent why"],
  withdraw: ["", "withdraw the comment that --id names"],
  yes: ["", "ask nothing"],
  "dry-run": ["", "print the diff, and change nothing"],
  diff: ["", "print a patch"],
  stat: ["", "print the size of each file's changes"],
  markdown: ["", "print a draft of a pull request's description"],
  by: ["WHAT", "sort by file, turn or conversation, or show every worktree"],
  limit: ["N", "at most so many"],
  format: ["NAME", "numbered for rows without hashes, or checksum for one for the whole file"],
  offset: ["N", "the first line. A negative N counts from the end"],
  symbols: ["NAME", "only that declaration"],
  outline: ["", "only the declarations"],
  "max-line-length": ["N", "cut longer lines"],
  include: ["GLOB", "only these files"],
  literal: ["", "the pattern is plain text"],
  "ignore-case": ["", "match either case"],
  "no-ignore": ["", "search ignored files too"],
  context: ["N", "lines around each match"],
  declarations: ["", "show the function that holds each match"],
  "files-with-matches": ["", "print only the names"],
  checksum: ["SUM", "that of the file as it was read"],
  verbatim: ["", "write text that looks like copied rows as it is"],
  start: ["ANCHOR", "the line to ask about"],
  find: ["NAME", "the name on that line"],
  "no-anchors": ["", "hide the anchors in the editor"],
  "auto-save": ["", "for helix: save as you type"],
};

const PLACES = "A path is a file or a folder, or PATH:12 or PATH:12-14 for some lines.";

const NOTES: Record<string, string> = {
  ...Object.fromEntries(["review", "changes", "keep", "revert", "stage"].map((name) => [name, PLACES])),
  blame:
    "PATH:12 or PATH:12-14 gives the whole prompt, the command and the reply.\nThe marks are ? unread, ✓ kept, c committed without keeping, m merged by others.",
  original: `To compare: vimdiff <(${NAME} original PATH) PATH`,
  draft: `To commit with it: git commit -e -m "$(${NAME} draft)"`,
  inspect: "The actions are selection, diagnostics, definition, references and hover.",
  edit: `A row is N:HASH|text, and N:HASH is its anchor. To replace lines 2 to 3 and append one:
  echo '{"path": "a.txt", "ops": [{"start": "2:e70", "end": "3:e60", "text": "new"},
         {"op": "insert_tail", "text": "last"}]}' | ${NAME} edit
The ops are replace (the default; "" deletes), insert_before, insert_after, insert_head, insert_tail,
indent, dedent, delete_file, rename_file and rename_symbol. {"find": "a", "text": "b"} changes a part of
a line, and "from" in place of "text" copies lines, or with "move": true moves them. "symbol"
names a declaration in place of anchors, and so can "from".
A numbered row is N, a tab and the text, and its anchor is N and the first words: "12 const a".`,
};

export async function syntaxOf(name: string): Promise<Syntax | undefined> {
  if (isOtherCommand(name)) return OTHER_COMMANDS[name];
  if (isPersonsMethod(name)) return personsSyntax(name);
  return isMethod(name) ? (await import("./request-arguments.ts")).requestSyntax(name) : undefined;
}

const table = (rows: readonly (readonly string[])[]): string =>
  rows
    .map(([left, right]) => `  ${left!.padEnd(Math.max(...rows.map(([each]) => each!.length)))}  ${right}`.trimEnd())
    .join("\n");

export const help = (): string => `Usage: ${NAME} COMMAND [OPTIONS]

${Object.entries(GROUPS)
  .map(([title, group]) => `${title}:\n${table(aboutsIn(group))}`)
  .join("\n\n")}

${table([
  ["COMMAND --help", "its operands and options"],
  ["--stdio", "serve LSP to an editor"],
  ["--log-file FILE", "log each request and fault there, without any file's text"],
  ["-V, --version", ""],
])}

Exit status: 0; 1 for a refusal or no match; 2 for wrong usage.
`;

const optionOf = (command: string, flag: string): readonly [string, string] =>
  OPTIONS[`${command} ${flag}`] ?? OPTIONS[flag] ?? ["VALUE", ""];

export async function helpFor(name: string): Promise<string> {
  const syntax = await syntaxOf(name);
  if (!syntax) throw new UsageError(`There is no command "${name}".`);
  const options = Object.entries(syntax.options).map(([flag, { type, short, multiple }]) => {
    const [value, text] = optionOf(name, flag);
    return [
      `${short ? `-${short}, ` : ""}--${flag}${type === "string" ? ` ${value}` : ""}${multiple ? "…" : ""}`,
      text,
    ];
  });
  const usage = ["Usage:", NAME, name, ...syntax.operands.map((each) => each.toUpperCase())].join(" ");
  const about = ABOUT.get(name)?.replace(/^./, (first) => first.toUpperCase());
  return `${[usage, about && `${about}.`, table(options), NOTES[name]].filter(Boolean).join("\n\n")}\n`;
}

/** Commands and their options. For anything else the shell completes a file's name. */
export async function completions(shell: string): Promise<string> {
  const commands = await Promise.all(
    [...ABOUT].map(async ([name, about]) => ({
      name,
      about,
      options: Object.entries((await syntaxOf(name))!.options),
    })),
  );
  const names = [...ABOUT.keys()].join(" ");
  const cases = (words: (flags: string) => string): string =>
    commands
      .map(({ name, options }) => `      ${name}) ${words(options.map(([flag]) => `--${flag}`).join(" "))} ;;`)
      .join("\n");
  const quoted = (text: string): string => `'${text.replaceAll(/['\\]/g, "\\$&")}'`;
  if (shell === "bash")
    return `_hashline_lsp() {
  local words= current=\${COMP_WORDS[COMP_CWORD]}
  if ((COMP_CWORD == 1)); then words="${names}"
  elif [[ $current == -* ]]; then
    case \${COMP_WORDS[1]} in
${cases((flags) => `words="${flags}"`)}
    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _hashline_lsp ${NAME}\n`;
  if (shell === "zsh")
    return `_hashline_lsp() {
  if ((CURRENT == 2)); then compadd -- ${names}
  elif [[ $PREFIX == -* ]]; then
    case $words[2] in
${cases((flags) => `compadd -- ${flags}`)}
    esac
  else _files
  fi
}
compdef _hashline_lsp ${NAME}\n`;
  if (shell !== "fish") throw new UsageError("completion takes bash, zsh or fish.");
  const lines = commands.flatMap(({ name, about, options }) => [
    `-f -n __fish_use_subcommand -a ${name} -d ${quoted(about)}`,
    ...options.map(
      ([flag, { type }]) =>
        `-n '__fish_seen_subcommand_from ${name}' -l ${flag}${type === "string" ? " -r" : ""} -d ${quoted(optionOf(name, flag)[1])}`,
    ),
  ]);
  return lines.map((line) => `complete -c ${NAME} ${line}\n`).join("");
}
