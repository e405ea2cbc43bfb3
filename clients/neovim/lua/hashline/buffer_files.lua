--- Keeps buffers in step with files that have been renamed or deleted.
local documents = require("hashline.documents")

local api = vim.api

local M = {}

local function buffer_named(name)
  return vim.iter(api.nvim_list_bufs()):find(function(buf)
    return api.nvim_buf_get_name(buf) == name
  end)
end

local function rename(buf, name)
  local old_name, filetype = api.nvim_buf_get_name(buf), vim.bo[buf].filetype
  -- Changing only the name would leave other servers with the old one. Our own client follows by itself.
  local clients = vim.tbl_filter(function(client)
    return client.name ~= "hashline"
  end, vim.lsp.get_clients({ bufnr = buf }))
  for _, client in ipairs(clients) do
    vim.lsp.buf_detach_client(buf, client.id)
  end
  local is_renamed, problem = pcall(api.nvim_buf_set_name, buf, name)
  if is_renamed then
    local document = documents.of_buffer(buf)
    if document then
      document:flush()
      document:take_renamed_file()
    end
    local left_behind = buffer_named(old_name)
    if left_behind then
      api.nvim_buf_delete(left_behind, {})
    end
    if vim.fn.fnamemodify(name, ":e") ~= vim.fn.fnamemodify(old_name, ":e") then
      vim.bo[buf].filetype = vim.filetype.match({ buf = buf }) or filetype
    end
  end
  for _, client in ipairs(clients) do
    local filetypes = client.config.filetypes or { filetype }
    if vim.bo[buf].filetype == filetype or vim.list_contains(filetypes, vim.bo[buf].filetype) then
      vim.lsp.buf_attach_client(buf, client.id)
    end
  end
  return not is_renamed and problem or nil
end

--- Answers `hashline/moveBuffer`. The file has been renamed already.
---@param params { uri: string, to: string }
function M.move(_, params)
  local document, name = documents.current(params.uri), vim.uri_to_fname(params.to)
  local rival = buffer_named(name)
  if document and rival and api.nvim_buf_is_loaded(rival) then
    return { failure = "another buffer has the new name" }
  end
  -- A busy Neovim may get here after the server has given up and taken the rename back.
  if vim.uv.fs_stat(vim.uri_to_fname(params.uri)) and not vim.uv.fs_stat(name) then
    return { failure = "the file has not been renamed" }
  end
  local failure = document and rename(document.buf, name)
  documents.flush_all()
  return { failure = failure or vim.NIL }
end

--- Answers `hashline/dropBuffer`.
---@param params { uri: string }
function M.drop(_, params)
  local document = documents.current(params.uri)
  if not document or vim.bo[document.buf].modified or document:disk_stamp() ~= "missing" then
    return vim.empty_dict()
  end
  local buf = document.buf
  local is_dropped, problem = pcall(function()
    -- Deleting a buffer would close its windows.
    for _, window in ipairs(vim.fn.win_findbuf(buf)) do
      local alternate = api.nvim_win_call(window, function()
        return vim.fn.bufnr("#")
      end)
      local can_show = alternate ~= buf and vim.fn.buflisted(alternate) == 1 and api.nvim_buf_is_loaded(alternate)
      api.nvim_win_set_buf(window, can_show and alternate or api.nvim_create_buf(true, false))
    end
    if api.nvim_buf_is_valid(buf) then
      api.nvim_buf_delete(buf, {})
    end
  end)
  return { failure = not is_dropped and problem or vim.NIL }
end

return M
