-- Runs the program in ARGV[1] and describes how it ended. Redis runs this too, so both are described alike.
local escapes = {['"'] = '\\"', ['\\'] = '\\\\', ['\n'] = '\\n', ['\r'] = '\\r', ['\t'] = '\\t'}

local function escape(byte) return escapes[byte] or ('\\%03d'):format(byte:byte()) end

local function show(value)
  local kind = type(value)
  if kind == 'string' then return '"' .. value:gsub('[%c"\\\128-\255]', escape) .. '"' end
  if kind == 'function' then return kind end
  if value ~= value then return 'nan' end -- C prints a sign, which depends on the processor.
  if kind ~= 'table' then return tostring(value) end

  local items, fields = {}, {}
  for i, item in ipairs(value) do items[i] = show(item) end
  for key, item in pairs(value) do
    if not items[key] then
      fields[#fields + 1] = (type(key) == 'string' and key or '[' .. show(key) .. ']') .. ' = ' .. show(item)
    end
  end
  table.sort(fields)
  for _, field in ipairs(fields) do items[#items + 1] = field end
  return '{' .. table.concat(items, ', ') .. '}'
end

local function describe(ok, ...)
  if not ok then return 'error: ' .. (type(...) == 'string' and ... or show(...)) end
  local results = {}
  for i = 1, select('#', ...) do results[i] = show((select(i, ...))) end
  return #results == 0 and 'nothing' or table.concat(results, ', ')
end

local program, problem = loadstring(ARGV[1], '=line')
if not program then return 'does not compile: ' .. problem:match('^line:%d+') end
return describe(xpcall(program, function(raised) return raised end))
