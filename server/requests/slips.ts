import * as z from "zod/mini";
import { messageOf } from "../text/refusal.ts";
import { tryTo } from "../platform/system-error.ts";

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

export const choice = <const T extends readonly string[]>(values: T, advice = "") =>
  z.enum(values, expected(`one of ${values.map((value) => `"${value}"`).join(", ")}${advice}`));

const fromDigits = (value: unknown): unknown =>
  typeof value === "string" && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value;

export const integer = (least: number) => {
  const message = expected(`a whole number, ${least} or more`);
  return forgiving(fromDigits, z.int(message).check(z.gte(least, message)));
};

const LINE_NUMBER = expected("a whole number, 1 or more, or negative to count from the end");

export const lineNumber = forgiving((value) => (fromDigits(value) === 0 ? 1 : fromDigits(value)), z.int(LINE_NUMBER));

export const flag = forgiving(
  (value) => (value === "true" || value === "false" ? value === "true" : value),
  z.boolean(expected("true or false")),
);

/** The call's format reads it. */
export const anchor = forgiving(
  (value) => (typeof value === "number" ? String(value) : value),
  z.string(expected("one anchor, as a string")),
);

const fromJson = (value: unknown): unknown =>
  typeof value === "string" ? (tryTo(() => JSON.parse(value)) ?? value) : value;

function withoutNullStrays(value: unknown, shape: object): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value) || !Object.values(value).includes(null))
    return value;
  return Object.fromEntries(Object.entries(value).filter(([key, each]) => each !== null || Object.hasOwn(shape, key)));
}

function whyNoList({ input }: { input?: unknown }): string {
  try {
    if (typeof input === "string" && /^\s*[[{]/.test(input)) JSON.parse(input);
    return expected("a list of objects").error({ input });
  } catch (error) {
    return `is a string of broken JSON (${messageOf(error).slice(0, 100)}). Send it as a list, not as a string`;
  }
}

/** `parse` explains unknown keys. */
export const object = <Shape extends z.core.$ZodLooseShape>(shape: Shape) =>
  forgiving(
    (value) => withoutNullStrays(fromJson(value), shape),
    z.strictObject(shape, { error: ({ code }) => (code === "unrecognized_keys" ? undefined : "must be an object") }),
  );

/** The length is checked before any item, so that an oversized list is refused at once. */
export const list = <T extends z.ZodMiniType>(item: T, most: number) =>
  forgiving(
    (value) => {
      const parsed = fromJson(value);
      return typeof parsed === "object" && parsed !== null && !Array.isArray(parsed) ? [parsed] : parsed;
    },
    z.pipe(
      z.array(z.unknown(), { error: whyNoList }).check(
        z.minLength(1, "is empty"),
        // Only when it is needed: formatting a number loads ICU, which slows start-up.
        z.maxLength(most, { error: () => `has more than ${most.toLocaleString("en")} entries. Split the call` }),
      ),
      z.array(item),
    ),
  );

export const oneOrMore = (what: string) => z.union([name(what), z.array(name(what))], expected(what));

export const names = (what: string) =>
  forgiving(
    (value) => (typeof value === "string" ? [fromJson(value)].flat() : value),
    z.array(name(what), expected(what)),
  );

export const lineRange = forgiving(
  fromJson,
  z.tuple([integer(1), integer(1)], expected("[first, last], counted from 1")),
);

const wellFormed = z.refine<string>(
  (value) => value.isWellFormed(),
  "holds half of a surrogate pair, which cannot be written",
);

export const lines = z
  .array(z.string(expected("a string")).check(wellFormed), expected("a list of lines; [] deletes"))
  .check(
    z.refine(
      (items) => !items.some((item) => /[\r\n]/.test(item)),
      "has an item with a line break in it. Give each line as its own item",
    ),
  );

export const joinLines = (given: string | readonly string[]): string =>
  typeof given === "string" ? given : given.map((item) => `${item}\n`).join("");

export const text = z.union(
  [z.string().check(wellFormed), lines],
  expected("a string, or a list of lines without line breaks"),
);

export const record = forgiving(fromJson, z.record(z.string(), z.unknown(), expected("an object")));
