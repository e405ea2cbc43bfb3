import type { EditorCall } from "./editor.ts";

/** From an earlier release's hook: an agent host's own tool is about to write these files. Paths are real, and need not exist. */
export const BeforeHostEdit: EditorCall<{ paths: string[] }, null> = { name: "review/beforeHostEdit" };

/** It has written them: what changed goes on the review list, and clean buffers reload. */
export const AfterHostEdit: EditorCall<{ paths: string[] }, null> = { name: "review/afterHostEdit" };

/** Never called. An editor's server that offers it reads the log. */
export const ReadsLog: EditorCall<null, null> = { name: "review/log" };

/** A command has changed the file on disk, under unsaved text. */
export const MergeDisk: EditorCall<{ path: string }, "merged" | "clash" | "unreachable"> = { name: "buffer/mergeDisk" };
