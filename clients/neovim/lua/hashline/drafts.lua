--- Drafts of a commit's message and a pull request's description, from the prompts.
local client = require("hashline.client")
local messages = require("hashline.messages")
local projects = require("hashline.projects")

local api = vim.api

local M = {}

--- Puts it above the cursor's line, in whichever buffer git or a plugin has opened for the message.
function M.commit_message()
  local buf, line = api.nvim_get_current_buf(), vim.fn.line(".")
  client.request_for_person("hashline/draft", projects.scoped({}), function(result)
    if result.message == "" then
      return messages.info("nothing staged is from a prompt")
    elseif not api.nvim_buf_is_loaded(buf) or not vim.bo[buf].modifiable then
      return messages.warn("run this in the buffer of the commit's message")
    end
    api.nvim_buf_set_lines(buf, line - 1, line - 1, false, vim.split(result.message, "\n"))
  end)
end

function M.description(range)
  if range == "" then
    return messages.warn("give a range, as in :Hashline describe main..")
  end
  client.request_for_person("hashline/changes", projects.scoped({ range = range, markdown = true }), function(result)
    local buf = api.nvim_create_buf(true, true)
    api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(result.markdown, "\n", { trimempty = true }))
    api.nvim_open_win(buf, true, { split = "below", win = -1 })
    vim.bo[buf].filetype = "markdown"
  end)
end

return M
