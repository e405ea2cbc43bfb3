--- The buffers that the server knows.
local Document = require("hashline.document")

local M = {}

---@type table<integer, hashline.Document>
local by_buffer = {}

function M.open(client, buf)
  M.close(buf)
  by_buffer[buf] = Document.open(client, buf)
end

function M.close(buf)
  if by_buffer[buf] then
    by_buffer[buf]:close()
    by_buffer[buf] = nil
  end
end

function M.close_all()
  for buf in pairs(by_buffer) do
    M.close(buf)
  end
end

function M.flush_all()
  for _, document in pairs(by_buffer) do
    document:flush()
  end
end

---@return hashline.Document?
function M.of_buffer(buf)
  return by_buffer[buf]
end

--- The document, flushed, so that its version is that of the text on screen.
---@return hashline.Document?
function M.current(uri)
  for _, document in pairs(by_buffer) do
    if document.uri == uri then
      document:flush()
      return document.uri == uri and document or nil
    end
  end
end

local function real(uri)
  local path = vim.uri_to_fname(uri)
  return vim.uv.fs_realpath(path) or path
end

--- Gives a function from a URI to the buffer that has the file now, under whatever name.
---@return fun(uri: string): integer?
function M.finder()
  local by_path, found = {}, {}
  for buf, document in pairs(by_buffer) do
    by_path[real(document.uri)] = buf
  end
  return function(uri)
    if found[uri] == nil then
      found[uri] = by_path[real(uri)] or false
    end
    return found[uri] or nil
  end
end

--- Gives a function from a URI to the name under which to open the file.
---@return fun(uri: string): string
function M.namer()
  local buffer_of = M.finder()
  return function(uri)
    local buf = buffer_of(uri)
    return buf and vim.api.nvim_buf_get_name(buf) or vim.uri_to_fname(uri)
  end
end

return M
