import type { EditorCall } from "./editor.ts";

/** An agent host's own tool is about to write these files. Paths are real, and need not exist. */
export const BeforeHostEdit: EditorCall<{ paths: string[] }, null> = { name: "review/beforeHostEdit" };

/** It has written them: what changed goes on the review list, and clean buffers reload. */
export const AfterHostEdit: EditorCall<{ paths: string[] }, null> = { name: "review/afterHostEdit" };
