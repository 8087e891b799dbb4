if vim.fn.has('nvim-0.11') == 0 then
  return
end

vim.api.nvim_create_autocmd('LspAttach', {
  group = vim.api.nvim_create_augroup('xrefd', {}),
  callback = function(event)
    local client, buffer = vim.lsp.get_client_by_id(event.data.client_id), vim.bo[event.buf]
    if client and client.name == 'xrefd' and buffer.tagfunc == 'v:lua.vim.lsp.tagfunc' then
      buffer.tagfunc = "v:lua.require'xrefd.tags'.find"
    end
  end,
})

local command = vim.api.nvim_create_user_command

command('XrefdSearch', function(call)
  require('xrefd').search(call.args, call.bang)
end, { nargs = '?', bang = true, desc = 'List the lines that match a query' })

command('XrefdReferences', function(call)
  require('xrefd').references(call.fargs, call.bang)
end, {
  nargs = '*',
  bang = true,
  desc = 'List the references of the name under the cursor',
  complete = function(typed)
    return vim.tbl_filter(function(word)
      return vim.startswith(word, typed)
    end, { 'writes', 'calls', 'path:', '-path:' })
  end,
})

command('XrefdSwitchSourceHeader', function()
  require('xrefd').switch_source_header()
end, { desc = 'Open the matching source or header' })

command('XrefdRebuild', function()
  require('xrefd').rebuild()
end, { desc = "Rebuild this workspace's index" })
