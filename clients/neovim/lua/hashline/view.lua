--- The one view of all changes, and its keys.
local client = require("hashline.client")
local documents = require("hashline.documents")
local messages = require("hashline.messages")
local original = require("hashline.original")
local places = require("hashline.places")
local projects = require("hashline.projects")
local settle = require("hashline.settle")
local view_buffer = require("hashline.view_buffer")

local api = vim.api

local M = {}

local buf
---@type { turn?: integer|"last", range?: string, conversation?: string, by?: string, checkout?: string }
local wanted = {}

local function is_open()
  return buf ~= nil and api.nvim_buf_is_loaded(buf)
end

function M.is_current()
  return buf == api.nvim_get_current_buf()
end

local function refresh()
  if is_open() and client.get() then
    local asked = wanted
    client.request("hashline/view", asked, function(_, view)
      if view and is_open() and asked == wanted then
        view_buffer.fill(buf, view)
      end
    end)
  end
end

---@return hashline.Row?, table? target
local function row_at(index)
  local view = view_buffer.shown[buf]
  local row = view.rows[index]
  return row, row and view.targets[row.target + 1]
end

--- Confines a choice to what is shown, in the worktree of the row. A restore then goes to that worktree too.
local function confined(choice, index)
  local _, target = row_at(index)
  local checkout = target and target.checkout or wanted.checkout
  vim.b[buf].hashline_checkout = checkout
  local shown = { turn = wanted.turn, range = wanted.range, conversation = wanted.conversation, checkout = checkout }
  return vim.tbl_extend("force", shown, choice)
end

--- A selection stands for its changed lines, or for its headings if it has none. The cursor stands for its hunk.
---@param range { line1: integer, line2: integer, range: integer, bang?: boolean }
function M.settle(verb, range)
  if verb == "reapply" then
    local _, target = row_at(range.line1)
    return target and target.picks[1] and settle.run(verb, { ids = { tonumber(target.picks[1]:match("^%d+")) } })
  end
  local picks, of_headings, is_many = {}, {}, false
  for index = range.line1, range.line2 do
    local row, target = row_at(index)
    if row and range.range > 0 and row.pick then
      table.insert(picks, row.pick)
    elseif row and (range.range == 0 or row.kind == "turn" or row.kind == "file" or row.kind == "hunk") then
      is_many = is_many or row.kind == "turn" or row.kind == "file"
      vim.list_extend(of_headings, target.picks)
    end
  end
  if #picks + #of_headings == 0 then
    return messages.warn("there is no change here to " .. verb)
  end
  local choice = confined({ picks = #picks > 0 and picks or of_headings }, range.line1)
  settle.send(verb, choice, { is_forced = range.bang, is_many = is_many and #picks == 0 })
end

--- What `:Hashline keep file` and `all` mean here.
function M.choice_of(scope)
  local _, target = row_at(vim.fn.line("."))
  if scope == "all" or target and target.uri then
    return confined({ path = scope == "file" and target.uri or nil }, vim.fn.line("."))
  end
end

--- What a comment on these rows would be on.
---@return hashline.Place?
function M.place_of(range)
  local row, target = row_at(range.line1)
  local last, last_target = row_at(range.line2)
  if not row or not target.uri or target.uri ~= last_target.uri then
    return messages.warn("a comment is on lines of one file")
  end
  local lines = (row.kind == "file" or row.kind == "hunk") and range.range == 0 and (target.lines or false)
  if row.kind ~= "file" and row.kind ~= "hunk" or range.range > 0 then
    lines = row.line and { row.line, math.max(row.line, last.line or 0) }
  end
  return { uri = target.uri, lines = lines or nil, id = row.comment }
end

local function visit()
  local row, target = row_at(vim.fn.line("."))
  return row and target.uri and places.go(documents.namer()(target.uri), row.line or 1)
end

local function step(direction)
  local index = vim.fn.line(".") + direction
  while
    row_at(index) and (row_at(index).kind ~= "hunk" or not vim.list_contains({ -1, index }, vim.fn.foldclosed(index)))
  do
    index = index + direction
  end
  if row_at(index) then
    api.nvim_win_set_cursor(0, { index, 0 })
  end
end

local function command(line)
  return (":Hashline%s<CR>"):format(line)
end

local function sort_by(what)
  return function()
    local by = wanted.by ~= what and what or nil
    M.open({ by = by, range = wanted.range, conversation = wanted.conversation, checkout = wanted.checkout })
  end
end

local KEYS = {
  { "a", command(" keep"), "keep the hunk, selection, file or turn", { "n", "x" } },
  { "r", command(" revert"), "revert it", { "n", "x" } },
  { "R", command("! revert"), "revert it, even with your typing in it", { "n", "x" } },
  { "p", command(" reapply"), "take the agent's side of a clash" },
  { "S", command(" stage"), "stage and keep it, without your own lines", { "n", "x" } },
  { "A", command(" keep all"), "keep all" },
  { "u", command(" restore"), "take back the last keep, revert or stage" },
  { "c", command(" comment"), "comment, change a comment, or reply", { "n", "x" } },
  { "x", command(" resolve"), "resolve the comment" },
  { "gs", command(" send"), "send the comments to the agent" },
  { "<CR>", visit, "go to the line" },
  {
    "d",
    function()
      return visit() and original.open()
    end,
    "show the file side by side",
  },
  {
    "]]",
    function()
      step(1)
    end,
    "next hunk",
  },
  {
    "[[",
    function()
      step(-1)
    end,
    "previous hunk",
  },
  { "<Tab>", "za", "fold" },
  { "s", sort_by("turn"), "sort by turn, or by file again" },
  { "C", sort_by("conversation"), "sort by conversation" },
  { "W", sort_by("worktree"), "show every worktree" },
  { "T", command(" turns"), "pick a turn" },
  { "q", "<Cmd>bwipeout<CR>", "close" },
}

local function show_keys()
  vim.lsp.util.open_floating_preview(
    vim.tbl_map(function(key)
      return ("%-6s %s"):format(key[1], key[3])
    end, KEYS),
    "",
    { border = "single" }
  )
end

local function create()
  buf = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buf, "hashline://view")
  vim.bo[buf].bufhidden, vim.bo[buf].undolevels = "wipe", -1
  for _, key in ipairs(KEYS) do
    vim.keymap.set(key[4] or "n", key[1], key[2], { buffer = buf, nowait = true, silent = true, desc = key[3] })
  end
  vim.keymap.set("n", "g?", show_keys, { buffer = buf, desc = "show the keys" })
  local group = api.nvim_create_augroup("hashline.view", {})
  api.nvim_create_autocmd("User", { group = group, pattern = "HashlineChanges", callback = refresh })
  api.nvim_create_autocmd("User", {
    group = group,
    pattern = "HashlineReviewed",
    callback = function()
      if wanted.range or wanted.by == "worktree" then
        refresh()
      end
    end,
  })
  api.nvim_create_autocmd("BufEnter", { group = group, buffer = buf, callback = refresh })
  api.nvim_create_autocmd("BufWipeout", {
    group = group,
    buffer = buf,
    callback = function(event)
      view_buffer.shown[event.buf] = nil
    end,
  })
end

---@param params { turn?: integer|"last", range?: string, conversation?: string, by?: string, checkout?: string }
function M.open(params)
  params = projects.scoped(params)
  client.request_for_person("hashline/view", params, function(view)
    if #view.rows == 0 and not is_open() then
      return messages.info(params.turn and "nothing of that turn is left" or view.title)
    elseif not is_open() then
      create()
    end
    wanted, view_buffer.shown[buf] = params, nil
    vim.b[buf].hashline_checkout = params.checkout
    local win = vim.fn.bufwinid(buf)
    if win == -1 then
      local side = vim.o.columns >= 160 and "right" or "below"
      local height = side == "below" and math.floor(vim.o.lines * 2 / 3) or nil
      win = api.nvim_open_win(buf, false, { split = side, win = -1, height = height, style = "minimal" })
    end
    local options = vim.wo[win][0]
    options.foldexpr, options.foldtext = "v:lua.require'hashline.view_buffer'.fold_level()", ""
    options.foldmethod, options.foldlevel, options.foldenable = "expr", 9, true
    view_buffer.fill(buf, view)
    vim.bo[buf].filetype = "hashline"
    api.nvim_set_current_win(win)
  end)
end

return M
