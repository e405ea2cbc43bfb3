import { diffChars } from "diff";
import type { Lines } from "../../text/lines.ts";
import { addTo } from "../../text/maps.ts";
import { Refusal, type RefusalCode } from "../../text/refusal.ts";
import { linesOf, type Span, through, union } from "../../text/span.ts";
import type { Declaration } from "./declarations/find.ts";
import { declarationsIn } from "./outline.ts";

const MAX_MISSES_NAMED = 5;
const MAX_SUGGESTIONS = 5;
const MAX_NAME_LENGTH = 80;
/** Aliases multiply the ways in which a long name can fit. */
const MAX_PARTS = 12;

/** Each declaration that a name such as "parse" or "Command.run" fits, whole, with its comment and decorators. */
export async function symbolSpans(real: string, lines: Lines, names: readonly string[]): Promise<Span[]> {
  const byName = indexByName(await declarationsIn(real, lines, "symbols"));
  const found = [...new Set(names)].map((name) => ({ name, declarations: lookUp(name, byName) }));
  const missed = found.filter(({ declarations }) => declarations.length === 0);
  if (missed.length > 0) {
    const misses = missed.slice(0, MAX_MISSES_NAMED).map(({ name }) => explainMiss(name, byName));
    throw new Refusal("E_NO_MATCH", `${misses.join(" ")} Read with outline to see what is declared, or use grep.`);
  }
  const spans = found.flatMap(({ declarations }) => declarations);
  return union(spans.map(({ commentLine, span }) => ({ start: commentLine, end: span.end })));
}

/** The one declaration that an op names. A leading dot means one at the top of the file. */
export async function declarationNamed(
  real: string,
  lines: Lines,
  name: string,
  op: number,
): Promise<{ span: Span; nameLine: number }> {
  const all = await declarationsIn(real, lines, "symbol");
  const byName = indexByName(all);
  const found = lookUp(name, byName).filter(({ owner }) => !name.startsWith(".") || !owner);
  const refusal = (code: RefusalCode, problem: string): Refusal => new Refusal(code, `Op ${op}: ${problem}`, { op });
  const [first] = found;
  if (!first) throw refusal("E_NO_MATCH", explainMiss(name, byName));
  // Overloads stand together, and have one body.
  const areOverloads = found.every(
    (each, i) =>
      each.owner === first.owner &&
      (i === 0 || (each.commentLine === found[i - 1]!.span.end && /;\s*$/.test(lines.text(each.commentLine - 1)))),
  );
  if (!areOverloads) {
    const last = partsOf(name).at(-1)!;
    const candidates = found
      .slice(0, 2 * MAX_SUGGESTIONS)
      .map((each) => `${fullName(each, last).replace(/^[^.]*$/, ".$&")} (line ${each.nameLine})`);
    throw refusal(
      "E_AMBIGUOUS",
      `${quoted(name)} could be ${candidates.join(", ")}. Give one of these names, or anchors.`,
    );
  }
  const span = { start: first.commentLine, end: found.at(-1)!.span.end };
  if (first.isGuessed && !isLaidOutAsOne(lines, { start: found.at(-1)!.nameLine, end: span.end }))
    throw refusal("E_AMBIGUOUS", `the file does not parse, so it is unclear where ${quoted(name)} ends. Use anchors.`);
  const isWithin = (inner: Declaration | undefined, outer: Declaration): boolean =>
    inner !== undefined && (inner === outer || isWithin(inner.owner, outer));
  const neighbour = all.find((near) => {
    if (near.names.length === 0 || found.some((each) => isWithin(near, each))) return false;
    const own = isWithin(first, near) ? through(near.nameLine, near.nameLine) : near.span;
    return (
      own.start < span.end && span.start < own.end && !(near.secondary && own.start <= span.start && span.end < own.end)
    );
  });
  const sibling = first.declaresSeveral ? first.names.find((each) => each !== partsOf(name).at(-1)) : undefined;
  const other = sibling ?? neighbour?.names[0];
  if (other || found.some(({ sharesLine }) => sharesLine))
    throw refusal(
      "E_AMBIGUOUS",
      `${quoted(name)} shares a line with ${other ? quoted(other) : "other code"}. Use find, or anchors.`,
    );
  return { span, nameLine: first.nameLine };
}

/** After a lost or stray bracket, a declaration runs on into its neighbours, or closes at the wrong depth. */
function isLaidOutAsOne(lines: Lines, { start, end }: Span): boolean {
  const depthOf = (line: number): number => lines.text(line).search(/\S/) - lines.text(start).search(/\S/);
  const startsAnother = (line: number): boolean =>
    depthOf(line) <= 0 && /^\w.*[({=]/.test(lines.head(line, 200)) && lines.head(line - 1, 1) === "";
  const closesElsewhere = /^(?:\}|end$)/.test(lines.head(end - 1, 4)) && depthOf(end - 1) !== 0;
  return !closesElsewhere && !linesOf({ start: start + 1, end }).some(startsAnother);
}

/** By the last part of each name. */
type Index = Map<string, Declaration[]>;

function indexByName(declarations: readonly Declaration[]): Index {
  const index: Index = new Map();
  for (const declaration of declarations) {
    for (const last of new Set(declaration.names.flatMap((name) => partsOf(name).slice(-1))))
      addTo(index, last, declaration);
  }
  return index;
}

function lookUp(name: string, byName: Index): Declaration[] {
  const parts = partsOf(name).slice(-MAX_PARTS);
  const fitting = byName.get(parts.at(-1) ?? "")?.filter((declaration) => fits(declaration, parts)) ?? [];
  const primary = fitting.filter(({ secondary }) => !secondary);
  return primary.length > 0 ? primary : fitting;
}

/** Whether the parts are the end of the declaration's full name. */
function fits(declaration: Declaration | undefined, parts: readonly string[]): boolean {
  if (parts.length === 0) return true;
  if (!declaration) return false;
  const lengths = declaration.names
    .map(partsOf)
    .filter(
      (own) => own.length > 0 && own.slice(-parts.length).every((part, i, end) => part === parts.at(i - end.length)),
    )
    .map((own) => own.length);
  return [...new Set(lengths)].some((length) => fits(declaration.owner, parts.slice(0, -length)));
}

/** Reads each language's spelling alike: `A.b`, `A::b`, `A#b`, `(*A).b`, `A<T>.b()`, `A.prototype.b`, `A["b"]`. */
function partsOf(name: string): string[] {
  const [path = "", operator] = name.split(/\boperator\b(?=.)/, 2);
  const parts = path
    .replaceAll(/(?<=\w)(?:<[^<>]*>|\([^()]*\)$)/g, "")
    .split(/::|->|[.#\\[]/)
    .map((part) => part.replace(/^[\s"'`(*:]+/, "").replace(/[\s"'`)\]]{1,9}$/, ""))
    .filter((part, i, all) => part !== "" && (i === all.length - 1 || !/^(?:prototype|this|self)$/.test(part)));
  if (operator !== undefined) return [...parts, `operator${operator.replaceAll(" ", "")}`];
  // Ruby's `[]` is nothing but punctuation.
  return /(?:^|[.#])\[\]=?$/.test(name)
    ? [...parts.filter((part) => !/^=?$/.test(part)), name.slice(name.lastIndexOf("["))]
    : parts;
}

function explainMiss(name: string, byName: Index): string {
  const wanted = (partsOf(name).at(-1) ?? "").slice(0, MAX_NAME_LENGTH).toLowerCase();
  const near = [...byName]
    .map(([last, declarations]) => ({ declarations, distance: distanceBetween(wanted, last.toLowerCase()), last }))
    .filter(({ distance }) => distance < Infinity)
    .toSorted((a, b) => a.distance - b.distance)
    .flatMap(({ declarations, last }) => declarations.slice(0, MAX_SUGGESTIONS).map((each) => fullName(each, last)));
  const suggestions = [...new Set(near)].slice(0, MAX_SUGGESTIONS).map(quoted);
  return `No declaration is named ${quoted(name)}.${suggestions.length > 0 ? ` Did you mean ${suggestions.join(", ")}?` : ""}`;
}

/** The letters to add and remove, or infinity if the names are not alike. */
function distanceBetween(wanted: string, name: string): number {
  const [shorter, longer] = wanted.length < name.length ? [wanted, name] : [name, wanted];
  if (shorter.length >= 3 && longer.includes(shorter)) return longer.length - shorter.length;
  const changes = diffChars(wanted, name, { maxEditLength: Math.min(4, Math.ceil(wanted.length / 2)) });
  return changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0) ?? Infinity;
}

function fullName({ names, owner }: Declaration, last: string): string {
  const own = names.map(partsOf).find((parts) => parts.at(-1) === last) ?? [];
  const outer = own.length === 1 && owner ? partsOf(owner.names[0]!).slice(-1) : [];
  return [...outer, ...own].join(".");
}

const quoted = (name: string): string => JSON.stringify(name.slice(0, MAX_NAME_LENGTH));
