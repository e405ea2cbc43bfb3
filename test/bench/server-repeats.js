import { parseArgs } from "node:util";
import { ServerProject, SERVERS } from "../editors/support/server-table.js";
import { table } from "./formats/output.js";

const CASES = ["breakOpenFile", "breakClosedFile", "breakClosedCaller"];

/** Repeats each breaking edit against each real server, and counts when the agent heard of the error. */
export default async function serverRepeats(args) {
  const options = { runs: { type: "string", default: "20" }, in: { type: "string", default: "Neovim" } };
  const { values, positionals: names } = parseArgs({ args, options, allowPositionals: true });
  const rows = [];
  for (const server of SERVERS.filter(({ name }) => names.length === 0 || names.includes(name))) {
    const project = await ServerProject.start(server, values.in);
    const cells = [];
    for (const name of CASES) {
      const counts = new Map();
      for (let run = 0; run < Number(values.runs); run++) {
        if (!server.provesNothing || run === 0) await project.settled();
        const outcome = await project[name]();
        counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      }
      cells.push([...counts].map(([outcome, count]) => `${count} ${outcome}`).join(", "));
    }
    rows.push([server.name, ...cells]);
    await project.box.dispose();
  }
  console.log(table([`With ${values.in}`, "An open file", "A closed file", "A closed caller"], rows));
}
