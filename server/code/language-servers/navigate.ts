import { realPathOfUri } from "../../platform/paths.ts";
import { Refusal } from "../../text/refusal.ts";
import { hover, locations, type Position, textOf } from "./answers.ts";
import { fromDeniedFile, isOffered, type Mention, type Places } from "./calls.ts";
import type { Query } from "./query.ts";
import type { LanguageServer } from "./language-server.ts";
import { ServerText } from "./server-text.ts";
import { prepareSymbol, serverOffering, type Subject } from "./symbol.ts";

const HOVER = "textDocument/hover";
const MOST_HOVER_CHARACTERS = 2000;

export async function findPlaces(
  query: Query,
  mention: Mention & { what: "definition" | "references" },
): Promise<Places> {
  const method = `textDocument/${mention.what}`;
  const subject = await prepareSymbol(query, method, mention);
  const places: { path: string; line: number }[] = [];
  let hidden = 0;
  for (const [path, positions] of await positionsByFile(query, subject, method)) {
    const lines = path && isOffered(query.editor, path) ? await query.linesOf(path) : undefined;
    if (!path || !lines) {
      hidden += positions.length;
      continue;
    }
    const text = new ServerText(lines, subject.server.counting);
    for (const line of new Set(positions.map((position) => text.lineOf(position)))) places.push({ path, line });
  }
  if (places.length + hidden === 0 && mention.what === "references" && subject.server.isYoung)
    throw new Refusal(
      "E_EDITOR_BUSY",
      `${subject.server.name} has only just started, and found nothing yet. Try again.`,
    );
  return { places, hidden };
}

/** A hover shows a constant's value and its comment, which would give a denied file away. So it says where they are from. */
export async function describeSymbol(query: Query, mention: Mention): Promise<{ text: string; definedIn: string[] }> {
  const asked: LanguageServer[] = [];
  for (;;) {
    const subject = await prepareSymbol(query, HOVER, mention, asked);
    const answer = await hoverFrom(query, subject, mention);
    asked.push(subject.server);
    if (answer.text !== "" || !(await serverOffering(query, HOVER, mention.path, asked))) return answer;
  }
}

async function hoverFrom(
  query: Query,
  subject: Subject,
  mention: Mention,
): Promise<{ text: string; definedIn: string[] }> {
  const { server, pointers } = subject;
  const definitions = server.state.offers.includes("textDocument/definition")
    ? await positionsByFile(query, subject, "textDocument/definition")
    : [];
  const definedIn = [...definitions].flatMap(([real]) => real ?? []);
  if (definedIn.some((real) => query.editor.policy.denies({ real, given: real }))) throw fromDeniedFile(mention.name);

  const texts = new Set<string>();
  for (const pointer of pointers) {
    const answer = await server.ask(HOVER, pointer, hover, query.limit);
    for (const content of [answer?.contents ?? []].flat()) texts.add(textOf(content).trim());
  }
  const whole = [...texts].filter(Boolean).join("\n\n");
  const text = whole.length > MOST_HOVER_CHARACTERS ? `${whole.slice(0, MOST_HOVER_CHARACTERS)}…` : whole;
  return { text: text.toWellFormed(), definedIn };
}

/** A place that is in no local file is under `undefined`. */
async function positionsByFile(
  { limit }: Query,
  { server, pointers }: Subject,
  method: string,
): Promise<Map<string | undefined, Position[]>> {
  const byUri = new Map<string, Position[]>();
  for (const pointer of pointers) {
    const params = { ...pointer, context: { includeDeclaration: true } };
    for (const found of [(await server.ask(method, params, locations, limit)) ?? []].flat()) {
      const [uri, { start }] =
        "uri" in found ? [found.uri, found.range] : [found.targetUri, found.targetSelectionRange];
      if (!byUri.get(uri)?.push(start)) byUri.set(uri, [start]);
    }
  }
  const byFile = new Map<string | undefined, Position[]>();
  for (const [uri, positions] of byUri) {
    const path = realPathOfUri(uri);
    byFile.set(path, [...(byFile.get(path) ?? []), ...positions]);
  }
  return byFile;
}
