--- Shows a file side by side with its text before the agent's changes.
local client = require("hashline.client")
local documents = require("hashline.documents")
local messages = require("hashline.messages")

local api = vim.api

local M = {}

local function fill(buf, text)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(text:gsub("\r?\n$", ""), "\r?\n"))
  vim.bo[buf].modifiable = false
end

function M.open()
  local win, document = api.nvim_get_current_win(), documents.of_buffer(api.nvim_get_current_buf())
  if not document then
    return messages.warn("this buffer has no file")
  end
  client.request_for_person("hashline/original", { path = document.uri }, function(result)
    if not api.nvim_win_is_valid(win) then
      return
    end
    local buf = api.nvim_create_buf(false, true)
    fill(buf, result.text)
    vim.bo[buf].bufhidden, vim.bo[buf].filetype = "wipe", vim.bo[document.buf].filetype
    pcall(
      api.nvim_buf_set_name,
      buf,
      "hashline://before/" .. vim.fn.fnamemodify(api.nvim_buf_get_name(document.buf), ":.")
    )
    for _, each in ipairs({ api.nvim_open_win(buf, false, { split = "left", win = win }), win }) do
      api.nvim_win_call(each, vim.cmd.diffthis)
    end
    vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buf, nowait = true, desc = "Close" })
    api.nvim_create_autocmd("User", {
      pattern = "HashlineChanges",
      callback = function()
        if not api.nvim_buf_is_valid(buf) then
          return true
        end
        client.request("hashline/original", { path = document.uri }, function(_, fresh)
          if fresh and api.nvim_buf_is_valid(buf) then
            fill(buf, fresh.text)
          end
        end)
      end,
    })
  end)
end

return M
