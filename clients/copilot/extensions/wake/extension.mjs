// Only an extension can start a turn. Copilot CLI loads those with its experimental features, so hooks do all the rest.
import { joinSession } from "@github/copilot-sdk/extension";
import { Waiters } from "../../../shared/program.js";

const session = await joinSession({});
const waiters = new Waiters("copilot");
const wait = () => waiters.start(session.sessionId, process.cwd(), (prompt) => void session.send({ prompt }));

session.on("session.idle", wait);
process.on("exit", () => waiters.stop());
wait();
