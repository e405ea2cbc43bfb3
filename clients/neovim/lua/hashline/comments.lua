--- The person's side of the conversation: comments, replies, and sending them to the agent.
local client = require("hashline.client")
local messages = require("hashline.messages")
local projects = require("hashline.projects")
local settle = require("hashline.settle")

local M = {}

---@class hashline.Place
---@field uri string
---@field lines? integer[] Missing for the whole file
---@field id? integer A thread's

--- Gives the thread that is at the place, if there is one.
---@param place hashline.Place
---@param use fun(thread: table?, checkout: string?)
local function with_thread(place, use)
  local checkout = projects.of()
  local params = { path = place.uri, marks = true, checkout = checkout }
  client.request_for_person("hashline/changes", params, function(result)
    local first, last = unpack(place.lines or { 1, 0 })
    local thread = vim.iter(result.comments):find(function(comment)
      local is_there = comment.start <= math.max(first, last) and first <= comment["end"]
      return comment.id == place.id
        or not place.id and (place.lines and is_there or not place.lines and comment["end"] == 0)
    end)
    use(thread, checkout)
  end)
end

--- A draft that is there already is changed, and an empty text withdraws it. A comment that was sent is replied to.
---@param place hashline.Place
---@param text string Asked for if it is empty. Otherwise it is added to a draft, whose words the person has not been shown
function M.write(place, text)
  with_thread(place, function(thread, checkout)
    local draft = thread and thread.state == "draft" and thread.text or nil
    local function leave(typed)
      if typed and (draft or typed ~= "") then
        local where = thread and { id = thread.id } or { path = place.uri, lines = place.lines }
        settle.run("comment", vim.tbl_extend("error", where, { text = typed, checkout = checkout }))
      end
    end
    if text ~= "" then
      return leave(draft and draft .. " " .. text or text)
    end
    local prompt = thread and not draft and "Reply to the agent: " or "Comment for the agent: "
    vim.ui.input({ prompt = prompt, default = draft }, leave)
  end)
end

---@param place hashline.Place
function M.resolve(place)
  with_thread(place, function(thread, checkout)
    if not thread then
      return messages.warn("there is no comment here")
    end
    settle.run("resolve", { id = thread.id, checkout = checkout })
  end)
end

--- Sends the drafts, the text and the selection. The server says if the person must pick a conversation.
function M.send(text, range)
  if range.range > 0 and vim.bo.buftype == "" then
    -- The server asks for the selection, which a typed range is not.
    local cursor = vim.fn.line(".")
    vim.api.nvim_buf_set_mark(0, "<", range.line1, 0, {})
    vim.api.nvim_buf_set_mark(0, ">", range.line2, 0, {})
    vim.fn.cursor(math.max(range.line1, math.min(cursor, range.line2)), 0)
  end
  local params = projects.scoped({ text = text })
  settle.run("send", params, function(result)
    local function label(agent)
      return agent.label
    end
    return result.conversations
      and vim.ui.select(result.conversations, { prompt = "Send to", format_item = label }, function(agent)
        return agent and settle.run("send", vim.tbl_extend("force", params, { conversation = agent.conversation }))
      end)
  end)
end

return M
