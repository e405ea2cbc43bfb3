--- :checkhealth hashline
local M = {}

local health = vim.health

local ANSWER_MS = 10000

local function check_server(client)
  local answer
  local cancel = client.request("hashline/tools", {}, function(failure)
    answer = { failure = failure }
  end)
  vim.wait(ANSWER_MS, function()
    return answer ~= nil
  end, 10)
  cancel()
  if not answer or answer.failure then
    local advice = { "Run the command in a shell.", "Read " .. vim.lsp.log.get_filename() }
    return health.error(answer and answer.failure.message or "The server does not answer.", advice)
  end

  local running = client.get()
  health.ok(("The server answers (version %s)."):format(vim.tbl_get(running, "server_info", "version")))
  for _, folder in ipairs(running.workspace_folders or {}) do
    health.info("Agents can reach " .. folder.name)
  end
  health.info(("Attached buffers: %d"):format(vim.tbl_count(running.attached_buffers)))
  if #vim.lsp.get_clients({ name = "hashline" }) > 1 then
    health.warn("More than one hashline client is running.", "Remove hashline from your own LSP configuration.")
  end
end

function M.check()
  health.start("hashline")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("Neovim 0.11 or later is needed.")
  end
  local client = require("hashline.client")
  if not client.options then
    return health.error('require("hashline").setup() has not been called.', "See :help hashline-setup")
  elseif vim.fn.executable(client.options.cmd[1]) == 0 then
    return health.error(client.options.cmd[1] .. " is not executable.", require("hashline.checkout").advice())
  end
  health.ok("Command: " .. table.concat(client.options.cmd, " "))
  health.info("Settings from setup(): " .. vim.inspect(client.options.settings, { newline = " ", indent = "" }))
  check_server(client)
end

return M
