--- The highlight groups. Each may be defined by the person instead.
local api = vim.api

local M = {}

local LINKS = {
  Changed = "Changed",
  Deleted = "Removed",
  Clash = "WarningMsg",
  Flash = "Visual",
  OldText = "DiffDelete",
  NewText = "DiffAdd",
  Comment = "DiagnosticVirtualTextInfo",
  Reply = "DiagnosticVirtualTextHint",
  Turn = "Title",
  File = "Directory",
  Hunk = "Comment",
}

local function define()
  local function set(name, look)
    api.nvim_set_hl(0, "Hashline" .. name, vim.tbl_extend("force", look, { default = true }))
  end
  for name, link in pairs(LINKS) do
    set(name, { link = link })
  end
  local added = api.nvim_get_hl(0, { name = "DiffAdd", link = false })
  -- Only a background, so that the syntax shows through.
  set("Tint", { bg = added.bg, ctermbg = added.ctermbg or (vim.o.background == "dark" and 22 or 194) })
  set("AboveDeletion", { underline = true, sp = api.nvim_get_hl(0, { name = "Removed", link = false }).fg })
  set("OldWord", { reverse = true })
  set("NewWord", { reverse = true })
  set("TintedWord", { bold = true, underline = true })
end

function M.setup()
  define()
  api.nvim_create_autocmd(
    "ColorScheme",
    { group = api.nvim_create_augroup("hashline.highlights", {}), callback = define }
  )
end

return M
