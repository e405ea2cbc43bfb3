--- Finds the server that came with the plugin.
local M = {}

local FOLDER = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h:h")
local SERVER = vim.fs.joinpath(FOLDER, "dist/hashline-lsp.cjs")

local function is_built()
  return vim.fn.filereadable(SERVER) == 1
end

--- The checkout's own server, or else the one on PATH.
---@return string[]
function M.command()
  return is_built() and { "node", SERVER, "--stdio" } or { "hashline-lsp", "--stdio" }
end

--- What to do when the command cannot run.
function M.advice()
  if is_built() then
    return "Put Node 20.19 or later on PATH, or use the lines that `hashline-lsp setup neovim` prints."
  end
  return ("Build the server: run `npm run build:lean` in %s, and restart Neovim."):format(FOLDER)
end

return M
