--- Draws the server's rows of changes in a buffer. Only the rows on the screen are coloured.
local api = vim.api

local M = {}

---@class hashline.Row
---@field kind string
---@field pieces string[] Every second one is a changed word
---@field target integer Counted from 0
---@field line? integer
---@field pick? string
---@field comment? integer
---@field folded? boolean

---@class hashline.View The reply to `hashline/view`
---@field title string
---@field rows hashline.Row[]
---@field targets { picks: string[], uri?: string, lines?: integer[], checkout?: string, group?: string }[]

local NAMESPACE = api.nvim_create_namespace("hashline.view")
local LOOKS = {
  turn = { "HashlineTurn" },
  file = { "HashlineFile" },
  hunk = { "HashlineHunk" },
  note = { "HashlineHunk" },
  comment = { "HashlineComment" },
  old = { "HashlineOldText", "HashlineOldWord" },
  new = { "HashlineNewText", "HashlineNewWord" },
}
local DEPTHS = { turn = 1, file = 2, hunk = 3 }

---@type table<integer, hashline.View>
M.shown = {}

api.nvim_set_decoration_provider(NAMESPACE, {
  on_win = function(_, _, buf)
    return M.shown[buf] ~= nil
  end,
  on_line = function(_, _, buf, index)
    local row = M.shown[buf].rows[index + 1]
    local look = row and LOOKS[row.kind]
    if not look then
      return
    end
    api.nvim_buf_set_extmark(
      buf,
      NAMESPACE,
      index,
      0,
      { end_row = index + 1, hl_group = look[1], hl_eol = true, ephemeral = true, priority = 100 }
    )
    local column = 0
    for i, piece in ipairs(row.pieces) do
      if i % 2 == 0 then
        api.nvim_buf_set_extmark(
          buf,
          NAMESPACE,
          index,
          column,
          { end_col = column + #piece, hl_group = look[2], ephemeral = true, priority = 101 }
        )
      end
      column = column + #piece
    end
  end,
})

--- For 'foldexpr'.
function M.fold_level()
  local rows = (M.shown[api.nvim_get_current_buf()] or { rows = {} }).rows
  local depth = rows[vim.v.lnum] and DEPTHS[rows[vim.v.lnum].kind]
  return depth and ">" .. depth - DEPTHS[rows[1].kind] + 1 or "="
end

local function key_of(view, row)
  local pick = view.targets[row.target + 1].picks[1]
  return (pick and pick:match("^%d+") or table.concat(row.pieces)) .. row.kind
end

--- The row on which a cursor belongs: on its own change, or else on the next one that is left.
local function row_after(before, now, cursor)
  local headings = {}
  for index, row in ipairs(now.rows) do
    if DEPTHS[row.kind] then
      headings[key_of(now, row)] = headings[key_of(now, row)] or index
    end
  end
  local first = math.min(cursor, #before.rows)
  while first > 1 and not DEPTHS[before.rows[first].kind] do
    first = first - 1
  end
  for index = math.max(first, 1), #before.rows do
    local row = before.rows[index]
    local found = (index == first or row.kind == "hunk") and headings[key_of(before, row)]
    if found then
      return index == first and found + cursor - first or found
    end
  end
  return cursor
end

--- Calls `use` with each heading that starts folded, and a name for it that lasts while its changes come and go.
local function each_fold(view, use)
  for index, row in ipairs(view.rows) do
    if row.folded then
      use(index, view.targets[row.target + 1].group or view.targets[row.target + 1].uri)
    end
  end
end

---@param view hashline.View
function M.fill(buf, view)
  local before, cursors = M.shown[buf], {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    cursors[win] = before and row_after(before, view, vim.fn.line(".", win)) or 1
    vim.wo[win][0].winbar = "%<" .. view.title:gsub("%%", "%%%%") .. "%=g? for keys"
  end
  if before and vim.deep_equal(before, view) then
    return
  end
  local opened = {}
  for win in pairs(before and cursors or {}) do
    api.nvim_win_call(win, function()
      each_fold(before, function(index, name)
        opened[name] = opened[name] or vim.fn.foldclosed(index) == -1
      end)
    end)
  end
  M.shown[buf] = view
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(
    buf,
    0,
    -1,
    true,
    vim.tbl_map(function(row)
      return table.concat(row.pieces)
    end, view.rows)
  )
  vim.bo[buf].modifiable = false
  for win, row in pairs(cursors) do
    api.nvim_win_set_cursor(win, { math.max(1, math.min(row, #view.rows)), 0 })
    api.nvim_win_call(win, function()
      each_fold(view, function(index, name)
        if not opened[name] and vim.fn.foldclosed(index) == -1 then
          vim.cmd(("silent! %dfoldclose"):format(index))
        end
      end)
    end)
  end
end

return M
