--- Asks the person to approve edits, one at a time.
local diff_view = require("hashline.diff_view")
local messages = require("hashline.messages")

local api = vim.api

local M = {}

local TITLE = "Apply this edit?  :Hashline approve (ga)  :Hashline reject (q) [reason (r)]"

---@class hashline.Question
---@field diff string
---@field find fun(path: string): string
---@field handler thread The request's handler, which waits for the answer
---@field buf? integer The view, once it is shown

---@type hashline.Question[] The first is on screen
local questions = {}

local show_first

local function settle(question, approved, reason)
  if questions[1] ~= question then
    return
  end
  table.remove(questions, 1)
  pcall(diff_view.close, question.buf)
  coroutine.resume(question.handler, { approved = approved, reason = reason })
  vim.schedule(show_first)
end

function show_first()
  local question = questions[1]
  if not question or question.buf then
    return
  end
  -- The view never takes the focus, so that keys meant for something else cannot answer.
  local view = { diff = question.diff, title = TITLE, focus = false, side = "-", find = question.find }
  local is_shown, buf = pcall(diff_view.open, view)
  if not is_shown then
    -- No window can open while the command-line window is open, for one.
    return vim.defer_fn(show_first, 200)
  end
  question.buf = buf
  vim.keymap.set("n", "ga", "<Cmd>Hashline approve<CR>", { buffer = buf, desc = "Approve the edit" })
  vim.keymap.set("n", "r", ":<C-U>Hashline reject ", { buffer = buf, desc = "Reject the edit, with a reason" })
  api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      settle(question, false)
    end),
  })
end

--- Answers `hashline/confirm`. Neovim runs each request's handler in a coroutine, so this one can wait.
---@param find fun(path: string): string The file that a path in the diff stands for
function M.ask(diff, find)
  table.insert(questions, { diff = diff, find = find, handler = coroutine.running() })
  vim.schedule(show_first)
  return coroutine.yield()
end

---@param reason? string For the agent
function M.answer(approved, reason)
  local question = questions[1]
  if not question or not question.buf then
    return messages.warn("no edit is waiting for approval")
  end
  if approved and vim.fn.bufwinid(question.buf) == -1 then
    vim.fn.win_gotoid(vim.fn.win_findbuf(question.buf)[1] or 0)
    return messages.info("this is the edit that is waiting; approve again to apply it")
  end
  settle(question, approved, reason)
end

--- Handles `$/cancelRequest`. Neovim does not tell a handler its request's id, so with several questions the
--- cancelled one cannot be told. They all stay; the server ignores the answer to that one.
function M.cancel()
  if #questions == 1 then
    settle(questions[1], false)
    messages.info("the agent withdrew its edit")
  end
end

function M.reject_all()
  while questions[1] do
    settle(questions[1], false)
  end
end

return M
