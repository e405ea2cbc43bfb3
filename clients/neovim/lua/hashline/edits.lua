--- Applies the server's edits, whole or not at all.
---
--- This stands in for Neovim's own handler, which answers "applied" to an edit that it skipped, turns each CR into
--- a line break, and cannot add or remove a final newline.
local documents = require("hashline.documents")
local rewrite = require("hashline.rewrite")
local text = require("hashline.text")
local undo = require("hashline.undo")

local api = vim.api

local M = {}

---@class hashline.Splice Lines `first` up to `last`, counted from 0, become `lines`.
---@field first integer
---@field last integer
---@field lines string[]
---@field endofline? boolean Set if the splice reaches the end of the text

local function split_lines(buf, new_text)
  local lines = vim.split(new_text, "\n", { plain = true })
  if text.ending(buf) == "\r\n" then
    for i = 1, #lines - 1 do
      lines[i] = lines[i]:gsub("\r$", "")
    end
  end
  return lines
end

--- The text of a line before and after a position.
local function cut_at(buf, position)
  local line = text.lines(buf, position.line, position.line + 1)[1] or ""
  local column = vim.str_byteindex(line, "utf-16", position.character, false)
  return line:sub(1, column), line:sub(column + 1)
end

--- Leaves out the lines at each end that stay the same, so that the cursor and marks on them stay too.
local function narrow(buf, splice)
  local old, new = text.lines(buf, splice.first, splice.last), splice.lines
  local head, tail, shorter = 0, 0, math.min(#old, #new)
  while tail < shorter and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  while head < shorter - tail and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  splice.first, splice.last = splice.first + head, splice.last - tail
  splice.lines = vim.list_slice(new, head + 1, #new - tail)
  return splice
end

---@param edit lsp.TextEdit
---@return hashline.Splice
local function to_splice(buf, edit)
  local count, start, finish = api.nvim_buf_line_count(buf), edit.range.start, edit.range["end"]
  local before = cut_at(buf, start)
  local _, after = cut_at(buf, finish)
  local lines = split_lines(buf, before .. edit.newText .. after)
  local splice = { first = start.line, last = math.min(finish.line + 1, count), lines = lines }

  local is_empty = text.is_empty(buf)
  if is_empty or finish.line >= (vim.bo[buf].endofline and count or count - 1) then
    splice.endofline = lines[#lines] == ""
    if splice.endofline then
      table.remove(lines)
    end
  end
  return is_empty and splice or narrow(buf, splice)
end

local function can_encode(line, encoding)
  if encoding == "" or encoding:find("^utf") or encoding:find("^ucs") or not line:find("[\128-\255]") then
    return true
  end
  return vim.iconv(vim.iconv(line, "utf-8", encoding) or "", encoding, "utf-8") == line
end

--- Why applying the splice would damage the file, if it would.
local function damage(buf, splice)
  for i, line in ipairs(text.lines(buf, splice.first, splice.last)) do
    if not text.is_utf8(line) then
      return ("line %d holds bytes that are not UTF-8"):format(splice.first + i)
    end
  end
  local encoding = vim.bo[buf].fileencoding
  for _, line in ipairs(splice.lines) do
    if not can_encode(line, encoding) then
      return ("the file's encoding, %s, cannot hold the new text"):format(encoding)
    end
  end
end

---@param document hashline.Document
---@param edits lsp.TextEdit[] In order
local function apply_edits(document, edits)
  local buf = document.buf
  undo.close_step(buf)
  for i = #edits, 1, -1 do
    -- Worked out only now, because several edits can share a line.
    local splice = to_splice(buf, edits[i])
    if text.is_empty(buf) then
      api.nvim_buf_set_lines(buf, 0, -1, true, splice.lines)
    else
      rewrite.lines(buf, splice.first, splice.last, splice.lines)
    end
    if splice.endofline ~= nil and splice.endofline ~= vim.bo[buf].endofline then
      vim.bo[buf].endofline = splice.endofline
      vim.bo[buf].modified = true
    end
    document:collect()
  end
  undo.hand_back(buf)
end

---@param change lsp.TextDocumentEdit
---@return string? reason Why nothing was changed
local function try_change(change)
  local document = documents.current(change.textDocument.uri)
  if not document then
    return "the buffer was closed"
  elseif document.version ~= change.textDocument.version then
    return "the buffer changed first"
  elseif not vim.bo[document.buf].modifiable then
    return "the buffer is not modifiable"
  end

  for _, edit in ipairs(change.edits) do
    local reason = damage(document.buf, to_splice(document.buf, edit))
    if reason then
      return reason
    end
  end
  document.disk_at_edit = document:disk_stamp()
  apply_edits(document, change.edits)
  document:flush()
end

--- Answers `workspace/applyEdit`. The server sends one file at a time, with its edits in order.
---@param params lsp.ApplyWorkspaceEditParams
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params)
  local reason = try_change(params.edit.documentChanges[1])
  return { applied = reason == nil, failureReason = reason }
end

return M
