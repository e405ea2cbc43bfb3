import { gemini } from "./support/hosts.js";
import { describeCommon, useHost } from "./support/suite.js";

const world = useHost(gemini);
describeCommon(gemini, world);
