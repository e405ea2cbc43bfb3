--- Messages for the person.
local M = {}

local levels = vim.log.levels

local last = ""

--- Cut to one line: a longer message waits for Enter, and until then Neovim answers no agent.
local function say(message, level)
  local line = "hashline: " .. message
  last = line
  if #vim.api.nvim_list_uis() > 0 and (line:find("\n") or vim.fn.strdisplaywidth(line) > vim.v.echospace) then
    local hint = level == levels.WARN and "… (:Hashline message)" or "…"
    local room = math.max(vim.v.echospace - vim.fn.strdisplaywidth(hint), 1)
    line = vim.fn.printf("%." .. room .. "S", (line:gsub("%c", " "))) .. hint
  end
  -- Two messages with no redraw between them also wait for Enter.
  vim.cmd.redraw()
  vim.notify(line, level)
end

function M.info(message)
  say(message, levels.INFO)
end

function M.warn(message)
  say(message, levels.WARN)
end

--- The whole of the last message.
function M.show_last()
  vim.api.nvim_echo({ { last } }, false, {})
end

--- Handles `window/showMessage`.
---@param params lsp.ShowMessageParams
function M.from_server(params)
  local show = params.type <= vim.lsp.protocol.MessageType.Warning and M.warn or M.info
  show((params.message:gsub("^hashline: ", "")))
end

return M
