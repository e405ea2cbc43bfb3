--- A unified diff in a window at the bottom of the screen.
local messages = require("hashline.messages")
local places = require("hashline.places")

local api = vim.api

local M = {}

local ESCAPES = { a = "\a", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v" }

--- The path in a `---` or `+++` line, which is quoted as in C if it is not plain ASCII.
local function header_path(line)
  local name = line:sub(5):gsub("\t$", "")
  local quoted = name:match('^"(.*)"$')
  if quoted then
    name = quoted:gsub("\\(.)(%d?%d?)", function(first, digits)
      return first:find("%d") and string.char(tonumber(first .. digits, 8)) or (ESCAPES[first] or first) .. digits
    end)
  end
  return name:match("^[ab]/(.*)")
end

--- The file and line that a row of the diff stands for. A header stands for the first row under it.
---@param side "+"|"-" Whether the file has the new text or the old
---@return string? path, integer? line
local function place_of(lines, row, side)
  local path, line
  -- Rows left in the hunk: counting them is what tells a header from a removed line that starts with "--".
  local left = 0
  for i, each in ipairs(lines) do
    local sign = each:sub(1, 1)
    if left > 0 then
      if i >= row then
        break
      end
      left = left - (sign == " " and 2 or sign == "\\" and 0 or 1)
      line = line + ((sign == " " or sign == side) and 1 or 0)
    elseif sign == "\\" and i >= row then
      break
    elseif sign == "@" then
      local old, old_count, new, new_count = each:match("^@@ %-(%d+),?(%d*) %+(%d+),?(%d*)")
      line, left = tonumber(side == "+" and new or old), (tonumber(old_count) or 1) + (tonumber(new_count) or 1)
    elseif sign == side then
      path = header_path(each)
    end
  end
  return path, line
end

---@class hashline.DiffView
---@field diff string
---@field title string
---@field focus boolean
---@field side "+"|"-" Whether the files have the new text or the old
---@field find fun(path: string): string The file that a path in the diff stands for

---@param view hashline.DiffView
---@return integer buf Wiped when its window closes
function M.open(view)
  local lines = vim.split(view.diff:gsub("\n$", ""), "\r?\n")
  local buf = api.nvim_create_buf(false, true)
  api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modifiable = false

  local height = math.max(2, math.min(#lines + 1, math.floor(vim.o.lines / 2)))
  local win = api.nvim_open_win(buf, view.focus, { split = "below", win = -1, height = height, style = "minimal" })
  vim.wo[win][0].winbar = view.title:gsub("%c", " "):gsub("%%", "%%%%")
  vim.wo[win][0].foldenable = false
  vim.bo[buf].filetype = "diff"
  vim.keymap.set("n", "q", function()
    M.close(buf)
  end, { buffer = buf, nowait = true, desc = "Close the diff" })
  vim.keymap.set("n", "<CR>", function()
    local path, line = place_of(lines, vim.fn.line("."), view.side)
    if not path then
      return messages.warn("that file does not exist")
    end
    places.go(view.find(path), line)
  end, { buffer = buf, desc = "Go to this line" })
  return buf
end

function M.close(buf)
  if buf and api.nvim_buf_is_valid(buf) then
    api.nvim_buf_delete(buf, { force = true })
  end
end

local last_shown

--- Shows the diff of an edit that has been applied.
---@param find fun(path: string): string
function M.show_last(diff, find)
  M.close(last_shown)
  local title = "The agent's last edit (Enter jumps, q closes)"
  last_shown = M.open({ diff = diff, title = title, focus = true, side = "+", find = find })
end

return M
