import { NAME } from "../../platform/version.ts";

export const HELP: string = `Read, search and edit files by line anchors, in a running editor's buffers or on disk.

Usage:
  ${NAME} read PATH [--offset N] [--limit N] [--symbols NAME] [--outline] [--max-line-length N]
  ${NAME} grep PATTERN [PATH] [--include GLOB] [-F] [-i] [-C N] [--declarations] [-l] [--limit N] [--no-ignore]
  ${NAME} edit [--dry-run]              the request as JSON on standard input
  ${NAME} write PATH [--checksum SUM]   the text on standard input
  ${NAME} inspect ACTION [PATH] [--start ANCHOR] [--find NAME]
      ask the editor for its selection, diagnostics, definition, references or hover
  ${NAME} changes [PATH] [--turn ID] [--diff]   what agents changed, until you keep or revert it
  ${NAME} turns                         the same by prompt, newest first
  ${NAME} keep   PATH [--lines A-B] | --turn ID | --all
  ${NAME} revert PATH [--lines A-B] | --turn ID | --since ID | --all   [--typed | --skip-typed]
  ${NAME} restore                       take back your last revert or keep
  ${NAME} comment PATH [--lines A-B] TEXT   leave a note for the agent
  ${NAME} forget                        delete all that is stored of this workspace
  ${NAME} mcp                           serve MCP on standard input and output
  ${NAME} --stdio                       serve LSP to an editor
  ${NAME} setup EDITOR|HOST             print the steps that connect it
      neovim, emacs, helix; claude, codex, opencode, gemini, pi
      --no-anchors hides them in an editor; helix takes a list of languages, such as rust go, and --auto-save
  ${NAME} hook HOST                     run by a host: guards unsaved files, and lists what commands change
  ${NAME} doctor                        show the editors, hosts and settings, and what to fix

Options:
  --root DIR          the workspace; paths start there (default: the current folder; may be repeated)
  --format numbered   rows without hashes, for mcp, read, grep, edit, write and inspect
  --format checksum   one checksum for the whole file, for mcp and read
  --offset N          the first line to read; a negative N counts from the end
  --symbols NAME      read only that declaration (may be repeated)
  --verbatim          write text that looks like copied rows as it is
  --typed             revert changes that you have typed in too; --skip-typed leaves them
  --json              print the result, or the refusal, as JSON
  --log-file FILE     log each request and fault there, without any file's text
  -h, --help          -V, --version

A row is N:HASH|text, and N:HASH is its anchor. To replace lines 2 to 3 and append one:
  echo '{"path": "a.txt", "ops": [{"start": "2:e70", "end": "3:e60", "text": "new"},
         {"op": "insert_tail", "text": "last"}]}' | ${NAME} edit
The ops are replace (the default; "" deletes), insert_before, insert_after, insert_head, insert_tail,
indent, dedent, delete_file, rename_file and rename_symbol. {"find": "a", "text": "b"} changes a part of
a line, and "from" in place of "text" copies lines, or with "move": true moves them. "symbol"
names a declaration in place of anchors, and so can "from".
A numbered row is N, a tab and the text, and its anchor is N and the first words: "12 const a".

Separate runs share no memory, so an edit is checked by its anchors alone (their hashes, or a numbered
anchor's words), or by the checksum from read --format checksum. The MCP and LSP servers also check
every line against what they showed.

Exit status: 0; 1 for a refusal or no match; 2 for wrong usage.
`;
