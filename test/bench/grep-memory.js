import { FakeEditor } from "../support/fake-editor.js";
import { sourceText } from "./corpus.js";
import { inSandbox, peakMegabytes } from "./measure.js";

const MOST_MEGABYTES = 250;

export async function* grepMemory() {
  const source = sourceText(10_000);
  const minified = source.replaceAll(/\s+/g, " ");
  yield await peakOf("grep of 200 minified files of 5 MB", Buffer.alloc(5 * 2 ** 20, minified), {});
  yield await peakOf("grep of 200 files of 5 MB with a `limit` of ten million", Buffer.alloc(5 * 2 ** 20, source), {
    limit: 10_000_000,
  });
}

function peakOf(work, content, options) {
  const files = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`f${i}.js`, content]));
  return inSandbox(files, async (box) => {
    const editor = await FakeEditor.start(box);
    const idle = peakMegabytes(editor.server.pid);
    const { count } = await editor.grep("const", options);
    if (count < 10) throw new Error(`Only ${count} matches`);
    const peak = peakMegabytes(editor.server.pid);
    const verdict = peak <= MOST_MEGABYTES ? "met" : "**missed**";
    return [
      `Peak memory, ${work}`,
      `${peak.toFixed(0)} MB`,
      `${idle.toFixed(0)} MB (idle)`,
      "",
      `≤ ${MOST_MEGABYTES} MB`,
      verdict,
    ];
  });
}
