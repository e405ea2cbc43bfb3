--- Opens closed files in another language server, with no buffer, so that it can be asked about them.
local M = {}

--- Our server takes a loan back long before this, unless it has died.
local LONGEST_MS = 90000

---@type table<vim.lsp.Client, table<string, lsp.TextDocumentItem>> By file name
local by_client = setmetatable({}, { __mode = "k" })

local function take_back(client, uri)
  local name = vim.uri_to_fname(uri)
  local document = by_client[client][name]
  if document then
    by_client[client][name] = nil
    client.rpc.notify("textDocument/didClose", { textDocument = { uri = document.uri } })
  end
end

--- A server must never have a file open twice, so a loan ends when the person opens the file.
local function give_way_to_buffers(client)
  local notify = client.notify
  client.notify = function(self, method, params, ...)
    if method == "textDocument/didOpen" then
      take_back(client, params.textDocument.uri)
    end
    return notify(self, method, params, ...)
  end
end

local function lend(client, document, attached)
  local name = vim.uri_to_fname(document.uri)
  if attached[name] then
    return
  end
  take_back(client, document.uri)
  by_client[client][name] = { uri = document.uri, version = document.version }
  client.rpc.notify("textDocument/didOpen", { textDocument = document })
end

--- Answers `hashline/serverLend`.
---@param client vim.lsp.Client
---@param params { open: lsp.TextDocumentItem[], close: string[] }
function M.change(client, params)
  if not by_client[client] then
    by_client[client] = {}
    give_way_to_buffers(client)
  end
  for _, uri in ipairs(params.close) do
    take_back(client, uri)
  end
  local attached = {}
  for buf in pairs(client.attached_buffers) do
    attached[vim.api.nvim_buf_get_name(buf)] = true
  end
  for _, document in ipairs(params.open) do
    lend(client, document, attached)
    local uri, version = document.uri, document.version
    vim.defer_fn(function()
      if vim.tbl_get(by_client[client], vim.uri_to_fname(uri), "version") == version then
        take_back(client, uri)
      end
    end, LONGEST_MS)
  end
end

return M
