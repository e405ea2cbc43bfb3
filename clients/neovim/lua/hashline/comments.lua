--- Leaves, changes and withdraws notes for the agent.
local client = require("hashline.client")
local projects = require("hashline.projects")
local settle = require("hashline.settle")

local M = {}

--- Where there is a comment already, it is changed, and an empty text withdraws it.
---@param place { uri: string, lines?: integer[], id?: integer }
---@param text string Asked for if it is empty
function M.write(place, text)
  local checkout = projects.of()
  client.request_for_person(
    "hashline/changes",
    { path = place.uri, marks = true, checkout = checkout },
    function(result)
      local first, last = unpack(place.lines or { 1, 0 })
      local earlier = vim.iter(result.comments):find(function(comment)
        local is_there = comment.start <= math.max(first, last) and first <= comment["end"]
        return comment.id == place.id
          or not place.id and (place.lines and is_there or not place.lines and comment["end"] == 0)
      end)
      local function send(typed)
        if typed and earlier then
          settle.run("comment", { id = earlier.id, text = typed, checkout = checkout })
        elseif typed and typed ~= "" then
          settle.run("comment", { path = place.uri, lines = place.lines, text = typed, checkout = checkout })
        end
      end
      if text ~= "" then
        return send(text)
      end
      vim.ui.input({ prompt = "Comment for the agent: ", default = earlier and earlier.text }, send)
    end
  )
end

return M
