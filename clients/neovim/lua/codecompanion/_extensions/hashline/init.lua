--- Gives CodeCompanion.nvim the server's tools, as the group `@{hashline}`. See `:help hashline-codecompanion`.
local hashline = require("hashline")
local messages = require("hashline.messages")

local M = {}

local ANSWER_MS = 10000

---@class hashline.CodeCompanionOptions
---@field require_approval? boolean Whether CodeCompanion asks before a tool changes files
---@field format? string The format of rows and anchors, such as "numbered"

local function runner(name, format)
  return function(tools, arguments, options)
    -- Each chat has seen its own rows and has its own undo history.
    local call = { name = name, caller = "codecompanion-" .. tools.chat.id, format = format }
    call.arguments = next(arguments or {}) and arguments or vim.empty_dict()
    local cancel = hashline.request("hashline/callTool", call, function(failure, reply)
      local has_failed = failure or reply.is_error
      options.output_cb({
        status = has_failed and "error" or "success",
        data = failure and failure.message or reply.text,
      })
    end)
    -- CodeCompanion kills the job when the person stops the chat.
    if options.register_job then
      options.register_job({ kill = cancel })
    end
  end
end

--- The model gets the whole reply, and the person one line.
local function report(tool, outputs, context)
  local reply = tostring(outputs[#outputs])
  context.tools.chat:add_tool_output(tool, reply, ("`%s`: %s"):format(tool.name, reply:match("^[^\n]*")))
end

local function build(definition, format)
  local name = definition.name
  return {
    name = name,
    schema = {
      type = "function",
      ["function"] = { name = name, description = definition.description, parameters = definition.input_schema },
    },
    cmds = { runner(name, format) },
    output = {
      success = report,
      error = report,
      prompt = function(tool)
        return ("Run `%s`?\n%s"):format(name, vim.inspect(tool.args))
      end,
    },
  }
end

---@param described { instructions: string, tools: table[] } The reply to `hashline/tools`
---@param options hashline.CodeCompanionOptions
local function register(described, options)
  local registry = require("codecompanion.config").interactions.chat.tools
  local group = {
    description = "Read, search and edit files by line anchors",
    tools = {},
    system_prompt = function()
      return described.instructions
    end,
  }
  for _, definition in ipairs(described.tools) do
    table.insert(group.tools, definition.name)
    registry[definition.name] = {
      description = definition.description:match("^(.-)%.%s") or definition.description,
      opts = { require_approval_before = not definition.read_only and options.require_approval ~= false },
      callback = function()
        return build(definition, options.format)
      end,
    }
  end
  registry.groups.hashline = group
end

---@param options hashline.CodeCompanionOptions
function M.setup(options)
  local is_answered = false
  local function ask()
    hashline.request("hashline/tools", { format = options.format }, function(failure, described)
      is_answered = true
      if failure then
        return messages.warn("CodeCompanion gets no tools. " .. failure.message)
      end
      register(described, options)
    end)
  end
  -- Neovim's start is not held up, and the plugin's own setup() may be yet to come.
  if vim.v.vim_did_enter == 0 then
    return vim.schedule(ask)
  end
  -- Loaded on demand, CodeCompanion opens a chat next, which takes a copy of the tools.
  ask()
  vim.wait(ANSWER_MS, function()
    return is_answered
  end, 5)
end

return M
