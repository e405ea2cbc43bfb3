import fs from "node:fs";
import path from "node:path";
import { PROJECT } from "../../support/sandbox.js";

export const count = (number) => Math.round(number).toLocaleString("en-US");

export const ratio = (part, whole) => `${(part / whole).toFixed(2)}×`;

export const share = (part, whole) => `${count(part)} (${whole ? ((100 * part) / whole).toFixed(2) : "0.00"}%)`;

export const mark = (figure, isMet) => `${figure}: ${isMet ? "met" : "missed"}`;

export const markShare = (part, whole, meets) =>
  whole === 0 ? "no such edits" : mark(`${share(part, whole)} of ${count(whole)}`, meets(part / whole));

export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

export const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** A new name in the ignored `.cache` folder. */
export const resultsFile = (name) =>
  path.join(PROJECT, ".cache/bench", `${name}-${new Date().toISOString().replaceAll(":", "")}.json`);

export function saveResults(file, results) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `${JSON.stringify(results, null, 2)}\n`);
}
