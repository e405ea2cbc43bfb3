--- Says what the person is looking at.
local documents = require("hashline.documents")

local api = vim.api

local M = {}

--- The person may be talking to the agent in a :terminal or a chat window, having come from the file.
local function file_window()
  local windows = { api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  vim.list_extend(windows, api.nvim_tabpage_list_wins(0))
  vim.list_extend(windows, api.nvim_list_wins())
  return vim.iter(windows):find(function(window)
    return window ~= 0 and documents.of_buffer(api.nvim_win_get_buf(window)) ~= nil
  end)
end

--- Answers `hashline/selection`.
function M.describe()
  documents.flush_all()
  local window = file_window()
  if not window then
    return vim.empty_dict()
  end
  local buf, cursor = api.nvim_win_get_buf(window), api.nvim_win_get_cursor(window)[1]
  local place = { uri = documents.of_buffer(buf).uri, cursor = cursor }
  if window == api.nvim_get_current_win() and vim.fn.mode():find("^[vVsS\22\19]") then
    place.first, place.last = math.min(vim.fn.line("v"), cursor), math.max(vim.fn.line("v"), cursor)
    return place
  end
  -- Going to the agent's window ends a selection. Once the cursor has left it or the text has changed, it is over.
  local first, last = api.nvim_buf_get_mark(buf, "<")[1], api.nvim_buf_get_mark(buf, ">")[1]
  local is_intact = vim.b[buf].hashline_selected_at == vim.b[buf].changedtick
  if is_intact and first <= cursor and cursor <= last then
    place.first, place.last, place.isPast = first, last, true
  end
  return place
end

return M
