--- Runs one server for all of Neovim, attaches it to every file, and sends it requests.
local approval = require("hashline.approval")
local busy = require("hashline.busy")
local disk = require("hashline.disk")
local documents = require("hashline.documents")
local handlers = require("hashline.handlers")
local marks = require("hashline.marks")
local messages = require("hashline.messages")
local news = require("hashline.news")
local roots = require("hashline.roots")

local api = vim.api

local M = {}

--- The server refuses larger files.
local MAX_BYTES = 100 * 1024 * 1024

--- What the plugin does for the server, beyond LSP.
local ABILITIES =
  { save = true, confirm = true, reload = true, acceptDisk = true, showDiff = true, review = true, servers = true }

---@class hashline.Error
---@field code string Such as "E_STALE_ANCHOR"
---@field message string
---@field content? string Current rows, where they help

---@alias hashline.Callback fun(error: hashline.Error?, result: any)

---@type { cmd: string[], settings: table }?
M.options = nil

---@type vim.lsp.Client?
local client
---@type { method: string, params: table, callback: hashline.Callback, id?: integer }[] Unanswered, oldest first
local calls = {}

--- Returns whether the call was still unanswered.
local function forget(call)
  for i, each in ipairs(calls) do
    if each == call then
      table.remove(calls, i)
      return true
    end
  end
  return false
end

local function send(call)
  local _, id = client:request(call.method, call.params, function(failure, result)
    if not forget(call) then
      return
    end
    local data = failure and type(failure.data) == "table" and failure.data or {}
    call.callback(failure and vim.tbl_extend("keep", { message = failure.message }, data, { code = "E_RPC" }), result)
  end)
  call.id = id
end

local function fail_calls(message)
  local failed = calls
  calls = {}
  for _, call in ipairs(failed) do
    vim.schedule(function()
      call.callback({ code = "E_NO_SERVER", message = message })
    end)
  end
end

local function let_go()
  client = nil
  busy.stop()
  documents.close_all()
  approval.reject_all()
  news.forget()
  fail_calls("The hashline server stopped before it answered. Read the file before retrying an edit.")
end

---@param started vim.lsp.Client
local function on_init(started)
  -- `:lsp restart` starts a client without going through this module.
  client = started
  busy.report_to(started)
  local offered = started.server_capabilities
  -- The plugin reports changes and draws anchors itself. Neovim would do both a second time.
  offered.textDocumentSync = { openClose = false, change = vim.lsp.protocol.TextDocumentSyncKind.None }
  offered.codeLensProvider, offered.inlayHintProvider = nil, nil

  -- As with Neovim's own sync, no request overtakes a change, whoever sends it.
  local request = started.request
  started.request = function(...)
    documents.flush_all()
    return request(...)
  end
  -- Neovim opens the attached buffers once this function has returned.
  vim.schedule(function()
    for _, call in ipairs(client == started and calls or {}) do
      if not call.id then
        send(call)
      end
    end
  end)
end

local function on_attach(attached, buf)
  local root = roots.of_file(api.nvim_buf_get_name(buf))
  if root then
    roots.add(attached, root)
  end
  documents.open(attached, buf)
  news.opened(buf)
end

local function on_exit(_, _, client_id)
  vim.schedule(function()
    if client and client.id == client_id then
      let_go()
    end
  end)
end

local function is_file(buf)
  local name = api.nvim_buf_get_name(buf)
  return api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and name ~= ""
    and not name:find("^%a[%w+.-]+://")
    and vim.fn.isdirectory(name) == 0
    and api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf)) <= MAX_BYTES
end

local function start()
  local root, settings = roots.of_cwd(), M.options.settings
  local id = vim.lsp.start({
    name = "hashline",
    cmd = M.options.cmd,
    workspace_folders = root and { roots.as_folder(root) },
    init_options = next(settings) and settings or nil,
    capabilities = { experimental = { hashline = ABILITIES } },
    flags = { debounce_text_changes = 0 },
    handlers = handlers,
    on_init = on_init,
    on_attach = on_attach,
    on_exit = on_exit,
  }, { attach = false })
  client = id and vim.lsp.get_client_by_id(id)
  for _, buf in ipairs(client and api.nvim_list_bufs() or {}) do
    if is_file(buf) then
      vim.lsp.buf_attach_client(buf, id)
    end
  end
end

--- Starts the server, or starts it again if it has ended.
local function ensure_started()
  if client and client:is_stopped() then
    let_go()
  end
  if not client and M.options and vim.fn.executable(M.options.cmd[1]) == 1 then
    start()
  end
  return client ~= nil
end

local function attach(buf)
  if is_file(buf) and ensure_started() then
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

local function detach(buf)
  if client and vim.lsp.buf_is_attached(buf, client.id) then
    vim.lsp.buf_detach_client(buf, client.id)
  end
end

local function follow_buffers()
  local group = api.nvim_create_augroup("hashline.client", {})
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end
  -- Not FileType, which never fires for a file of no known type.
  on({ "BufReadPost", "BufNewFile" }, function(event)
    attach(event.buf)
  end)
  on("BufFilePost", function(event)
    detach(event.buf)
    attach(event.buf)
  end)
  on("BufWritePost", function(event)
    -- Writing gives a buffer with no name its first one.
    attach(event.buf)
    disk.after_write(event.buf, event.match)
  end)
  on("LspDetach", function(event)
    if client and event.data.client_id == client.id then
      documents.close(event.buf)
      marks.clear(event.buf)
    end
  end)
  on("OptionSet", vim.schedule_wrap(documents.flush_all), { "modified", "fileformat", "endofline" })
  on("ModeChanged", function(event)
    vim.b[event.buf].hashline_selected_at = vim.b[event.buf].changedtick
  end, "*:[vV\22]")
  on("VimSuspend", documents.flush_all)
  if vim.fn.exists("##BufModifiedSet") == 1 then
    on("BufModifiedSet", documents.flush_all)
  end
end

function M.setup(cmd, settings)
  assert(type(cmd[1]) == "string", 'hashline: cmd must be a list such as { "hashline-lsp", "--stdio" }')
  if client then
    local old = client
    vim.iter(vim.tbl_keys(old.attached_buffers)):each(detach)
    let_go()
    old:stop()
  end
  M.options = { cmd = cmd, settings = settings }
  follow_buffers()
  if not ensure_started() then
    messages.warn(("cannot run %s. See :checkhealth hashline"):format(cmd[1]))
  end
end

---@return vim.lsp.Client?
function M.get()
  return client
end

--- Sends a request once the server is ready. The callback is called once, and never before this returns.
---@param method string
---@param params table
---@param callback hashline.Callback
---@return fun() cancel After which the callback is not called
function M.request(method, params, callback)
  vim.validate("method", method, "string")
  vim.validate("params", params, "table")
  vim.validate("callback", callback, "callable")
  -- Raises now, in the caller, for what JSON cannot hold.
  vim.json.encode(params)
  local is_running = ensure_started()
  local call = { method = method, params = next(params) and params or vim.empty_dict(), callback = callback }
  table.insert(calls, call)
  if not is_running then
    fail_calls('The hashline server is not running. Call require("hashline").setup(), and see :checkhealth hashline.')
  elseif client.initialized then
    send(call)
  end
  return function()
    if forget(call) and call.id then
      client:cancel_request(call.id)
    end
  end
end

--- Sends a request for a command of the person's, who is told of a refusal.
---@param on_result? fun(result: any)
function M.request_for_person(method, params, on_result)
  M.request(method, params, function(failure, result)
    if failure then
      messages.warn(failure.message)
    elseif on_result then
      on_result(result)
    end
  end)
end

return M
