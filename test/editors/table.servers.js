import { describeWith } from "../support/programs.js";
import { until } from "../support/sandbox.js";
import { EMACS_PROGRAMS } from "./support/emacs.js";
import { ARE_ALL_INSTALLED, ServerProject, SERVERS } from "./support/server-table.js";

const SOME = SERVERS.filter(({ name }) => ["gopls", "rust-analyzer", "pyright"].includes(name));
const MS = 120_000;

for (const [setUp, programs, servers] of [
  ["Neovim", ["nvim"], SERVERS],
  ["no editor", [], SERVERS],
  ["Emacs", EMACS_PROGRAMS, SOME],
  ["Helix", ["hx", "tmux"], SOME],
]) {
  describeWith(
    [...programs, ...(ARE_ALL_INSTALLED ? [] : ["the language servers of .ci/run"])],
    `With ${setUp}`,
    () => {
      // A server takes seconds to start, so its tests share one, and each leaves the files as it found them.
      describe.each(servers)("$name", (server) => {
        const reported = server.provesNothing ? /^(at once|pending)$/ : /^(at once|later)$/;
        let project, whenCold;
        beforeAll(async () => {
          project = await ServerProject.start(server, setUp);
          whenCold = await project.breakOpenFile({ waits: false });
          await project.settled();
        }, 2 * MS);
        afterAll(() => project?.box.dispose());

        test("a cold start never calls a breaking edit clean", () => expect(whenCold).toMatch(/^(at once|pending)$/));

        test.each(["breakOpenFile", "breakClosedFile", "breakClosedCaller"])(
          "%s is reported",
          async (name) => {
            await project.settled();
            expect(await project[name]()).toMatch(reported);
          },
          MS,
        );

        test(
          "a clean edit brings no error",
          async () => {
            await project.settled();
            const reply = await project.swap(project.lib, "n + 1", "n + 2");
            expect(reply).not.toMatch(/error:|W_LATE/);
            expect(reply).toMatch(server.provesNothing ? /Not checked: .*does not say/ : /No new errors|pending/);
            if (!server.provesNothing) expect(await project.settled()).toContain("No problems");
            await project.call("undo", {});
          },
          MS,
        );

        test(
          "a change by the shell is known at the next question",
          async () => {
            const { box, dep, user } = project;
            const text = box.text(dep);
            await project.settled(user);
            box.write(dep, text.replace("helper", "gone"));
            expect(await project.settled(user)).toMatch(server.provesNothing ? /pending/ : /error: /);
            box.write(dep, text);
            expect(await project.settled(user)).not.toContain("error: ");
          },
          MS,
        );

        test(
          "a rename reaches the closed caller, with no false error",
          async () => {
            const { box, lib, user } = project;
            const line = box
              .text(lib)
              .split("\n")
              .findIndex((each) => each.includes("total"));
            const start = `${line + 1} ${box.text(lib).split("\n")[line]}`;
            await project.call("read", { path: lib });
            const reply = await project.call("edit", {
              path: lib,
              ops: [{ op: "rename_symbol", start, find: "total", text: "amount" }],
            });
            expect(reply).not.toMatch(/Failed|error:|W_NAME_LEFT/);
            await until(() => [lib, user].every((name) => box.text(name).includes("amount(")));
            await project.call("undo", {});
            await until(() => [lib, user].every((name) => box.text(name).includes("total(")));
          },
          MS,
        );
      });
    },
  );
}
