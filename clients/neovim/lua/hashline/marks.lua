--- Marks the lines that agents have changed. The server keeps the list; extmarks follow typing between fetches.
local documents = require("hashline.documents")

local api = vim.api

local M = {}

---@class hashline.Change An item of the reply to `hashline/changes`
---@field id integer
---@field path string
---@field uri string
---@field start integer
---@field end integer One less than `start` for a deletion
---@field old_text string
---@field new_text string
---@field kind? "create"|"delete"|"rename"|"mode"
---@field pieces? { old: string[][], new: string[][] } Of each line; every second one is a changed word
---@field from? string
---@field typed? boolean
---@field clash? boolean
---@field agent_text? string

local MARKS = api.nvim_create_namespace("hashline.marks")
local TINTS = api.nvim_create_namespace("hashline.tints")
local FLASH = api.nvim_create_namespace("hashline.flash")
local FLASH_MS = 700
local PAUSE_MS = 300
--- Above the 6 of version-control signs, since a pending change is the news on its line, and under diagnostics' 10.
local PRIORITY = 8
--- With more marks, a buffer's are fetched again on saving and reloading but not after typing.
local MOST_REFETCHED = 500
local MOST_CLASH_LINES = 10
local MOST_REPLY_LINES, REPLY_WIDTH = 6, 72

local has_signs, shows_old_text = true, false
---@type table<integer, integer> How many marks each buffer has, if any
local counts = {}
---@type table<integer, uv.uv_timer_t>
local timers = {}

--- The first and last line that have the change's mark. A deletion is marked on the line after it, if there is one.
---@param change hashline.Change
function M.lines_of(buf, change)
  local count = api.nvim_buf_line_count(buf)
  return math.min(change.start, count), math.min(math.max(change.start, change["end"]), count)
end

--- Whether the change is to lines of its file, and not to its name or mode.
function M.has_lines(change)
  return change.kind ~= "rename" and change.kind ~= "mode"
end

local function old_lines(change)
  return vim.tbl_map(function(pieces)
    local chunks = {}
    for i, piece in ipairs(pieces) do
      chunks[i] = { piece, i % 2 == 0 and { "HashlineOldText", "HashlineOldWord" } or "HashlineOldText" }
    end
    return chunks
  end, change.pieces and change.pieces.old or {})
end

--- This shows under any 'statuscolumn', and beside any other sign.
local function tint(buf, change)
  local first, last = M.lines_of(buf, change)
  if change["end"] < change.start then
    local line = math.max(1, math.min(change.start - 1, last))
    local look = { end_row = line, hl_group = "HashlineAboveDeletion", hl_eol = true, priority = PRIORITY }
    return api.nvim_buf_set_extmark(buf, TINTS, line - 1, 0, look)
  elseif not change.kind then
    api.nvim_buf_set_extmark(
      buf,
      TINTS,
      first - 1,
      0,
      { end_row = last, hl_group = "HashlineTint", hl_eol = true, priority = PRIORITY }
    )
  end
  for index, pieces in ipairs(shows_old_text and change.pieces and change.pieces.new or {}) do
    local column = 0
    for i, piece in ipairs(pieces) do
      if i % 2 == 0 then
        local look = { end_col = column + #piece, hl_group = "HashlineTintedWord", strict = false }
        api.nvim_buf_set_extmark(buf, TINTS, first + index - 2, column, look)
      end
      column = column + #piece
    end
  end
end

--- Virtual lines do not wrap by themselves.
local function reply_lines(reply)
  local lines, line = {}, "  «"
  for word in reply:gsub("%c", " "):gmatch("%S+") do
    if #line > 3 and api.nvim_strwidth(line .. word) >= REPLY_WIDTH then
      table.insert(lines, { { #lines + 1 == MOST_REPLY_LINES and line .. " …" or line, "HashlineReply" } })
      line = "   "
    end
    if #lines == MOST_REPLY_LINES then
      return lines
    end
    line = line .. " " .. word
  end
  return vim.list_extend(lines, { { { line, "HashlineReply" } } })
end

local function place_comment(buf, comment)
  local line = math.min(math.max(comment.start, comment["end"]), api.nvim_buf_line_count(buf))
  local text = " » " .. comment.text:gsub("%c", " ") .. (comment.state == "sent" and " (sent)" or "")
  api.nvim_buf_set_extmark(buf, TINTS, line - 1, 0, {
    virt_text = { { text, "HashlineComment" } },
    virt_lines = comment.reply and reply_lines(comment.reply),
  })
end

--- The agent's side shows under the person's.
local function place_clash(buf, change)
  local first, last = M.lines_of(buf, change)
  local lines = { { { "the agent's side (:Hashline clash):", "HashlineClash" } } }
  for line in vim.gsplit(change.agent_text:gsub("\r?\n$", ""), "\r?\n") do
    table.insert(lines, { { change.agent_text == "" and "(it deleted these lines)" or line, "HashlineNewText" } })
  end
  local sign = { end_row = last - 1, priority = PRIORITY, sign_text = "≠", sign_hl_group = "HashlineClash" }
  api.nvim_buf_set_extmark(buf, MARKS, first - 1, 0, sign)
  local is_above = change["end"] < change.start and first == change.start and first > 1
  local look = { virt_lines = vim.list_slice(lines, 1, MOST_CLASH_LINES), virt_lines_above = is_above }
  api.nvim_buf_set_extmark(buf, TINTS, last - 1, 0, look)
end

local function place(buf, change)
  local first, last = M.lines_of(buf, change)
  local is_deletion, is_above = change["end"] < change.start, first == change.start
  api.nvim_buf_set_extmark(buf, MARKS, first - 1, 0, {
    end_row = last - 1,
    end_col = 0,
    end_right_gravity = true,
    priority = PRIORITY,
    sign_text = has_signs and (not is_deletion and "▎" or is_above and "▔" or "▁") or nil,
    sign_hl_group = has_signs and (is_deletion and "HashlineDeleted" or "HashlineChanged") or nil,
    virt_lines = shows_old_text and change.old_text ~= "" and old_lines(change) or nil,
    virt_lines_above = is_above,
  })
end

--- Neovim keeps virtual lines above line 1 out of sight until the window is scrolled up.
local function reveal_top(buf, count)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_call(win, function()
      if vim.fn.line("w0") == 1 then
        vim.fn.winrestview({ topfill = count })
      end
    end)
  end
end

---@param changes hashline.Change[]
local function draw(buf, changes, comments)
  api.nvim_buf_clear_namespace(buf, MARKS, 0, -1)
  api.nvim_buf_clear_namespace(buf, TINTS, 0, -1)
  counts[buf] = #changes + #comments > 0 and #changes + #comments or nil
  for _, comment in ipairs(comments) do
    place_comment(buf, comment)
  end
  for _, change in ipairs(changes) do
    if change.clash then
      place_clash(buf, change)
    elseif M.has_lines(change) then
      place(buf, change)
      if has_signs then
        tint(buf, change)
      end
      if shows_old_text and change.start == 1 and change.old_text ~= "" then
        reveal_top(buf, #old_lines(change))
      end
    end
  end
end

local function fetch_soon(buf)
  if timers[buf] and not timers[buf]:is_closing() then
    timers[buf]:close()
  end
  timers[buf] = vim.defer_fn(function()
    timers[buf] = nil
    M.fetch(buf)
  end, PAUSE_MS)
end

--- Asks the server for the buffer's changes, and marks them.
function M.fetch(buf)
  local document = documents.of_buffer(buf)
  if not document then
    return
  end
  local tick = api.nvim_buf_get_changedtick(buf)
  local params = { path = document.uri, checkout = document.uri, marks = true }
  document.client:request("hashline/changes", params, function(_, result)
    if not result or documents.of_buffer(buf) ~= document or not api.nvim_buf_is_loaded(buf) then
      return
    elseif tick == api.nvim_buf_get_changedtick(buf) then
      draw(buf, result.changes, result.comments)
    else
      fetch_soon(buf)
    end
  end, buf)
end

function M.clear(buf)
  if api.nvim_buf_is_valid(buf) then
    draw(buf, {}, {})
  end
  counts[buf] = nil
end

function M.clear_all()
  vim.iter(vim.tbl_keys(counts)):each(M.clear)
end

--- Highlights lines for a moment.
---@param ranges integer[][] The first and last line of each
function M.flash(buf, ranges)
  local ids, count = {}, api.nvim_buf_line_count(buf)
  for _, range in ipairs(has_signs and ranges or {}) do
    if range[1] <= range[2] and range[2] <= count then
      local look = { end_row = range[2], hl_group = "HashlineFlash", hl_eol = true }
      table.insert(ids, api.nvim_buf_set_extmark(buf, FLASH, range[1] - 1, 0, look))
    end
  end
  vim.defer_fn(function()
    for _, id in ipairs(api.nvim_buf_is_valid(buf) and ids or {}) do
      api.nvim_buf_del_extmark(buf, FLASH, id)
    end
  end, FLASH_MS)
end

---@return boolean is_shown
function M.toggle_old_text()
  shows_old_text = not shows_old_text
  vim.iter(vim.tbl_keys(counts)):each(M.fetch)
  return shows_old_text
end

function M.setup(with_signs)
  has_signs = with_signs
  -- Extmarks drift when lines are replaced wholesale, as by a formatter or a reload.
  api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "BufReadPost", "BufWritePost" }, {
    group = api.nvim_create_augroup("hashline.marks", {}),
    callback = function(event)
      local count = counts[event.buf]
      if count and (count < MOST_REFETCHED or vim.startswith(event.event, "Buf")) then
        fetch_soon(event.buf)
      end
    end,
  })
end

return M
