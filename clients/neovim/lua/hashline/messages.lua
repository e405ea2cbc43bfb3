--- Messages for the person.
local M = {}

local levels = vim.log.levels

local READING_MS = 5000

local last = ""
local WATCHER = vim.api.nvim_create_namespace("hashline.messages")
local shows_warning = false

--- Lets routine messages through again.
function M.note_warning_read()
  shows_warning = false
  vim.on_key(nil, WATCHER)
end

--- A warning stands until the person opens the command line, or presses a key after having had time to read it.
local function hold_warning()
  local shown_at = vim.uv.now()
  shows_warning = true
  vim.on_key(function(key, typed)
    if key == ":" or typed ~= "" and vim.uv.now() - shown_at > READING_MS then
      M.note_warning_read()
    end
  end, WATCHER)
end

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
  if not shows_warning then
    say(message, levels.INFO)
  end
end

function M.warn(message)
  say(message, levels.WARN)
  hold_warning()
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
