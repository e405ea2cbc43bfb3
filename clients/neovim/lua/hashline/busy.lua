--- Tells the server when Neovim waits for the rest of a command or at a prompt. It answers nothing then, and would
--- otherwise be taken for stopped.
local M = {}

---@type uv.uv_prepare_t?
local watcher

function M.stop()
  if watcher then
    watcher:close()
    watcher = nil
  end
end

---@param client vim.lsp.Client
function M.report_to(client)
  M.stop()
  local was_busy = false
  watcher = assert(vim.uv.new_prepare())
  -- Runs each time that Neovim is about to wait, even when nothing scheduled can run.
  watcher:start(function()
    local is_busy = vim.api.nvim_get_mode().blocking
    if is_busy ~= was_busy then
      was_busy = is_busy
      client.rpc.notify("hashline/didChangeBusy", { busy = is_busy })
    end
  end)
end

return M
