-- What the commands do. docs/protocol.md describes the requests.
local quickfix = require('xrefd.quickfix')
local server = require('xrefd.server')

local M = {}

local LINE_LIMIT = 2000
local NOUNS = { writes = 'write', calls = 'call' }

local function complain(message)
  vim.notify(message, vim.log.levels.ERROR)
end

local latest ---@type { client: vim.lsp.Client, id: integer? }?

--- Sends a request in place of the last one, whose late answer would otherwise take over the list.
---@param params fun(client: vim.lsp.Client): table?
local function ask(method, params, on_answer)
  local client, problem = server.client()
  if not client then
    return complain(problem)
  end
  if method == 'xrefd/search' and not client.root_dir then
    return complain('xrefd: no project here; :cd into one')
  end
  if latest and latest.client.requests[latest.id] then
    latest.client:cancel_request(latest.id)
  end
  local request = { client = client }
  latest = request
  request.id = select(
    2,
    client:request(method, params(client), function(failure, answer)
      if latest ~= request then
        return
      elseif failure then
        complain('xrefd: ' .. failure.message)
      else
        on_answer(answer, client)
      end
    end, 0)
  )
end

local function list(method, noun, all, params)
  vim.cmd.redraw() -- or an earlier message would make this one prompt for Enter, and hold up the answer
  vim.api.nvim_echo({ { 'xrefd: searching…' } }, false, {})
  ask(method, function(client)
    return vim.tbl_extend('force', params(client), { limit = not all and LINE_LIMIT or nil })
  end, function(listing, client)
    vim.cmd.redraw()
    quickfix.show(listing, noun, client.offset_encoding)
  end)
end

---@param query string '' for the word under the cursor
---@param all boolean? whether to lift the limit on lines
function M.search(query, all)
  query = query ~= '' and query or vim.fn.expand('<cword>')
  list('xrefd/search', 'line', all, function()
    return { query = query }
  end)
end

---@param words string[] any of `writes`, `calls`, `path:PATTERN` and `-path:PATTERN`
---@param all boolean? whether to lift the limit on lines
function M.references(words, all)
  local filters = { paths = {}, exclude = {} }
  for _, word in ipairs(words) do
    local sign, pattern = word:match('^(-?)path:(.+)')
    if pattern then
      table.insert(sign == '' and filters.paths or filters.exclude, pattern)
    elseif NOUNS[word] then
      filters.only = word
    else
      return complain(('xrefd: %s is not writes, calls, path:PATTERN or -path:PATTERN'):format(word))
    end
  end
  list('xrefd/references', NOUNS[filters.only] or 'reference', all, function(client)
    return vim.tbl_extend('error', filters, vim.lsp.util.make_position_params(0, client.offset_encoding))
  end)
end

function M.switch_source_header()
  ask('textDocument/switchSourceHeader', function()
    return vim.lsp.util.make_text_document_params(0)
  end, function(uri, client)
    if uri then
      vim.lsp.util.show_document({ uri = uri }, client.offset_encoding, { focus = true })
    else
      vim.notify('xrefd: no matching source or header')
    end
  end)
end

function M.rebuild()
  ask('xrefd/rebuild', function() end, function()
    vim.notify('xrefd: rebuilding the index')
  end)
end

return M
