import { describeWith } from "../support/programs.js";
import { helix } from "./support/helix.js";
import { clashSuite } from "./support/suite-clash.js";
import { diskSuite } from "./support/suite-disk.js";
import { editorSuite } from "./support/suite.js";

describeWith(["hx", "tmux"], "Helix", () => {
  editorSuite(helix);
  diskSuite(helix);
  clashSuite(helix);
});
