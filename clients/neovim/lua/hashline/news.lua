--- Passes on what the server says that agents have done: to the marks, the person and their autocommands.
local documents = require("hashline.documents")
local marks = require("hashline.marks")
local messages = require("hashline.messages")
local projects = require("hashline.projects")

local api = vim.api

local M = {}

--- How many changes wait to be kept or reverted, in all checkouts.
M.count = 0
--- What the agents are doing, in words.
M.agent_status = ""

---@type hashline.EditedFile[]
local last_edited = {}
local has_comments = false

local function emit(pattern, data)
  api.nvim_exec_autocmds("User", { pattern = pattern, data = data, modeline = false })
end

local function set_count(count, checkouts)
  M.count = count
  projects.set_counts(checkouts)
  emit("HashlineChanges", { count = count })
  api.nvim__redraw({ statusline = true, winbar = true, flush = false })
end

--- Handles `hashline/didChangeChanges`.
---@param params { count: integer, uris: string[], checkouts: table[], comments?: integer }
function M.list_changed(params)
  local buffer_of = documents.finder()
  for _, uri in ipairs(params.uris) do
    marks.fetch(buffer_of(uri))
  end
  has_comments = params.comments ~= nil
  set_count(params.count, params.checkouts or {})
end

--- Handles `hashline/didChangeAgents`.
---@param params { agents: table[], status: string }
function M.agents_changed(params)
  M.agent_status = params.status
  emit("HashlineAgents", { agents = params.agents })
  api.nvim__redraw({ statusline = true, winbar = true, flush = false })
end

---@class hashline.EditedFile
---@field uri string
---@field path string
---@field target "buffer"|"disk"
---@field ranges integer[][] The first and last line of each change
---@field kind? "create"|"delete"|"rename"
---@field from? string
---@field file string The full name, which the plugin adds
---@field buf? integer

---@param file hashline.EditedFile
local function describe(file)
  local verbs = { create = "created", delete = "deleted", rename = ("renamed %s to"):format(file.from) }
  return (verbs[file.kind] or "edited") .. " " .. file.path
end

--- Handles `hashline/didEdit`.
---@param params { files: hashline.EditedFile[] }
function M.edited(params)
  local buffer_of, unseen = documents.finder(), {}
  for _, file in ipairs(params.files) do
    file.file, file.buf = vim.uri_to_fname(file.uri), buffer_of(file.uri)
    if file.kind or not file.buf or vim.fn.bufwinid(file.buf) == -1 then
      table.insert(unseen, describe(file))
    elseif file.target == "buffer" then
      marks.flash(file.buf, file.ranges)
    end
  end
  if #unseen > 0 then
    local more = #unseen > 1 and (" (and %d more)"):format(#unseen - 1) or ""
    messages.info("an agent " .. unseen[1]:gsub("%c", " ") .. more)
  end
  last_edited = params.files
  emit("HashlineEdit", { files = params.files })
end

--- The file of the last edit that a path in its diff stands for. The path starts at the agent's own project.
---@return string?
function M.last_edited_file(path)
  local best
  for _, each in ipairs(last_edited) do
    if vim.endswith(each.file, "/" .. path) and (not best or #each.file < #best) then
      best = each.file
    end
  end
  return best
end

--- Marks the changes that were made before the server had the buffer.
function M.opened(buf)
  if M.count > 0 or has_comments then
    marks.fetch(buf)
  end
end

--- The next server tells of the list afresh.
function M.forget()
  marks.clear_all()
  M.agent_status = ""
  if M.count > 0 then
    set_count(0, {})
  end
end

return M
