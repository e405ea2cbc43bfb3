--- The quickfix list of agents' changes, which stays up to date.
local client = require("hashline.client")
local documents = require("hashline.documents")

local M = {}

local TITLE = ":Hashline review"

local list_id, checkout

local function line_count(text)
  return select(2, text:gsub("\n", "")) + (text:find("[^\n]$") and 1 or 0)
end

---@param change hashline.Change
local function describe(change)
  if change.kind then
    return ({ create = "new file", delete = "deleted file", mode = "another mode" })[change.kind]
      or "renamed from " .. change.from
  end
  local first_words = change.new_text:match("%S[^\r\n]*") or change.old_text:match("%S[^\r\n]*") or ""
  first_words = vim.fn.strcharpart(first_words:gsub("%z", " "), 0, 200)
  local size = ("+%d -%d"):format(line_count(change.new_text), line_count(change.old_text))
  return size .. (change.clash and " (clash) " or change.typed and " (you typed in it) " or " ") .. first_words
end

local function to_items(changes)
  local name_of = documents.namer()
  return vim.tbl_map(function(change)
    local user_data = { id = change.id, uri = change.uri }
    return { filename = name_of(change.uri), lnum = change.start, text = describe(change), user_data = user_data }
  end, changes)
end

local function exists()
  return list_id ~= nil and vim.fn.getqflist({ id = list_id }).id == list_id
end

local function is_on_top()
  return vim.fn.getqflist({ id = 0 }).id == list_id
end

--- Keeps the cursor's row, so that the next change comes up under it.
local function refill(changes)
  local before = vim.fn.getqflist({ id = list_id, idx = 0, winid = 0 })
  local row = before.winid ~= 0 and is_on_top() and vim.fn.line(".", before.winid) or before.idx
  vim.fn.setqflist({}, "r", { id = list_id, items = to_items(changes), idx = math.max(1, math.min(row, #changes)) })
end

local function refresh(event)
  if not exists() then
    return
  elseif event.data.count == 0 then
    return refill({})
  end
  client.request("hashline/changes", { checkout = checkout }, function(_, result)
    if result and exists() then
      refill(result.changes)
    end
  end)
end

---@param changes hashline.Change[]
function M.open(changes, its_checkout)
  checkout = its_checkout
  vim.fn.setqflist({}, is_on_top() and "r" or " ", { title = TITLE, items = to_items(changes) })
  list_id = vim.fn.getqflist({ id = 0 }).id
  local group = vim.api.nvim_create_augroup("hashline.quickfix", {})
  vim.api.nvim_create_autocmd("User", { group = group, pattern = "HashlineChanges", callback = refresh })
  vim.cmd("botright copen " .. math.min(#changes, 10))
  vim.b.hashline_checkout = checkout
end

--- Whether the cursor is in the list's window.
function M.is_current()
  return vim.fn.win_gettype() == "quickfix" and is_on_top()
end

--- The changes on these rows of the list, or all of their files'.
---@return { id: integer }[]
function M.listed(range, whole_files)
  local changes = vim.tbl_map(function(item)
    return item.user_data
  end, vim.fn.getqflist())
  local chosen, is_chosen_file = vim.list_slice(changes, range.line1, range.line2), {}
  for _, change in ipairs(chosen) do
    is_chosen_file[change.uri] = true
  end
  return not whole_files and chosen
    or vim.tbl_filter(function(change)
      return is_chosen_file[change.uri]
    end, changes)
end

return M
