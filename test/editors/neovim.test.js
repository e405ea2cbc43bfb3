import { describeWith } from "../support/programs.js";
import { neovim } from "./support/neovim.js";
import { diskSuite, pluginDiskSuite } from "./support/suite-disk.js";
import { editorSuite } from "./support/suite.js";

describeWith(["nvim", "tmux"], "Neovim with the plugin", () => {
  editorSuite(neovim);
  diskSuite(neovim);
  pluginDiskSuite(neovim);
});
