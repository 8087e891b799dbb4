-- Finds the executable, the workspace's root and the running client.
local M = {}

local START_MILLISECONDS = 30000

--- The server runs here, not in the workspace, whose files would steer Python and version managers' shims.
M.neutral_folder = vim.env.VIMRUNTIME

--- Unlike `exepath('xrefd')`, this never looks in the working folder.
local function find_executable()
  local windows = vim.fn.has('win32') == 1
  local folders = vim.split(vim.env.PATH or '', windows and ';' or ':')
  table.insert(folders, vim.fs.normalize('~/.local/bin'))
  for _, folder in ipairs(folders) do
    local found = vim.fn.isabsolutepath(folder) == 1 and vim.fn.exepath(folder .. '/xrefd') or ''
    if found ~= '' then
      return found
    end
  end
end

--- The command line, or else nil and what to do about it.
---@return string[]?, string?
function M.command()
  local chosen = vim.lsp.config.xrefd.cmd
  if type(chosen) == 'table' then
    if vim.fn.executable(chosen[1]) == 0 then
      return nil, ("xrefd's cmd names %s, which is not an executable file"):format(chosen[1])
    end
    return chosen
  end
  local found = find_executable()
  if not found then
    return nil, 'xrefd is not on PATH: run "pipx install ." in its source folder'
  end
  return { found, 'serve' }
end

function M.spawn(dispatchers)
  local config = vim.lsp.config.xrefd
  return vim.lsp.rpc.start(assert(M.command()), dispatchers, { cwd = config.cmd_cwd, env = config.cmd_env })
end

local function holds(folder, path)
  return vim.fs.relpath(folder, path) ~= nil
end

--- The nearest folder with `.xrefd.toml` or `.git`, else the working folder if the file is in it.
--- Only `.xrefd.toml` makes a root of the home folder or one above it.
---@return string?
function M.root(buffer)
  local working, name = vim.fn.getcwd(), vim.api.nvim_buf_get_name(buffer)
  local start = (name ~= '' and vim.bo[buffer].buftype == '') and vim.fs.dirname(name) or working
  local home = vim.uv.os_homedir() or '/'
  for folder in vim.fs.parents(vim.fs.joinpath(start, 'file')) do
    if vim.uv.fs_stat(folder .. '/.xrefd.toml') or (vim.uv.fs_stat(folder .. '/.git') and not holds(folder, home)) then
      return folder
    end
  end
  return holds(working, start) and not holds(working, home) and working or nil
end

--- A jump into a submodule, or to a header outside every root, stays with the server that led there.
--- A folder with its own `.xrefd.toml` gets its own.
function M.serves(client, config)
  if client.name ~= config.name or client:is_stopped() then
    return false
  end
  local root = config.root_dir
  if not root or root == client.root_dir then
    return true
  end
  return client.root_dir ~= nil and holds(client.root_dir, root) and not vim.uv.fs_stat(root .. '/.xrefd.toml')
end

--- The client for the current buffer, started if need be, so that commands work from any buffer.
---@return vim.lsp.Client?, string?
function M.client()
  local id = vim.tbl_get(vim.lsp.get_clients({ name = 'xrefd', bufnr = 0 }), 1, 'id')
  if not id then
    local _, problem = M.command()
    if problem then
      return nil, problem
    end
    local config = vim.deepcopy(vim.lsp.config.xrefd)
    config.name = 'xrefd'
    if type(config.root_dir) ~= 'string' then
      local in_list = vim.bo.buftype == 'quickfix'
      config.root_dir = M.root(in_list and math.max(vim.fn.winbufnr(vim.fn.winnr('#')), 0) or 0)
    end
    local unsaved = vim.bo.modified and vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= ''
    id = vim.lsp.start(config, { reuse_client = config.reuse_client, attach = unsaved })
  end
  local client = id and vim.lsp.get_client_by_id(id)
  vim.wait(START_MILLISECONDS, function()
    return not client or client.initialized or client:is_stopped()
  end, 10)
  if not (client and client.initialized) then
    return nil, 'xrefd did not start: see :checkhealth xrefd'
  end
  return client
end

return M
