import { describeWith } from "../support/programs.js";
import { emacs, EMACS_PROGRAMS } from "./support/emacs.js";
import { diskSuite, pluginDiskSuite } from "./support/suite-disk.js";
import { editorSuite } from "./support/suite.js";

describeWith(EMACS_PROGRAMS, "Emacs", () => {
  editorSuite(emacs);
  diskSuite(emacs);
  pluginDiskSuite(emacs);
});
