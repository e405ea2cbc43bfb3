--- The public interface. See `:help hashline`.
local anchors = require("hashline.anchors")
local checkout = require("hashline.checkout")
local client = require("hashline.client")
local commands = require("hashline.commands")
local highlights = require("hashline.highlights")
local marks = require("hashline.marks")
local news = require("hashline.news")
local projects = require("hashline.projects")

local M = {}

---@class hashline.Options
---@field cmd? string[] The command that starts the server
---@field settings? table The server's settings
---@field anchors? boolean Whether anchors show at first
---@field marks? boolean Whether agents' changes get signs, a tint and a flash

local OPTION_TYPES = { cmd = "table", settings = "table", anchors = "boolean", marks = "boolean" }

---@param options? hashline.Options
function M.setup(options)
  assert(vim.fn.has("nvim-0.11") == 1, "hashline needs Neovim 0.11 or later")
  vim.validate("options", options, "table", true)
  options = options or {}
  for name, value in pairs(options) do
    if not OPTION_TYPES[name] then
      error(("hashline: unknown option %s. The options are cmd, settings, anchors and marks."):format(name), 2)
    end
    vim.validate(name, value, OPTION_TYPES[name])
  end

  commands.define()
  highlights.setup()
  anchors.setup(options.anchors ~= false)
  marks.setup(options.marks ~= false)
  client.setup(options.cmd or checkout.command(), options.settings or {})
end

--- How many changes by agents wait to be kept or reverted in the current buffer's checkout.
---@return integer
function M.count()
  return projects.count()
end

--- The count in words for a status line, or nothing.
---@return string
function M.status()
  local count = projects.count()
  return count == 0 and "" or count .. " to review"
end

--- What the agents are doing, such as "Codex: waiting for approval", or nothing.
---@return string
function M.agent_status()
  return news.agent_status
end

M.request = client.request

for _, name in ipairs({ "read", "edit", "grep", "write", "undo", "inspect" }) do
  ---@param params table
  ---@param callback hashline.Callback
  M[name] = function(params, callback)
    return client.request("hashline/" .. name, params, callback)
  end
end

return M
