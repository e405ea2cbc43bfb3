--- The :Hashline command.
local anchors = require("hashline.anchors")
local approval = require("hashline.approval")
local blame = require("hashline.blame")
local clashes = require("hashline.clashes")
local client = require("hashline.client")
local comments = require("hashline.comments")
local documents = require("hashline.documents")
local drafts = require("hashline.drafts")
local marks = require("hashline.marks")
local messages = require("hashline.messages")
local original = require("hashline.original")
local places = require("hashline.places")
local review = require("hashline.review")
local roots = require("hashline.roots")
local settle = require("hashline.settle")
local text = require("hashline.text")
local turns = require("hashline.turns")
local view = require("hashline.view")

local api = vim.api

local M = {}

local function toggle()
  messages.info(anchors.toggle() and "anchors are on" or "anchors are off")
end

local function yank(register, range)
  local buf = api.nvim_get_current_buf()
  local first, last = text.anchor(buf, range.line1), text.anchor(buf, range.line2)
  if not documents.of_buffer(buf) or not first or not last then
    return messages.warn("there are no anchors here")
  elseif not register:find('^[%w"+*]?$') then
    return messages.warn(register .. " is not a register")
  end
  local selection = table.concat({ roots.shorten(client.get(), api.nvim_buf_get_name(buf)), first, last }, " ")
  vim.fn.setreg(register == "" and vim.v.register or register, selection, "v")
  messages.info("yanked " .. selection)
end

--- Takes an anchor, a row, or what `yank` gives.
local function jump(argument)
  local path, number, hash = (" " .. argument):match("^(.-)%s+([1-9]%d*):(%x%x%x)%f[%W]")
  if not path then
    return messages.warn("give an anchor, as in :Hashline jump 12:a3f")
  end
  if path == "" then
    vim.cmd("normal! m'")
  elseif not places.go(roots.resolve_here(client.get(), vim.trim(path)), tonumber(number)) then
    return
  end

  local line, count = tonumber(number), api.nvim_buf_line_count(0)
  if line > count then
    return messages.warn(("there is no line %s; the last is %d"):format(number, count))
  end
  api.nvim_win_set_cursor(0, { line, 0 })
  vim.cmd("normal! ^zv")
  local wanted, actual = number .. ":" .. hash:lower(), text.anchor(api.nvim_get_current_buf(), line)
  if actual ~= wanted then
    messages.warn(("%s is stale; the line is now %s"):format(wanted, actual or "without an anchor"))
  end
end

local function to_quickfix_item(match)
  return {
    filename = roots.resolve(client.get(), match.file),
    lnum = match.line_number,
    text = ("%d:%s|"):format(match.line_number, match.line_hash) .. match.line:gsub("%z", " "),
  }
end

local function grep(pattern)
  if pattern == "" then
    return messages.warn("give a pattern, as in :Hashline grep TODO")
  end
  client.request_for_person("hashline/grep", { pattern = pattern }, function(result)
    local items = vim.tbl_map(to_quickfix_item, result.matches)
    vim.fn.setqflist({}, " ", { title = ":Hashline grep " .. pattern, items = items })
    vim.cmd("botright cwindow")
    local found = #items == 1 and "1 match" or #items .. " matches"
    messages.info(result.truncated and ("the first %s; there are more"):format(found) or found)
  end)
end

local ARGUMENTS = {
  keep = { "all", "file" },
  revert = { "all", "file" },
  stage = { "all", "file", "kept" },
  blame = { "file" },
  view = { "conversation", "turn", "worktree" },
}

local SUBCOMMANDS = {
  toggle = toggle,
  yank = yank,
  jump = jump,
  grep = grep,
  diff = function()
    client.request_for_person("workspace/executeCommand", { command = "hashline.showLastDiff" })
  end,
  review = review.list,
  view = function(what)
    local by = vim.list_contains(ARGUMENTS.view, what) and what or nil
    local turn, conversation = what == "last" and what or tonumber(what), what:match("^conversation%s+(%S+)")
    local range = not (by or turn or conversation) and what ~= "" and what or nil
    view.open({ by = by, turn = turn, conversation = conversation, range = range })
  end,
  stage = function(scope, range)
    if vim.trim(scope) == "kept" then
      return settle.run("stage", { kept = true })
    end
    review.settle("stage", vim.trim(scope), range)
  end,
  blame = blame.show,
  draft = drafts.commit_message,
  describe = drafts.description,
  turns = function(_, command)
    turns.pick(command.bang)
  end,
  split = original.open,
  comment = review.comment,
  resolve = review.resolve,
  send = comments.send,
  restore = function()
    settle.run("restore", {})
  end,
  message = messages.show_last,
  next = function()
    review.step(1)
  end,
  previous = function()
    review.step(-1)
  end,
  old = function()
    messages.info(marks.toggle_old_text() and "old text is shown" or "old text is hidden")
  end,
  keep = function(scope, range)
    review.settle("keep", vim.trim(scope), range)
  end,
  revert = function(scope, range)
    review.settle("revert", vim.trim(scope), range)
  end,
  reapply = function(_, range)
    review.settle("reapply", "", range)
  end,
  clash = clashes.show,
  approve = function()
    approval.answer(true)
  end,
  reject = function(reason)
    approval.answer(false, reason ~= "" and reason or nil)
  end,
}

local NAMES = vim.tbl_keys(SUBCOMMANDS)
table.sort(NAMES)

local function run(command)
  messages.note_warning_read()
  local name, argument = command.args:match("^(%S*)%s*(.*)$")
  local subcommand = SUBCOMMANDS[name == "" and "toggle" or name]
  if not subcommand then
    return messages.warn(("no command %s; try %s"):format(name, table.concat(NAMES, ", ")))
  end
  subcommand(argument, command)
end

local function complete(prefix, command_line)
  local subcommand = command_line:match("Hashline!?%s+(%S+)%s")
  return vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, subcommand and (ARGUMENTS[subcommand] or {}) or NAMES)
end

local MAPPED = vim.split(
  "view,turns,split,next,previous,old,keep,keep file,revert,revert file,restore,comment,clash,reapply,stage,blame,"
    .. "send,resolve",
  ","
)

function M.define()
  local options = { nargs = "*", range = true, bang = true, complete = complete, desc = "Line anchors for agents" }
  api.nvim_create_user_command("Hashline", run, options)
  for _, line in ipairs(MAPPED) do
    local plug = ("<Plug>(hashline-%s)"):format(line:gsub(" ", "-"))
    vim.keymap.set("n", plug, ("<Cmd>Hashline %s<CR>"):format(line))
    vim.keymap.set("x", plug, (":Hashline %s<CR>"):format(line), { silent = true })
  end
end

return M
