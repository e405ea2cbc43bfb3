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
