--- Goes through agents' changes, and keeps or reverts them. Each command asks the server for the list first, so that
--- it never acts on lines that have moved.
local client = require("hashline.client")
local comments = require("hashline.comments")
local documents = require("hashline.documents")
local marks = require("hashline.marks")
local messages = require("hashline.messages")
local places = require("hashline.places")
local projects = require("hashline.projects")
local quickfix = require("hashline.quickfix")
local settle = require("hashline.settle")
local view = require("hashline.view")

local api = vim.api

local M = {}

--- Gives all changes, and those of the buffer. Does nothing if the person has moved on meanwhile.
---@param use fun(all: hashline.Change[], here: hashline.Change[], buf: integer, result: table)
local function with_changes(use)
  local buf = api.nvim_get_current_buf()
  local tick = api.nvim_buf_get_changedtick(buf)
  client.request_for_person("hashline/changes", projects.scoped({}), function(result)
    if not api.nvim_buf_is_loaded(buf) or tick ~= api.nvim_buf_get_changedtick(buf) then
      return messages.warn("the buffer changed first; try again")
    end
    local buffer_of = documents.finder()
    local here = vim.tbl_filter(function(change)
      return buffer_of(change.uri) == buf
    end, result.changes)
    use(result.changes, here, buf, result)
  end)
end

function M.list()
  local checkout = projects.of()
  client.request_for_person("hashline/changes", { checkout = checkout }, function(result)
    if #result.changes == 0 then
      return messages.info(result.remark)
    end
    quickfix.open(result.changes, checkout)
  end)
end

--- Goes to the next change in any file, and round to the first after the last.
---@param direction 1|-1
function M.step(direction)
  local line = vim.fn.line(".")
  with_changes(function(all, here, buf, result)
    all = vim.tbl_filter(function(change)
      return change.kind ~= "delete"
    end, all)
    if #all == 0 then
      return messages.info(#result.changes == 0 and result.remark or "no changes to go to")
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

local function ids_of(changes)
  return vim.tbl_map(function(change)
    return change.id
  end, changes)
end

--- With no range, the cursor stands for its whole change. A range stands for exactly its lines.
---@param verb "keep"|"revert"|"reapply"|"stage"
---@param scope string "file", "all", or empty for the range
---@param range { line1: integer, line2: integer, range: integer, bang: boolean }
function M.settle(verb, scope, range)
  local function send(choice)
    if not choice or choice.ids and #choice.ids == 0 then
      return messages.warn("there is no change here to " .. verb)
    end
    settle.send(verb, choice, { is_forced = range.bang, is_many = scope ~= "" })
  end
  local document = documents.of_buffer(api.nvim_get_current_buf())
  if scope ~= "" and scope ~= "file" and scope ~= "all" then
    messages.warn(("%s takes a range, file or all"):format(verb))
  elseif view.is_current() and scope == "" then
    view.settle(verb, range)
  elseif view.is_current() then
    send(view.choice_of(scope))
  elseif scope == "all" then
    send({})
  elseif quickfix.is_current() then
    send({ ids = ids_of(quickfix.listed(range, scope == "file")) })
  elseif verb ~= "reapply" and (scope == "file" or range.range > 0) then
    send(document and { path = document.uri, lines = scope == "" and { range.line1, range.line2 } or nil })
  else
    with_changes(function(_, here, buf)
      send({
        checkout = projects.of(buf),
        ids = ids_of(vim.tbl_filter(function(change)
          local first, last = marks.lines_of(buf, change)
          local is_here = marks.has_lines(change) and first <= range.line2 and range.line1 <= last
          return is_here and (change.clash or verb ~= "reapply")
        end, here)),
      })
    end)
  end
end

---@return hashline.Place?
local function place_of(range)
  local document = documents.of_buffer(api.nvim_get_current_buf())
  if view.is_current() then
    return view.place_of(range)
  elseif document then
    return { uri = document.uri, lines = { range.line1, range.line2 } }
  end
  messages.warn("this buffer has no file")
end

function M.comment(text, range)
  local place = place_of(range)
  return place and comments.write(place, text)
end

function M.resolve(_, range)
  local place = place_of(range)
  return place and comments.resolve(place)
end

return M
