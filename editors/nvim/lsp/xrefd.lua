local server = require('xrefd.server')

---@type vim.lsp.Config
return {
  cmd = server.spawn,
  cmd_cwd = server.neutral_folder,
  filetypes = { 'c', 'cpp', 'cuda', 'python', 'proto', 'tablegen', 'mlir' },
  root_dir = function(buffer, on_dir)
    local _, problem = server.command()
    if problem then
      vim.notify_once(problem, vim.log.levels.WARN)
    else
      on_dir(server.root(buffer))
    end
  end,
  reuse_client = server.serves,
}
