import { codex } from "./support/hosts.js";
import { describeCommon, useHost } from "./support/suite.js";

const world = useHost(codex);
describeCommon(codex, world);
