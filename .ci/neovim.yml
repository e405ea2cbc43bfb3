# The globals that Neovim gives Lua, for selene.
base: lua51
globals:
  vim:
    any: true
