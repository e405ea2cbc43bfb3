import * as z from "zod/mini";
import { ANCHOR_PATTERN, parseAnchor } from "../text/anchor.ts";

/**
 * Field types that also take the unambiguous slips that models make. This is the only place that
 * forgives anything: it changes how a value is spelled, never the text to be written.
 */

const forgiving = <T extends z.ZodMiniType>(mend: (value: unknown) => unknown, schema: T) =>
  z.pipe(z.transform(mend), schema);

const expected = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? `is missing. It must be ${what}` : `must be ${what}`),
});

const isEmpty = (value: unknown): boolean =>
  value === null || value === "" || (Array.isArray(value) && value.length === 0);

/** Strict-mode hosts make models fill every field, so an empty value means that the field is unused. */
export const unused = <T extends z.ZodMiniType>(schema: T) =>
  forgiving((value) => (isEmpty(value) ? undefined : value), z.optional(schema));

/** For a field in which "" or [] has a meaning. */
export const nullable = <T extends z.ZodMiniType>(schema: T) =>
  forgiving((value) => value ?? undefined, z.optional(schema));

export const name = (what: string) => z.string(expected(what)).check(z.minLength(1, expected(what)));

export const choice = <const T extends readonly [string, ...string[]]>(values: T, advice = "") =>
  z.enum(values, expected(`one of ${values.map((value) => `"${value}"`).join(", ")}${advice}`));

export const integer = (least: number) => {
  const message = expected(`a whole number, ${least} or more`);
  return forgiving(
    (value) => (typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value),
    z.int(message).check(z.gte(least, message)),
  );
};

export const flag = forgiving(
  (value) => (value === "true" || value === "false" ? value === "true" : value),
  z.boolean(expected("true or false")),
);

const ANCHOR = expected(
  'one anchor such as "12:a3f": the line number and hash from one row. A range has its last line in "end"',
);

export const anchor = forgiving(
  // A pasted row is one anchor. Several pasted rows could mean a range, so they are not.
  (value) =>
    typeof value === "string"
      ? value
          .trim()
          .replace(/\s*\|[^\n]*$/, "")
          .toLowerCase()
      : value,
  z.pipe(z.string(ANCHOR).check(z.regex(ANCHOR_PATTERN, ANCHOR)), z.transform(parseAnchor)),
);

function fromJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

export const object = <Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  explainUnknown: (keys: string[], known: string[]) => string,
) =>
  forgiving(
    fromJson,
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys" ? explainUnknown(issue.keys, Object.keys(shape)) : "must be an object",
    }),
  );

/** The length is checked before any item, so that an oversized list is refused at once. */
export const list = <T extends z.ZodMiniType>(item: T, most: number) =>
  forgiving(
    (value) => {
      const parsed = fromJson(value);
      return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed) ? [parsed] : parsed;
    },
    z.pipe(
      z
        .array(z.unknown(), expected("a list of objects"))
        .check(
          z.minLength(1, "is empty"),
          z.maxLength(most, `has more than ${most.toLocaleString("en")} entries. Split the call`),
        ),
      z.array(item),
    ),
  );

export const names = (what: string) =>
  forgiving((value) => (typeof value === "string" ? [value] : value), z.array(name(what), expected(what)));

export const lineRange = forgiving(
  fromJson,
  z.tuple([integer(1), integer(1)], expected("[first, last], counted from 1")),
);

const wellFormed = z.refine<string>(
  (value) => value.isWellFormed(),
  "holds half of a surrogate pair, which cannot be written",
);

export const lines = z.pipe(
  z
    .array(z.string(expected("a string")), expected("a list of lines; [] deletes"))
    .check(
      z.refine(
        (items) => !items.some((item) => /[\r\n]/.test(item)),
        "has an item with a line break in it. Give each line as its own item",
      ),
    ),
  z.pipe(
    z.transform((items: string[]) => items.map((item) => `${item}\n`).join("")),
    z.string().check(wellFormed),
  ),
);

export const text = z.union(
  [z.string().check(wellFormed), lines],
  expected("a string, or a list of lines without line breaks"),
);

export const record = forgiving(fromJson, z.record(z.string(), z.unknown(), expected("an object")));
