/**
 * Every request. LSP, MCP and the command line all take theirs from here, so a new request is a file and a line.
 * The files load on first use, since an editor waits for the server to start. One with `about` is listed in the help.
 */
export const REQUESTS = {
  read: { readOnly: true, about: "print a file's rows", load: () => import("./read.ts") },
  edit: { readOnly: false, about: "make the edit that standard input holds as JSON", load: () => import("./edit.ts") },
  grep: { readOnly: true, about: "search, and print rows", load: () => import("./grep.ts") },
  write: { readOnly: false, about: "write a file from standard input", load: () => import("./write.ts") },
  undo: { readOnly: false, load: () => import("./undo.ts") },
  inspect: { readOnly: true, about: "ask the editor or its language servers", load: () => import("./inspect.ts") },
};

export type Method = keyof typeof REQUESTS;

export const isMethod = (name: string): name is Method => Object.hasOwn(REQUESTS, name);

export const METHODS: Method[] = Object.keys(REQUESTS).filter(isMethod);

export const changesFiles = (method: Method): boolean => !REQUESTS[method].readOnly;

/** The person's requests. No agent has a tool for them, nor may run those that are not read-only. */
export const PERSONS_REQUESTS = {
  changes: {
    readOnly: true,
    about: "list what agents changed, until you keep or revert it",
    load: async () => (await import("../review/lists.ts")).changes,
  },
  view: {
    readOnly: true,
    about: "print the changes as one diff, with like changes grouped",
    load: async () => (await import("../review/view.ts")).view,
  },
  original: {
    readOnly: true,
    about: "print a file as it was before the agent's changes",
    load: async () => (await import("../review/lists.ts")).original,
  },
  turns: {
    readOnly: true,
    about: "list the prompts, newest first",
    load: async () => (await import("../review/lists.ts")).turns,
  },
  keep: {
    readOnly: false,
    about: "take changes off the list",
    load: async () => (await import("../review/keep.ts")).keep,
  },
  revert: {
    readOnly: false,
    about: "put the old text back",
    load: async () => (await import("../review/revert.ts")).revert,
  },
  stage: {
    readOnly: false,
    about: "put changes in git's index, without your own lines",
    load: async () => (await import("../review/stage.ts")).stage,
  },
  draft: {
    readOnly: true,
    about: "print the prompts behind what is staged, for a commit's message",
    load: async () => (await import("../review/describe.ts")).draft,
  },
  blame: {
    readOnly: true,
    about: "say which prompt wrote each line",
    load: async () => (await import("../review/blame.ts")).blame,
  },
  reapply: {
    readOnly: false,
    about: "take the agent's side of a clash",
    load: async () => (await import("../review/reapply.ts")).reapply,
  },
  restore: {
    readOnly: false,
    about: "take back your last keep, revert or stage",
    load: async () => (await import("../review/restore.ts")).restore,
  },
  comment: {
    readOnly: false,
    about: "leave a note for the agent, or change one",
    load: async () => (await import("../review/comments.ts")).comment,
  },
  comments: {
    readOnly: true,
    about: "list your comments",
    load: async () => (await import("../review/comments.ts")).comments,
  },
  resolve: {
    readOnly: false,
    about: "close a comment, with its answer",
    load: async () => (await import("../review/comments.ts")).resolve,
  },
  send: {
    readOnly: false,
    about: "send your comments, and wake the agent",
    load: async () => (await import("../review/send.ts")).send,
  },
  agents: {
    readOnly: true,
    about: "say what each agent is doing",
    load: async () => (await import("../review/send.ts")).agents,
  },
};

export type PersonsMethod = keyof typeof PERSONS_REQUESTS;

export const isPersonsMethod = (name: string): name is PersonsMethod => Object.hasOwn(PERSONS_REQUESTS, name);

export const PERSONS_METHODS: PersonsMethod[] = Object.keys(PERSONS_REQUESTS).filter(isPersonsMethod);
