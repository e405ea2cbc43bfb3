--- Shows anchors in the 'statuscolumn'. Each is hashed as its line is drawn, so it cannot lag behind the text and
--- lines off screen cost nothing.
local documents = require("hashline.documents")
local text = require("hashline.text")

local api = vim.api

local M = {}

--- Without the space here, Neovim would sometimes drop the first one of the label's padding.
local ITEM = "%#HashlineAnchor# %{v:lua.require'hashline.anchors'.label()}"
--- Folds, signs and numbers, as in an empty 'statuscolumn'.
local PLAIN_COLUMN = "%C%s%{%&number || &relativenumber ? '%l' : ''%}"
--- Filetypes in which nobody works with an agent, and every column counts.
local COMMIT_MESSAGES = { gitcommit = true, gitrebase = true, hgcommit = true, jjdescription = true, svn = true }

local is_on = false
---@type table<integer, true>
local watched = {}

local function with_anchors(column)
  if vim.startswith(column, "%!") then
    return ('%%!(%s).."%s"'):format(column:sub(3), ITEM)
  end
  return (column == "" and PLAIN_COLUMN or column) .. ITEM
end

local function without_anchors(column)
  local expression = column:match('^%%!%((.*)%)%.%."' .. vim.pesc(ITEM) .. '"$')
  if expression then
    return "%!" .. expression
  end
  local rest = column:gsub(vim.pesc(ITEM) .. "$", "")
  return rest == PLAIN_COLUMN and "" or rest
end

local function redraw(buf)
  api.nvim__redraw({ buf = buf, valid = false, flush = false })
end

--- When lines come or go, Neovim slides those below without drawing their 'statuscolumn' again.
local function watch_line_count(buf)
  if watched[buf] then
    return
  end
  watched[buf] = true
  api.nvim_buf_attach(buf, false, {
    preview = true,
    on_lines = function(_, _, _, _, last, new_last)
      if is_on and last ~= new_last then
        redraw(buf)
      end
    end,
    on_reload = function()
      redraw(buf)
    end,
    on_detach = function()
      watched[buf] = nil
    end,
  })
end

--- Gives the column to each window that should have it, and takes it from the others.
function M.refresh()
  for _, win in ipairs(api.nvim_list_wins()) do
    local buf, column = api.nvim_win_get_buf(win), vim.wo[win].statuscolumn
    local wanted = without_anchors(column)
    if is_on and documents.of_buffer(buf) and not COMMIT_MESSAGES[vim.bo[buf].filetype] then
      wanted = with_anchors(wanted)
      watch_line_count(buf)
    end
    if wanted ~= column then
      vim.wo[win][0].statuscolumn = wanted
    end
  end
end

--- The column's text for the line being drawn. Neovim makes that line's window current.
function M.label()
  local buf = api.nvim_get_current_buf()
  local anchor = vim.v.virtnum == 0 and text.anchor(buf, vim.v.lnum) or ""
  local width = #tostring(api.nvim_buf_line_count(buf)) + #":abc"
  if vim.wo.number or vim.wo.relativenumber then
    anchor, width = anchor:sub(-3), 3
  end
  return (" "):rep(width - #anchor) .. anchor .. " "
end

function M.toggle()
  is_on = not is_on
  M.refresh()
  return is_on
end

function M.setup(shown_at_first)
  is_on = shown_at_first
  api.nvim_set_hl(0, "HashlineAnchor", { link = "LineNr", default = true })
  local group = api.nvim_create_augroup("hashline.anchors", {})
  api.nvim_create_autocmd({ "BufWinEnter", "WinEnter", "FileType", "LspAttach", "LspDetach" }, {
    group = group,
    callback = vim.schedule_wrap(M.refresh),
  })
  api.nvim_create_autocmd("OptionSet", {
    group = group,
    pattern = { "fileformat", "endofline" },
    callback = function()
      redraw(api.nvim_get_current_buf())
    end,
  })
end

return M
