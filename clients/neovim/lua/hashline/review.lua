--- Goes through agents' changes, and keeps or reverts them. Each command asks the server for the list first, so that
--- it never acts on lines that have moved.
local client = require("hashline.client")
local documents = require("hashline.documents")
local marks = require("hashline.marks")
local messages = require("hashline.messages")
local places = require("hashline.places")
local quickfix = require("hashline.quickfix")

local api = vim.api

local M = {}

local function counted(count)
  return count == 1 and "1 change" or count .. " changes"
end

--- Gives all changes, and those of the buffer. Does nothing if the person has moved on meanwhile.
---@param use fun(all: hashline.Change[], here: hashline.Change[], buf: integer)
local function with_changes(use)
  local buf = api.nvim_get_current_buf()
  local tick = api.nvim_buf_get_changedtick(buf)
  client.request_for_person("hashline/changes", {}, function(result)
    if not api.nvim_buf_is_loaded(buf) or tick ~= api.nvim_buf_get_changedtick(buf) then
      return messages.warn("the buffer changed first; try again")
    end
    local buffer_of = documents.finder()
    local here = vim.tbl_filter(function(change)
      return buffer_of(change.uri) == buf
    end, result.changes)
    use(result.changes, here, buf)
  end)
end

function M.list()
  client.request_for_person("hashline/changes", {}, function(result)
    if #result.changes == 0 then
      return messages.info("no changes to review")
    end
    quickfix.open(result.changes)
  end)
end

--- Goes to the next change in any file, and round to the first after the last.
---@param direction 1|-1
function M.step(direction)
  local line = vim.fn.line(".")
  with_changes(function(all, here, buf)
    all = vim.tbl_filter(function(change)
      return change.kind ~= "delete"
    end, all)
    if #all == 0 then
      return messages.info("no changes to go to")
    end
    local index_of = {}
    for index, change in ipairs(all) do
      index_of[change] = index
    end

    local index = direction == 1 and 1 or #all
    for change in direction == 1 and vim.iter(here) or vim.iter(here):rev() do
      if index_of[change] and (marks.lines_of(buf, change) - line) * direction > 0 then
        index = index_of[change]
        break
      elseif index_of[change] then
        index = (index_of[change] - 1 + direction) % #all + 1
      end
    end
    if places.go(documents.namer()(all[index].uri), all[index].start) then
      messages.info(("change %d of %d"):format(index, #all))
    end
  end)
end

local function on_lines(changes, buf, range)
  return vim.tbl_filter(function(change)
    local first, last = marks.lines_of(buf, change)
    return change.kind ~= "rename" and first <= range.line2 and range.line1 <= last
  end, changes)
end

local function send(verb, changes)
  if #changes == 0 then
    return messages.warn("there is no change here to " .. verb)
  end
  local ids = vim.tbl_map(function(change)
    return change.id
  end, changes)
  client.request_for_person("hashline/" .. verb, { ids = ids }, function()
    messages.info((verb == "keep" and "kept " or "reverted ") .. counted(#ids))
  end)
end

---@param verb "keep"|"revert"
---@param scope string "file", "all", or empty for the range
---@param range { line1: integer, line2: integer }
function M.settle(verb, scope, range)
  if scope ~= "" and scope ~= "file" and scope ~= "all" then
    return messages.warn(("%s takes a range, file or all"):format(verb))
  elseif scope ~= "all" and quickfix.is_current() then
    return send(verb, quickfix.listed(range, scope == "file"))
  end
  with_changes(function(all, here, buf)
    send(verb, scope == "all" and all or scope == "file" and here or on_lines(here, buf, range))
  end)
end

return M
