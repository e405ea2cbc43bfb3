--- Takes the cursor to a line of a file.
local messages = require("hashline.messages")

local api = vim.api

local M = {}

local function is_for_files(win)
  local buf = api.nvim_win_get_buf(win)
  return vim.bo[buf].buftype == "" and api.nvim_win_get_config(win).relative == "" and not vim.wo[win].winfixbuf
end

--- Leaves a window such as a diff or the quickfix list for one that shows the buffer, or can.
local function enter_window_for(buf)
  local wins = { api.nvim_get_current_win(), vim.fn.bufwinid(buf), vim.fn.win_getid(vim.fn.winnr("#")) }
  local win = vim.iter(vim.list_extend(wins, api.nvim_tabpage_list_wins(0))):find(function(each)
    return each > 0 and (api.nvim_win_get_buf(each) == buf or is_for_files(each))
  end)
  api.nvim_set_current_win(win or api.nvim_open_win(buf, false, { split = "above", win = -1 }))
end

--- Goes to the line, or to the last one if the file is shorter.
---@return boolean is_there
function M.go(file, line)
  if vim.fn.filereadable(file) == 0 and vim.fn.bufloaded(file) == 0 then
    messages.warn("there is no file " .. file)
    return false
  end
  local buf = vim.fn.bufadd(file)
  enter_window_for(buf)
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  api.nvim_set_current_buf(buf)
  api.nvim_win_set_cursor(0, { math.max(1, math.min(line, api.nvim_buf_line_count(buf))), 0 })
  vim.cmd("normal! ^zv")
  return true
end

return M
