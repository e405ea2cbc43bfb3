--- Keeps the server's copy of one buffer exact.
---
--- This stands in for Neovim's own sync, which copies the list of all lines at each keystroke, misses changes of
--- 'endofline' and 'fileformat', and shares one debounce between all servers.
local text = require("hashline.text")

local api = vim.api

---@class hashline.Document
---@field client vim.lsp.Client
---@field buf integer
---@field uri string
---@field private name string The name that `uri` stands for
---@field version integer
---@field knows_disk boolean Whether the server has seen the file that the buffer was read from
---@field needs_edit boolean Whether :checktime would fail to reload it, as for a new or renamed file
---@field disk_at_edit? string The file's stamp when the last edit arrived
---@field private sent? { count: integer, ending: string, endofline: boolean } The shape of the server's copy
---@field private dirty? { head: integer, tail: integer, count: integer } How many lines at each end are unchanged
---@field private changes lsp.TextDocumentContentChangeEvent[] Collected and not yet sent
---@field private modified? boolean As last reported
local Document = {}
Document.__index = Document

-- One counter for all, so that an edit meant for a buffer's earlier life never fits a later one.
local last_version = 0

local function next_version()
  last_version = last_version + 1
  return last_version
end

---@return hashline.Document
function Document.open(client, buf)
  local self = setmetatable({ client = client, buf = buf, uri = vim.uri_from_bufnr(buf), changes = {} }, Document)
  self.name = api.nvim_buf_get_name(buf)
  api.nvim_buf_attach(buf, false, {
    -- While an 'inccommand' preview shows, Neovim counts every change as part of it, real ones too.
    preview = true,
    on_lines = function(_, _, _, first, last, new_last)
      if self.is_closed then
        return true
      end
      self:mark_dirty(first, last, new_last)
    end,
    on_reload = function()
      self:withdraw()
      self:flush_soon()
    end,
  })
  self:flush_soon()
  return self
end

function Document:close()
  self:withdraw()
  self.is_closed = true
end

--- Tells the server all that it does not know yet.
function Document:flush()
  if self.is_closed or not api.nvim_buf_is_loaded(self.buf) then
    return
  end
  if self.name ~= api.nvim_buf_get_name(self.buf) then
    self:follow_name()
  elseif not self.sent then
    self:send_open()
  end
  self:collect()
  if #self.changes > 0 then
    self.version = next_version()
    local identifier = { uri = self.uri, version = self.version }
    self.client:notify("textDocument/didChange", { textDocument = identifier, contentChanges = self.changes })
    self.changes = {}
    -- The server takes "not modified" to hold only until the next change.
    self.modified = self.modified or nil
  end
  if self.modified ~= vim.bo[self.buf].modified then
    self.modified = vim.bo[self.buf].modified
    self.client:notify("hashline/didChangeModified", { uri = self.uri, modified = self.modified })
  end
end

--- Turns the lines changed so far into one change. Calling it between distant changes keeps the report small.
function Document:collect()
  local sent, dirty, now = self.sent, self.dirty, self:shape()
  local is_reshaped = now.ending ~= sent.ending or now.endofline ~= sent.endofline
  if not dirty and not is_reshaped then
    return
  end
  self.sent, self.dirty = now, nil

  -- Neovim's line events do not add up when a buffer becomes empty or stops being so.
  if is_reshaped or dirty.count ~= now.count or sent.count == 1 or now.count == 1 then
    self.changes = { { text = text.slice(self.buf, 0, now.count) } }
    return
  end
  -- At the end of a file with no final newline, the line before gains or loses its ending.
  local head = math.max(0, math.min(dirty.head, sent.count - 1, now.count - 1))
  local tail = math.max(0, math.min(dirty.tail, sent.count - head, now.count - head))
  table.insert(self.changes, {
    range = { start = { line = head, character = 0 }, ["end"] = { line = sent.count - tail, character = 0 } },
    text = text.slice(self.buf, head, now.count - tail),
  })
end

function Document:did_save()
  self:flush()
  self.client:notify("textDocument/didSave", { textDocument = { uri = self.uri } })
  self.knows_disk, self.needs_edit, self.modified = true, false, nil
  self:flush()
end

--- Makes the file as it is now the buffer's own, so that :write asks nothing. The unsaved text stays unsaved.
function Document:take_file()
  local buf, is_modified = self.buf, vim.bo[self.buf].modified
  -- Neovim takes a file's time only on reading or writing it, and this write writes nothing. Since it seems to save,
  -- no undo leads to a text that Neovim takes for the file's.
  local claim = api.nvim_create_autocmd("BufWriteCmd", { buffer = buf, command = "noautocmd setlocal nomodified" })
  pcall(api.nvim_buf_call, buf, function()
    vim.cmd("silent! lockmarks write!")
    vim.cmd("noautocmd let &l:modified = " .. (is_modified and 1 or 0))
  end)
  api.nvim_del_autocmd(claim)
  self.knows_disk = true
end

--- After a change of name Neovim refuses :write with E13, until the buffer has been written once.
function Document:take_renamed_file()
  self:take_file()
  self.needs_edit = true
end

--- Some plugins, such as gitsigns, rename a buffer with no event.
---@private
function Document:follow_name()
  local has_moved = not vim.uv.fs_stat(self.name)
  self:withdraw()
  self.name, self.uri = api.nvim_buf_get_name(self.buf), vim.uri_from_bufnr(self.buf)
  self:send_open()
  if has_moved and self:disk_stamp() ~= "missing" then
    self:take_renamed_file()
  end
end

--- Differs whenever the file has been written, replaced or deleted.
function Document:disk_stamp()
  local stat = vim.uv.fs_stat(api.nvim_buf_get_name(self.buf))
  return stat and table.concat({ stat.ino, stat.size, stat.mtime.sec, stat.mtime.nsec }, " ") or "missing"
end

--- Flushes when the running command ends, so that one which changes many lines makes one report.
function Document:flush_soon()
  if self.is_flush_due then
    return
  end
  self.is_flush_due = true
  vim.schedule(function()
    self.is_flush_due = false
    self:flush()
  end)
end

---@private
function Document:mark_dirty(first, last, new_last)
  if self.sent then
    local dirty = self.dirty or { head = math.huge, tail = math.huge, count = self.sent.count }
    dirty.head = math.min(dirty.head, first)
    dirty.tail = math.min(dirty.tail, dirty.count - last)
    dirty.count = dirty.count + new_last - last
    self.dirty = dirty
  end
  self:flush_soon()
end

---@private
function Document:shape()
  local buf = self.buf
  return { count = api.nvim_buf_line_count(buf), ending = text.ending(buf), endofline = vim.bo[buf].endofline }
end

---@private
function Document:send_open()
  self.sent, self.version = self:shape(), next_version()
  self.knows_disk = not vim.bo[self.buf].modified
  self.needs_edit = self:disk_stamp() == "missing"
  self.client:notify("textDocument/didOpen", {
    textDocument = {
      uri = self.uri,
      version = self.version,
      languageId = vim.bo[self.buf].filetype,
      text = text.slice(self.buf, 0, self.sent.count),
    },
  })
end

---@private
function Document:withdraw()
  if self.sent then
    self.client:notify("textDocument/didClose", { textDocument = { uri = self.uri } })
  end
  self.sent, self.dirty, self.modified, self.changes = nil, nil, nil, {}
end

return Document
