import * as z from "zod/mini";

// The parts of other servers' answers that we use. Nothing is taken from an answer of another shape.

const count = z.int().check(z.gte(0));
const position = z.object({ line: count, character: count });
const range = z.object({ start: position, end: position });
const markup = z.union([z.string(), z.object({ value: z.string() })]);

export type Position = z.infer<typeof position>;
export type Range = z.infer<typeof range>;

export const diagnostics = z.array(
  z.object({
    range,
    severity: z.nullish(z.int()),
    message: markup,
    source: z.nullish(z.string()),
  }),
);
export type LspDiagnostic = z.infer<typeof diagnostics>[number];

export const pulled = z.object({ items: diagnostics });
export const pushed = z.object({ uri: z.string(), version: z.nullish(z.int()), diagnostics });

export const progress = z.object({
  token: z.union([z.string(), z.number()]),
  value: z.object({ kind: z.enum(["begin", "end"]) }),
});
export const eslintStatus = z.object({ state: z.number() });

const location = z.union([
  z.object({ uri: z.string(), range }),
  z.object({ targetUri: z.string(), targetSelectionRange: range }),
]);
export const locations = z.nullish(z.union([location, z.array(location)]));

export const hover = z.nullish(z.object({ contents: z.union([markup, z.array(markup)]) }));
export const textOf = (content: z.infer<typeof markup>): string =>
  typeof content === "string" ? content : content.value;

const textEdits = z.array(z.object({ range, newText: z.string(), annotationId: z.nullish(z.string()) }));
export type TextEdit = z.infer<typeof textEdits>[number];

export const workspaceEdit = z.nullish(
  z.object({
    changes: z.nullish(z.record(z.string(), textEdits)),
    changeAnnotations: z.nullish(
      z.record(z.string(), z.object({ label: z.string(), needsConfirmation: z.nullish(z.boolean()) })),
    ),
    documentChanges: z.nullish(
      z.array(
        z.union([
          z.object({ textDocument: z.object({ uri: z.string() }), edits: textEdits }),
          z.object({
            kind: z.enum(["create", "rename", "delete"]),
            oldUri: z.optional(z.string()),
            newUri: z.optional(z.string()),
            annotationId: z.nullish(z.string()),
          }),
        ]),
      ),
    ),
  }),
);
export type WorkspaceEdit = z.infer<typeof workspaceEdit>;
