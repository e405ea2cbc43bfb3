--- Says which prompt wrote a line: in a float for the cursor or a range, or as a column for the file.
local client = require("hashline.client")
local documents = require("hashline.documents")
local messages = require("hashline.messages")

local api = vim.api

local M = {}

local COLUMN = api.nvim_create_namespace("hashline.blame")
local WIDTH = 29

---@param use fun(result: { lines: table[], explanation?: string })
local function ask(buf, params, use)
  local document, tick = documents.of_buffer(buf), api.nvim_buf_get_changedtick(buf)
  if not document then
    return messages.warn("this buffer has no file")
  end
  client.request_for_person("hashline/blame", vim.tbl_extend("force", params, { path = document.uri }), function(result)
    if buf ~= api.nvim_get_current_buf() or tick ~= api.nvim_buf_get_changedtick(buf) then
      return messages.warn("the buffer changed first; try again")
    elseif #result.lines == 0 then
      return messages.info("no agent wrote that")
    end
    use(result)
  end)
end

--- The column lasts until the text changes.
local function toggle_column(buf)
  if #api.nvim_buf_get_extmarks(buf, COLUMN, 0, -1, { limit = 1 }) > 0 then
    return api.nvim_buf_clear_namespace(buf, COLUMN, 0, -1)
  end
  ask(buf, {}, function(result)
    local labels = {}
    for _, run in ipairs(result.lines) do
      for line = run.start, run["end"] do
        labels[line] = run.label
      end
    end
    for line = 1, api.nvim_buf_line_count(buf) do
      local text = vim.fn.printf(("%%-%d.%dS"):format(WIDTH, WIDTH - 1), labels[line] or "")
      local mark = { virt_text = { { text, "HashlineAnchor" } }, virt_text_pos = "inline", right_gravity = false }
      api.nvim_buf_set_extmark(buf, COLUMN, line - 1, 0, mark)
    end
    api.nvim_buf_attach(buf, false, {
      on_lines = function()
        api.nvim_buf_clear_namespace(buf, COLUMN, 0, -1)
        return true
      end,
    })
  end)
end

function M.show(scope, range)
  local buf = api.nvim_get_current_buf()
  if scope == "file" then
    return toggle_column(buf)
  end
  ask(buf, { lines = { range.line1, range.line2 }, explain = true }, function(result)
    local options = { border = "single", max_width = 100, focus_id = "hashline.blame" }
    vim.lsp.util.open_floating_preview(vim.split(result.explanation, "\n"), "", options)
  end)
end

return M
