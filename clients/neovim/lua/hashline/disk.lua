--- Saves and reloads buffers for the server, without ever prompting.
local documents = require("hashline.documents")
local undo = require("hashline.undo")

local api = vim.api

local M = {}

local SETTLE_MS = 1000

--- Runs a command in the buffer, with one of its options changed meanwhile.
local function run_with(buf, option, value, command)
  api.nvim_buf_call(buf, function()
    -- Vimscript, because it can read and restore the "no local value" of a global-local option.
    local original = vim.fn.eval("&l:" .. option)
    vim.cmd(("noautocmd let &l:%s = %d"):format(option, value and 1 or 0))
    pcall(vim.cmd, command)
    vim.cmd(original < 0 and ("set %s<"):format(option) or ("noautocmd let &l:%s = %d"):format(option, original))
  end)
end

--- The server compares the disk with the buffer after the edit, so only a change since the edit can be news to it.
---@param document hashline.Document
local function may_overwrite(document)
  local stamp = document:disk_stamp()
  local is_writable = stamp == "missing" or vim.fn.filewritable(api.nvim_buf_get_name(document.buf)) == 1
  return document.knows_disk and stamp == document.disk_at_edit and is_writable and not vim.bo[document.buf].readonly
end

--- Answers `hashline/save`.
---@param params { uri: string, version: integer, verbatim?: boolean }
function M.save(params)
  local document = documents.current(params.uri)
  if not document or document.version ~= params.version or not may_overwrite(document) then
    return { saved = false }
  end
  local buf = document.buf
  -- What format-on-save changes belongs to the edit's undo step.
  pcall(api.nvim_buf_call, buf, vim.cmd.undojoin)
  -- Without "!" Neovim prompts if the file was merely touched. 'fixendofline' would add a byte that nobody asked for.
  local ignored = vim.o.eventignore
  -- A revert must not be formatted again. Some formatters run after the write, so they are asked to stand back too.
  local was_disabled = vim.b[buf].disable_autoformat
  if params.verbatim then
    vim.opt.eventignore:append("BufWritePre")
    vim.b[buf].disable_autoformat = true
  end
  run_with(buf, "fixendofline", false, "silent write! ++p")
  vim.o.eventignore, vim.b[buf].disable_autoformat = ignored, was_disabled
  undo.hand_back(buf)
  document:flush()
  return { saved = not vim.bo[buf].modified }
end

--- Handles `hashline/reload`.
---@param params { uri: string }
function M.reload(params)
  local document = documents.current(params.uri)
  if not document or vim.bo[document.buf].modified or document:disk_stamp() == "missing" then
    return
  end
  local buf = document.buf
  undo.close_step(buf)
  -- :checktime keeps folds and other servers attached, but prompts for a file that has appeared since it was opened.
  run_with(buf, "autoread", true, document.needs_edit and "silent edit" or "silent checktime " .. buf)
  undo.hand_back(buf)
  documents.flush_all()
end

--- Answers `hashline/acceptDisk`: the buffer has all that changed on disk, so a save need not ask.
--- With `write`, the server first puts an agent's edit on disk. No key is handled meanwhile, so no save can cross that.
---@param params { uri: string, write?: boolean, savedVersion?: integer }
function M.accept(params)
  local document = documents.current(params.uri)
  if not document or params.write and vim.bo[document.buf].readonly then
    return vim.NIL
  end
  local reply = document.client:request_sync("hashline/settleDisk", { uri = params.uri }, SETTLE_MS, document.buf)
  if vim.tbl_get(reply or {}, "result", "isKnown") and documents.current(params.uri) == document then
    document:take_file()
    if document.version == params.savedVersion then
      vim.bo[document.buf].modified = false
    end
    document:flush()
  end
  return vim.NIL
end

--- Tells the server of any write of a buffer to its own file.
function M.after_write(buf, path)
  local document = documents.of_buffer(buf)
  if not document or path ~= api.nvim_buf_get_name(buf) then
    return
  end
  -- Neovim has added a final newline without noting it, and the next save for an agent would take it away again.
  local options = vim.bo[buf]
  if options.fixendofline and not options.binary and not options.endofline then
    options.endofline = true
  end
  document:did_save()
end

return M
