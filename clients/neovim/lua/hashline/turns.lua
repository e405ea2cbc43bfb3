--- Picks a turn by its prompt, and then what to do with it.
local client = require("hashline.client")
local messages = require("hashline.messages")
local projects = require("hashline.projects")
local settle = require("hashline.settle")
local view = require("hashline.view")

local M = {}

local ACTIONS = { "See what it changed", "Revert it", "Go back to before it", "Stage it" }

local function describe(turn)
  return ("%s (%s%s; %d to review)"):format(
    turn.label,
    turn.files[1]:gsub("%c", " "),
    #turn.files > 1 and ", …" or "",
    turn.pending
  )
end

function M.pick(is_forced)
  local checkout = projects.of()
  client.request_for_person("hashline/turns", { limit = 100, checkout = checkout }, function(result)
    if #result.turns == 0 then
      return messages.info("no agent has changed anything here")
    end
    vim.ui.select(result.turns, { prompt = "Turn", format_item = describe }, function(turn)
      if not turn then
        return
      end
      vim.ui.select(ACTIONS, { prompt = turn.label }, function(_, index)
        if index == 1 then
          view.open({ turn = turn.id, checkout = checkout })
        elseif index == 4 then
          settle.run("stage", { turn = turn.id, checkout = checkout })
        elseif index then
          settle.send(
            "revert",
            { [index == 2 and "turn" or "since"] = turn.id, checkout = checkout },
            { is_many = true, is_forced = is_forced }
          )
        end
      end)
    end)
  end)
end

return M
