--- Plugin managers look for a plugin at the top of its repository. This hands over to the one in clients/neovim.
local checkout = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h")
local plugin = vim.fs.joinpath(checkout, "clients/neovim")

-- Neovim splits 'runtimepath' at commas, and expands each entry as a glob.
vim.opt.runtimepath:append(vim.fn.escape(plugin, vim.fn.has("win32") == 1 and "," or ",\\[{$*?"))
return dofile(vim.fs.joinpath(plugin, "lua/hashline/init.lua"))
