-- Shows one of the server's listings in the quickfix list.
local M = {}

local function entry(line, encoding)
  local start = line.range.start
  local column = encoding == 'utf-8' and start.character or vim.str_byteindex(line.text, encoding, start.character, false)
  local notes = line.annotation .. (line.role == 'write' and ' [write]' or '') .. (line.possible and ' [possible]' or '')
  local text = vim.trim(vim.trim(line.text) .. '  ' .. vim.trim(notes)):gsub('\t', ' '):gsub('[%z\1-\31\127]', '�')
  return { filename = vim.uri_to_fname(line.uri), lnum = start.line + 1, col = column + 1, text = text }
end

---@param noun string what a line is, such as 'reference'
function M.show(listing, noun, encoding)
  local count = #listing.lines
  if count == 0 then
    vim.notify(listing.name == '' and 'xrefd: no name at the cursor' or ('xrefd: %s: no %ss'):format(listing.name, noun))
    return
  end
  local amount = ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
  local title = (listing.truncated and 'xrefd: %s: the first %s (add ! for all)' or 'xrefd: %s: %s'):format(listing.name, amount)
  local items = vim.tbl_map(function(line)
    return entry(line, encoding)
  end, listing.lines)
  vim.fn.setqflist({}, ' ', { title = title, items = items })
  vim.cmd('botright copen')
  vim.notify(title)
end

return M
