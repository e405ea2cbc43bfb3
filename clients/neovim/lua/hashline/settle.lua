--- Keeps, reverts and restores. The server words the outcome.
local client = require("hashline.client")
local diff_view = require("hashline.diff_view")
local messages = require("hashline.messages")
local projects = require("hashline.projects")

local M = {}

---@param name string A command of the server's, without its prefix
---@param on_result? fun(result: any)
function M.run(name, params, on_result)
  params = projects.scoped(params)
  local command = { command = "hashline." .. name, arguments = { next(params) and params or vim.empty_dict() } }
  client.request_for_person("workspace/executeCommand", command, function(result)
    -- The server reports nothing of a worktree that is not open, or of a change that was not pending.
    vim.api.nvim_exec_autocmds("User", { pattern = "HashlineReviewed", modeline = false })
    return on_result and on_result(result)
  end)
end

local function agrees(question)
  return vim.fn.confirm(question, "&Yes\n&No", 2) == 1
end

local function printable(path)
  return (path:gsub("%c", " "))
end

--- Asks before a file is deleted, unless the person has seen that, and before reverting what may not be an agent's.
local function revert(params, has_seen)
  M.run("revert", vim.tbl_extend("force", params, { unless_deleting = not has_seen }), function(result)
    local doomed, unsure = result.would_delete, result.uncertain
    if doomed then
      local what = #doomed == 1 and printable(doomed[1]) or #doomed .. " files"
      return agrees(("Delete %s, which an agent created?"):format(what)) and revert(params, true)
    elseif unsure then
      local names = table.concat(vim.tbl_map(printable, unsure), ", ")
      return agrees(("Also revert %s, which another program may have changed?"):format(names))
        and revert(vim.tbl_extend("force", params, { uncertain = true }))
    end
  end)
end

--- Shows what the revert would do, and does it at a key. If that has changed meanwhile, it is shown again.
---@param shown? string The diff that the person has agreed to
local function preview(params, shown)
  client.request_for_person("hashline/revert", vim.tbl_extend("force", params, { dry_run = true }), function(result)
    if result.diff == shown or result.diff == "" then
      return revert(params, true)
    elseif shown then
      messages.warn("more has changed meanwhile; look again")
    end
    local buf = diff_view.open({
      diff = result.diff,
      title = "Going back does this (r goes back, q cancels)",
      focus = true,
      side = "-",
      find = function(path)
        return vim.fs.joinpath(params.checkout or ".", path)
      end,
    })
    vim.keymap.set("n", "r", function()
      diff_view.close(buf)
      preview(params, result.diff)
    end, { buffer = buf, nowait = true, desc = "Go back" })
  end)
end

---@param verb "keep"|"revert"|"reapply"|"stage"
---@param choice table Which changes, as `hashline/keep` takes them
---@param how { is_forced?: boolean, is_many?: boolean } Of many changes, those that the person typed in are skipped
function M.send(verb, choice, how)
  if verb ~= "revert" then
    return M.run(verb, choice)
  end
  local typed = how.is_forced and "revert" or how.is_many and "skip" or "refuse"
  local params = projects.scoped(vim.tbl_extend("force", choice, { typed = typed }))
  return (params.since and preview or revert)(params)
end

return M
