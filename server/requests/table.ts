/**
 * Every request. LSP, MCP and the command line all take theirs from here, so a new request is a file and a line.
 * The files load on first use, since an editor waits for the server to start.
 */
export const REQUESTS = {
  read: { readOnly: true, load: () => import("./read.ts") },
  edit: { readOnly: false, load: () => import("./edit.ts") },
  grep: { readOnly: true, load: () => import("./grep.ts") },
  write: { readOnly: false, load: () => import("./write.ts") },
  undo: { readOnly: false, load: () => import("./undo.ts") },
  inspect: { readOnly: true, load: () => import("./inspect.ts") },
};

export type Method = keyof typeof REQUESTS;

export const isMethod = (name: string): name is Method => Object.hasOwn(REQUESTS, name);

export const METHODS: Method[] = Object.keys(REQUESTS).filter(isMethod);

export const changesFiles = (method: Method): boolean => !REQUESTS[method].readOnly;

/** The person's requests. No agent has a tool for them, nor may run those that are not read-only. */
export const PERSONS_REQUESTS = {
  changes: { readOnly: true, load: async () => (await import("../review/lists.ts")).changes },
  view: { readOnly: true, load: async () => (await import("../review/view.ts")).view },
  original: { readOnly: true, load: async () => (await import("../review/lists.ts")).original },
  turns: { readOnly: true, load: async () => (await import("../review/lists.ts")).turns },
  keep: { readOnly: false, load: async () => (await import("../review/keep.ts")).keep },
  revert: { readOnly: false, load: async () => (await import("../review/revert.ts")).revert },
  reapply: { readOnly: false, load: async () => (await import("../review/reapply.ts")).reapply },
  restore: { readOnly: false, load: async () => (await import("../review/restore.ts")).restore },
  comment: { readOnly: false, load: async () => (await import("../review/comments.ts")).comment },
  comments: { readOnly: true, load: async () => (await import("../review/comments.ts")).comments },
  resolve: { readOnly: false, load: async () => (await import("../review/comments.ts")).resolve },
  send: { readOnly: false, load: async () => (await import("../review/send.ts")).send },
  agents: { readOnly: true, load: async () => (await import("../review/send.ts")).agents },
};

export type PersonsMethod = keyof typeof PERSONS_REQUESTS;

export const isPersonsMethod = (name: string): name is PersonsMethod => Object.hasOwn(PERSONS_REQUESTS, name);

export const PERSONS_METHODS: PersonsMethod[] = Object.keys(PERSONS_REQUESTS).filter(isPersonsMethod);
