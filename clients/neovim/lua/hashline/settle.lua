--- Keeps, reverts and restores. The server words the outcome.
local client = require("hashline.client")

local M = {}

---@param name string A command of the server's, without its prefix
---@param on_result? fun(result: any)
function M.run(name, params, on_result)
  local arguments = { next(params) and params or vim.empty_dict() }
  client.request_for_person(
    "workspace/executeCommand",
    { command = "hashline." .. name, arguments = arguments },
    on_result
  )
end

--- Asks before a file is deleted.
local function revert(params)
  M.run("revert", vim.tbl_extend("force", params, { unless_deleting = true }), function(result)
    local files = result.would_delete
    if not files then
      return
    end
    local what = #files == 1 and files[1]:gsub("%c", " ") or #files .. " files"
    if vim.fn.confirm(("Delete %s, which an agent created?"):format(what), "&Yes\n&No", 2) == 1 then
      M.run("revert", params)
    end
  end)
end

---@param verb "keep"|"revert"
---@param choice table Which changes, as `hashline/keep` takes them
---@param how { is_forced?: boolean, is_many?: boolean } Of many changes, those that the person typed in are skipped
function M.send(verb, choice, how)
  if verb == "keep" then
    return M.run("keep", choice)
  end
  revert(vim.tbl_extend("force", choice, { typed = how.is_forced and "revert" or how.is_many and "skip" or "refuse" }))
end

return M
