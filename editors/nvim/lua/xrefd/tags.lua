-- CTRL-] for buffers that xrefd serves. Neovim's own 'tagfunc' gives up after one second and says that there is no such
-- tag, which happens in a huge tree whose index is still being built. This one waits, until CTRL-C.
local M = {}

local WAIT_MILLISECONDS = 120000

function M.find(name, flags)
  if not flags:find('c') or #vim.lsp.get_clients({ bufnr = 0, name = 'xrefd' }) == 0 then
    return vim.lsp.tagfunc(name, flags)
  end
  local answers = vim.lsp.buf_request_sync(0, 'textDocument/definition', function(client)
    return vim.lsp.util.make_position_params(0, client.offset_encoding)
  end, WAIT_MILLISECONDS)
  local tags = {}
  for id, answer in pairs(answers or {}) do
    local encoding, found = vim.lsp.get_client_by_id(id).offset_encoding, answer.result or {}
    for _, location in ipairs(vim.islist(found) and found or { found }) do -- one by one, to keep the best first
      local place = vim.lsp.util.locations_to_items({ location }, encoding)[1]
      local command = ([[/\%%%dl\%%%dc/]]):format(place.lnum, place.col)
      table.insert(tags, { name = name, filename = place.filename, cmd = command })
    end
  end
  return #tags > 0 and tags or vim.NIL
end

return M
