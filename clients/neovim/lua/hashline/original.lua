--- Shows a file side by side with another text of it.
local client = require("hashline.client")
local documents = require("hashline.documents")
local messages = require("hashline.messages")
local projects = require("hashline.projects")

local api = vim.api

local M = {}

function M.lines_of(text)
  return vim.split(text:gsub("\r?\n$", ""), "\r?\n")
end

local function fill(buf, text)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, 0, -1, true, M.lines_of(text))
  vim.bo[buf].modifiable = false
end

--- Opens a diff split that follows the list of changes.
---@param label string Goes into the name of its buffer
---@param method string Asked about the current file
---@param text_of fun(result: any): string? With nil, the split closes
function M.compare(label, method, text_of)
  local win, file_buf = api.nvim_get_current_win(), api.nvim_get_current_buf()
  if vim.bo[file_buf].buftype ~= "" or api.nvim_buf_get_name(file_buf) == "" then
    return messages.warn("this buffer has no file")
  end
  local params = projects.scoped({ path = vim.uri_from_bufnr(file_buf) })
  client.request_for_person(method, params, function(result)
    local text = api.nvim_win_is_valid(win) and documents.of_buffer(file_buf) and text_of(result)
    if not text then
      return
    end
    local buf = api.nvim_create_buf(false, true)
    fill(buf, text)
    vim.bo[buf].bufhidden, vim.bo[buf].filetype = "wipe", vim.bo[file_buf].filetype
    vim.b[buf].hashline_checkout = params.checkout
    local name = vim.fn.fnamemodify(api.nvim_buf_get_name(file_buf), ":.")
    pcall(api.nvim_buf_set_name, buf, ("hashline://%s/%s"):format(label, name))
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
        client.request(method, params, function(_, fresh)
          if fresh and api.nvim_buf_is_valid(buf) and api.nvim_buf_is_loaded(file_buf) then
            local fresh_text = text_of(fresh)
            if fresh_text then
              fill(buf, fresh_text)
            else
              api.nvim_buf_delete(buf, { force = true })
            end
          end
        end)
      end,
    })
  end)
end

--- Beside the file's text before the agent's changes.
function M.open()
  M.compare("before", "hashline/original", function(result)
    return result.text
  end)
end

return M
