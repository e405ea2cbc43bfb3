-- A stand-in for CodeCompanion.nvim 19: it loads the extension, and resolves and runs tools as the host does.
local registry = { groups = {} }
package.loaded["codecompanion.config"] = { interactions = { chat = { tools = registry } } }
require("codecompanion._extensions.hashline").setup(... or {})

local host = {}

--- What a chat gets for `@{hashline}`.
function host.mention()
  local group = registry.groups.hashline
  local tools = vim.tbl_map(function(name)
    return { schema = registry[name].callback().schema, asks = registry[name].opts.require_approval_before }
  end, group.tools)
  return { prompt = group.system_prompt(group), tools = tools }
end

function host.run(chat_id, name, json_arguments)
  local tool = vim.deepcopy(registry[name].callback())
  local outcome
  local chat = { id = chat_id }
  local function finish(message)
    function chat.add_tool_output(_, _, for_model, for_person)
      outcome = { status = message.status, for_model = for_model, for_person = for_person }
    end
    tool.output[message.status](tool, { message.data }, { tools = { chat = chat } })
  end

  local options = { output_cb = finish, register_job = function() end }
  local returned = tool.cmds[1]({ chat = chat }, vim.json.decode(json_arguments), options)
  assert(returned == nil, "A tool must return a result or call back, never both")
  vim.wait(30000, function()
    return outcome ~= nil
  end, 2)
  return outcome
end

return host
