--- Replaces lines so that marks and signs stay on those that only changed. Neovim drops both from a replaced line.
local text = require("hashline.text")

local api = vim.api

local M = {}

--- Every other plugin and server hears of each line that is changed in place. Past this many, only lines with a mark
--- or a sign are.
local MOST_IN_PLACE = 200

local function is_continuation(byte)
  return byte ~= nil and byte >= 0x80 and byte < 0xc0
end

--- Changes only the characters that differ.
local function rewrite_line(buf, row, old, new)
  local head, tail, shorter = 0, 0, math.min(#old, #new)
  while head < shorter and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head > 0 and is_continuation(old:byte(head + 1)) do
    head = head - 1
  end
  while tail < shorter - head and old:byte(#old - tail) == new:byte(#new - tail) do
    tail = tail + 1
  end
  while is_continuation(old:byte(#old - tail + 1)) do
    tail = tail - 1
  end
  local marks = vim.fn.getmarklist(buf)
  api.nvim_buf_set_text(buf, row, head, row, #old - tail, { new:sub(head + 1, #new - tail) })
  -- Neovim 0.11 deletes the marks a to z even from a line that stays.
  for _, mark in ipairs(marks) do
    local name = mark.mark:match("%l")
    if name and mark.pos[2] == row + 1 and api.nvim_buf_get_mark(buf, name)[1] == 0 then
      api.nvim_buf_set_mark(buf, name, row + 1, math.min(mark.pos[3] - 1, #new), {})
    end
  end
end

--- Which old line becomes which new one, as `{ old index, new index }`, in order.
local function pair_lines(old, new)
  if #old == 0 or #new == 0 then
    return {}
  elseif #old == 1 and #new == 1 then
    return { { 1, 1 } }
  end
  local diff = vim.text.diff or vim.diff
  local options = { result_type = "indices", linematch = 60 }
  local hunks = diff(table.concat(old, "\n") .. "\n", table.concat(new, "\n") .. "\n", options)
  local found, i, j = {}, 1, 1
  local function pair_up_to(last)
    while i <= last and j <= #new do
      table.insert(found, { i, j })
      i, j = i + 1, j + 1
    end
  end
  for _, hunk in ipairs(hunks) do
    local start, count, new_count = hunk[1], hunk[2], hunk[4]
    -- A hunk with no old lines is numbered by the line before it.
    local before, shared = count == 0 and start or start - 1, math.min(count, new_count)
    pair_up_to(before + shared)
    i, j = i + count - shared, j + new_count - shared
  end
  pair_up_to(#old)
  return found
end

--- The rows from `first` up to `last` that hold a mark or a sign, as a set.
local function marked_rows(buf, first, last)
  local rows = {}
  for _, mark in ipairs(vim.list_extend(vim.fn.getmarklist(buf), vim.fn.getmarklist())) do
    if mark.pos[1] == buf then
      rows[mark.pos[2] - 1] = true
    end
  end
  for _, sign in ipairs(api.nvim_buf_get_extmarks(buf, -1, { first, 0 }, { last - 1, -1 }, { type = "sign" })) do
    rows[sign[2]] = true
  end
  return rows
end

--- Makes lines `first` up to `last`, counted from 0, into `new`.
---@param new string[]
function M.lines(buf, first, last, new)
  local old = text.lines(buf, first, last)
  local kept = pair_lines(old, new)
  if #kept > MOST_IN_PLACE then
    local is_marked = marked_rows(buf, first, last)
    kept = vim.tbl_filter(function(pair)
      return is_marked[first + pair[1] - 1]
    end, kept)
  end

  -- From the bottom up, so that the rows above stay where they are.
  local below = { #old + 1, #new + 1 }
  for k = #kept, 0, -1 do
    local i, j = unpack(kept[k] or { 0, 0 })
    local between = vim.list_slice(new, j + 1, below[2] - 1)
    if i + 1 < below[1] or #between > 0 then
      api.nvim_buf_set_lines(buf, first + i, first + below[1] - 1, true, between)
    end
    if old[i] ~= new[j] then
      rewrite_line(buf, first + i - 1, old[i], new[j])
    end
    below = { i, j }
  end
end

return M
