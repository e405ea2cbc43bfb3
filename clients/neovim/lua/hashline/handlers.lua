--- What the server may ask of Neovim.
local approval = require("hashline.approval")
local diff_view = require("hashline.diff_view")
local disk = require("hashline.disk")
local documents = require("hashline.documents")
local edits = require("hashline.edits")
local messages = require("hashline.messages")
local news = require("hashline.news")
local roots = require("hashline.roots")
local servers = require("hashline.servers")

local function with_params(handle)
  return function(_, params)
    return handle(params)
  end
end

--- For a message with a diff, whose paths are the agent's own.
---@param find? fun(path: string): string? Knows better than the current window's project
local function with_diff(handle, find)
  return function(_, params, context)
    return handle(params.diff, function(path)
      return find and find(path) or roots.resolve_here(vim.lsp.get_client_by_id(context.client_id), path)
    end)
  end
end

---@type table<string, lsp.Handler>
return vim.tbl_extend("error", servers.handlers, {
  ["workspace/applyEdit"] = with_params(edits.apply),
  ["hashline/save"] = with_params(disk.save),
  ["hashline/reload"] = with_params(disk.reload),
  ["hashline/acceptDisk"] = with_params(disk.accept),
  ["hashline/confirm"] = with_diff(approval.ask),
  ["$/cancelRequest"] = with_params(approval.cancel),
  ["hashline/showDiff"] = with_diff(diff_view.show_last, news.last_edited_file),
  ["hashline/didEdit"] = with_params(news.edited),
  ["hashline/didChangeChanges"] = with_params(news.list_changed),
  ["hashline/didChangeAgents"] = with_params(news.agents_changed),
  ["window/showMessage"] = with_params(messages.from_server),

  -- The server asks this to check that Neovim is awake, just before an outside agent uses a buffer.
  ["workspace/workspaceFolders"] = function(...)
    documents.flush_all()
    return vim.lsp.handlers["workspace/workspaceFolders"](...)
  end,
})
