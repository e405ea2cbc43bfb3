--- Which checkout a review command is about: that of the current buffer.
local documents = require("hashline.documents")
local roots = require("hashline.roots")

local api = vim.api

local M = {}

---@type table<string, integer> How many changes wait in each checkout that has any
local counts = {}
---@type table<string, string|false> Status lines ask at every redraw
local root_by_name = {}

--- The top of the buffer's checkout. A list of changes has that of its changes, and another buffer that of its window.
---@param buf? integer
---@return string?
function M.of(buf)
  buf = buf or api.nvim_get_current_buf()
  local name = api.nvim_buf_get_name(buf)
  if vim.b[buf].hashline_checkout or not documents.of_buffer(buf) then
    return vim.b[buf].hashline_checkout or roots.of_cwd()
  elseif root_by_name[name] == nil then
    root_by_name[name] = roots.of_file(name) or false
  end
  return root_by_name[name] or nil
end

--- The params, for the current buffer's checkout unless they name one.
function M.scoped(params)
  return vim.tbl_extend("keep", params, { checkout = M.of() })
end

---@param checkouts { uri: string, count: integer }[]
function M.set_counts(checkouts)
  counts, root_by_name = {}, {}
  for _, each in ipairs(checkouts) do
    counts[vim.fs.normalize(vim.uri_to_fname(each.uri), { expand_env = false })] = each.count
  end
end

--- How many changes wait in the current buffer's checkout.
function M.count()
  local root = next(counts) and M.of()
  if not root then
    return 0
  end
  -- Outside a repository, a folder counts as part of the workspace folder that holds it.
  for folder in vim.fs.parents(vim.fs.joinpath(root, "file")) do
    if counts[folder] or vim.uv.fs_stat(vim.fs.joinpath(folder, ".git")) then
      return counts[folder] or 0
    end
  end
  return 0
end

return M
