import { claude } from "./support/hosts.js";
import { describeCommon, useHost } from "./support/suite.js";

const world = useHost(claude);
describeCommon(claude, world);
