import { opencode } from "./support/hosts.js";
import { describeCommon, useHost } from "./support/suite.js";

const world = useHost(opencode);
describeCommon(opencode, world);
