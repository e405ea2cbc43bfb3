--- Passes messages between our server and Neovim's other language servers. Our server does all the judging.
local documents = require("hashline.documents")
local loans = require("hashline.loans")

local api = vim.api

local M = {}

local OVERHEARD = { "textDocument/publishDiagnostics", "$/progress", "eslint/status" }
local GONE = { code = -32099, message = "the server has stopped" }
local CANCELLED = { code = -32800, message = "the request was cancelled" }
local METHODS = {
  "textDocument/definition",
  "textDocument/references",
  "textDocument/hover",
  "textDocument/rename",
  "workspace/willRenameFiles",
}

---@type integer? The id of our own client
local own_id
local overheard = setmetatable({}, { __mode = "k" })
local is_report_due = false

local function tell(method, params)
  local own = own_id and vim.lsp.get_client_by_id(own_id)
  if own and not own:is_stopped() then
    own:notify(method, params)
  end
end

---@param client vim.lsp.Client
local function overhear(client)
  overheard[client] = true
  local wrapped = {}
  for _, method in ipairs(OVERHEARD) do
    local handler = client.handlers[method]
    wrapped[method] = function(failure, params, ...)
      if method ~= "$/progress" or vim.tbl_get(params, "value", "kind") ~= "report" then
        tell("hashline/didNotify", { server = tostring(client.id), method = method, params = params })
      end
      return (handler or vim.lsp.handlers[method] or function() end)(failure, params, ...)
    end
  end
  client.handlers = vim.tbl_extend("force", client.handlers, wrapped)
end

---@return vim.lsp.Client[]
local function others()
  -- A server that is still starting counts: an agent must hear "pending" from it, not nothing.
  local clients = vim.tbl_filter(function(client)
    return client.name ~= "hashline" and not client:is_stopped()
  end, vim.lsp.get_clients({ _uninitialized = true }))
  for _, client in ipairs(clients) do
    if not overheard[client] then
      overhear(client)
    end
  end
  return clients
end

local function report_soon()
  if is_report_due then
    return
  end
  is_report_due = true
  vim.schedule(function()
    is_report_due = false
    if #others() > 0 or next(overheard) then
      tell("hashline/didChangeServers", vim.empty_dict())
    end
  end)
end

local function find(id)
  local client = vim.lsp.get_client_by_id(tonumber(id))
  return client and client.initialized and not client:is_stopped() and client or nil
end

---@param client vim.lsp.Client
local function describe(client)
  local open = {}
  for buf in pairs(client.attached_buffers) do
    if api.nvim_buf_is_loaded(buf) then
      table.insert(open, {
        uri = vim.uri_from_bufnr(buf),
        version = vim.lsp.util.buf_versions[buf] or 0,
        languageId = client.get_language_id(buf, vim.bo[buf].filetype),
      })
    end
  end
  return {
    id = tostring(client.id),
    name = client.name,
    otherNames = { vim.tbl_get(client, "server_info", "name") or client.name },
    roots = vim.tbl_map(function(folder)
      return folder.uri
    end, client.workspace_folders or {}),
    starting = not client.initialized,
    busy = next(client.progress.pending) ~= nil,
    encoding = client.offset_encoding or "utf-16",
    offers = vim.tbl_filter(function(method)
      return client.initialized and client:supports_method(method)
    end, METHODS),
    commands = vim.tbl_get(client.server_capabilities or {}, "executeCommandProvider", "commands") or {},
    documents = open,
  }
end

--- Answers `hashline/servers`, which our server first asks when it starts.
local function list(_, _, context)
  if own_id ~= context.client_id then
    own_id = context.client_id
    local group = api.nvim_create_augroup("hashline.servers", {})
    api.nvim_create_autocmd({ "FileType", "LspAttach", "LspDetach" }, { group = group, callback = report_soon })
  end
  documents.flush_all()
  local clients = others()
  for _, client in ipairs(clients) do
    -- Neovim has no public call that only sends what its debounce holds back.
    require("vim.lsp._changetracking").flush(client)
  end
  return { servers = vim.tbl_map(describe, clients) }
end

--- Answers `hashline/serverRequest`. Neovim runs each request's handler in a coroutine, so this one can wait.
local function request(_, params)
  local client, handler = find(params.server), coroutine.running()
  local function answer(failure, result)
    if coroutine.status(handler) == "suspended" then
      local problem = failure and { code = failure.code, message = failure.message }
      coroutine.resume(handler, { error = problem, result = result == nil and vim.NIL or result })
    end
  end
  -- Not `client:request`: Neovim cancels a pull for diagnostics that it knows of, in favour of its own.
  local is_sent = client
    and client.rpc.request(params.method, params.params, vim.schedule_wrap(answer), function()
      -- Neovim drops the answer to a request that the server has cancelled. Any other arrives before this.
      vim.defer_fn(function()
        answer(CANCELLED)
      end, 20)
    end)
  return is_sent and coroutine.yield() or { error = GONE }
end

local function with_client(handle)
  return function(_, params)
    local client = find(params.server)
    if client then
      handle(client, params)
    end
    return vim.NIL
  end
end

---@type table<string, lsp.Handler>
M.handlers = {
  ["hashline/servers"] = list,
  ["hashline/serverRequest"] = request,
  ["hashline/serverNotify"] = with_client(function(client, params)
    client:notify(params.method, params.params)
  end),
  ["hashline/serverLend"] = with_client(loans.change),
  ["hashline/selection"] = require("hashline.selection").describe,
  ["hashline/moveBuffer"] = require("hashline.buffer_files").move,
  ["hashline/dropBuffer"] = require("hashline.buffer_files").drop,
}

return M
