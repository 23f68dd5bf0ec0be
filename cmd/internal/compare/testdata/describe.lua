-- Runs each program in ARGV and describes its results exactly, with tables in the order of their traversal.
local function show(value, depth)
  local kind = type(value)
  if kind == 'string' then return ('%q'):format(value) end
  if value ~= value then return 'nan' end -- C prints a sign, which depends on the processor.
  if kind == 'number' then return ('%.17g'):format(value) end
  if kind == 'boolean' then return tostring(value) end
  if kind ~= 'table' or depth > 20 then return kind end
  local pieces = {}
  for key, item in pairs(value) do pieces[#pieces + 1] = show(key, depth + 1) .. '=' .. show(item, depth + 1) end
  return '#' .. #value .. '{' .. table.concat(pieces, ' ') .. '}'
end

local function describe(...)
  local pieces = {}
  for i = 1, select('#', ...) do pieces[i] = show((select(i, ...)), 0) end
  return table.concat(pieces, ', ')
end

-- Redis's collector forgets keys that were set to nil, which changes where later ones go.
collectgarbage('stop')
local described = {}
for i, source in ipairs(ARGV) do described[i] = describe(pcall(assert(loadstring(source, '=line')))) end
collectgarbage('restart')
return described
