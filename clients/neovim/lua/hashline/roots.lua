--- Chooses the workspace folders, which are all that agents can reach.
local M = {}

local VCS_MARKERS = { ".git", ".hg", ".jj", ".svn" }

local function real(path)
  return vim.fs.normalize(vim.uv.fs_realpath(path) or path, { expand_env = false })
end

local function holds(folder, path)
  return vim.fs.relpath(folder, path) ~= nil
end

local function unless_too_wide(folder)
  local is_too_wide = vim.fs.dirname(folder) == folder or holds(folder, real(vim.uv.os_homedir() or "/"))
  return not is_too_wide and folder or nil
end

--- The project that Neovim was started in. The home folder is where a shell starts, not a project.
---@return string?
function M.of_cwd()
  local cwd = real(vim.fn.getcwd())
  return unless_too_wide(vim.fs.root(cwd, VCS_MARKERS) or cwd)
end

---@return string?
function M.of_file(name)
  local path, cwd = real(name), real(vim.fn.getcwd())
  local folder = vim.fs.dirname(path)
  return vim.fs.root(path, VCS_MARKERS)
    or (holds(cwd, path) and unless_too_wide(cwd))
    or unless_too_wide(folder)
    or (folder == cwd and cwd or nil)
end

---@return lsp.WorkspaceFolder
function M.as_folder(root)
  return { uri = vim.uri_from_fname(root), name = root }
end

--- Adds the root to the client's folders, unless one of them holds it.
---@param client vim.lsp.Client
function M.add(client, root)
  client.workspace_folders = client.workspace_folders or {}
  for _, folder in ipairs(client.workspace_folders) do
    if holds(folder.name, root) then
      return
    end
  end
  local folder = M.as_folder(root)
  table.insert(client.workspace_folders, folder)
  client:notify("workspace/didChangeWorkspaceFolders", { event = { added = { folder }, removed = {} } })
end

--- Where the server's relative paths start.
---@param client vim.lsp.Client?
local function first(client)
  return vim.tbl_get(client or {}, "workspace_folders", 1, "name")
end

--- The project of the current window, which :tcd and :lcd change.
local function current(client)
  local cwd = real(vim.fn.getcwd())
  local holder = vim.iter(client and client.workspace_folders or {}):find(function(folder)
    return holds(folder.name, cwd)
  end)
  return unless_too_wide(vim.fs.root(cwd, VCS_MARKERS) or holder and holder.name or cwd) or first(client) or cwd
end

local function under(folder, path)
  return vim.fn.isabsolutepath(path) == 1 and path or vim.fs.joinpath(folder, path)
end

--- A file's path for an agent. It is relative only where the server and the current window would read it alike.
function M.shorten(client, name)
  return current(client) == first(client) and vim.fs.relpath(first(client), real(name)) or real(name)
end

--- The file that one of the server's paths stands for.
function M.resolve(client, path)
  return under(first(client) or vim.fn.getcwd(), path)
end

--- The file that a path from an agent stands for, taking the agent to work in the current window's project.
function M.resolve_here(client, path)
  return under(current(client), path)
end

return M
