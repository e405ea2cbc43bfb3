--- Shows both sides of lines that the person and an agent have both changed.
local client = require("hashline.client")
local documents = require("hashline.documents")
local messages = require("hashline.messages")
local original = require("hashline.original")
local places = require("hashline.places")
local projects = require("hashline.projects")

local M = {}

local function clashes_among(changes)
  return vim.tbl_filter(function(change)
    return change.clash
  end, changes)
end

--- The buffer's text with the agent's side of each clash.
local function agents_text(buf, changes)
  local lines, result, next_line = vim.api.nvim_buf_get_lines(buf, 0, -1, true), {}, 1
  for _, clash in ipairs(clashes_among(changes)) do
    vim.list_extend(result, lines, next_line, clash.start - 1)
    vim.list_extend(result, clash.agent_text == "" and {} or original.lines_of(clash.agent_text))
    next_line = clash["end"] + 1
  end
  return table.concat(vim.list_extend(result, lines, next_line), "\n") .. "\n"
end

--- Goes to a clash, in this file if it has one, and opens the agent's side in a diff split.
function M.show()
  local buf = vim.api.nvim_get_current_buf()
  client.request_for_person("hashline/changes", projects.scoped({}), function(result)
    local clashes, buffer_of = clashes_among(result.changes), documents.finder()
    local clash = vim.iter(clashes):find(function(each)
      return buffer_of(each.uri) == buf
    end) or clashes[1]
    if not clash then
      return messages.info("there is no clash")
    elseif places.go(documents.namer()(clash.uri), clash.start) then
      local file_buf = vim.api.nvim_get_current_buf()
      original.compare("agent", "hashline/changes", function(fresh)
        return #clashes_among(fresh.changes) > 0 and agents_text(file_buf, fresh.changes) or nil
      end)
      messages.info(":Hashline reapply takes the agent's side, and :Hashline keep yours")
    end
  end)
end

return M
