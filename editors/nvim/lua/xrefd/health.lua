-- :checkhealth xrefd
local M = {}

local health = vim.health

local function check_executable()
  local server = require('xrefd.server')
  local command, problem = server.command()
  if not command then
    return health.error(problem, 'To name the executable, see :help xrefd-settings')
  end
  local done = vim.system({ command[1], '--version' }, { cwd = server.neutral_folder, text = true }):wait(30000)
  if done.code == 0 then
    health.ok(('%s at %s'):format(vim.trim(done.stdout), command[1]))
  else
    health.error(('%s --version failed: %s'):format(command[1], vim.trim(done.stderr or '')))
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'xrefd' })
  if #clients == 0 then
    health.info('No server is running. One starts with the first source file or :XrefdSearch')
  end
  for _, client in ipairs(clients) do
    if client.root_dir then
      health.ok(('%s %s'):format(next(client.progress.pending) and 'Indexing' or 'Serving', client.root_dir))
    else
      health.warn('A server has no root, and knows only the open files', 'See :help xrefd-root')
    end
  end
  health.info('The log is ' .. vim.lsp.log.get_filename())
end

function M.check()
  health.start('xrefd')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('xrefd needs Neovim 0.11 or later')
  end
  check_executable()
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('xrefd') then -- Neovim 0.11.2 added the function
    health.warn('xrefd is not enabled', "Add vim.lsp.enable('xrefd') to init.lua")
  end
  check_clients()
end

return M
