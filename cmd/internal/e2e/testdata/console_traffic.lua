-- A quarter of a second in the life of the queues of console_queues.lua.
local tick = tonumber(ARGV[1])
local function wave(mean, period) return math.floor(mean * (1 + 0.5 * math.sin(tick / period))) end
local function flow(name, pushed, popped)
  for n = 1, pushed do redis.call('RPUSH', name, '{"job":' .. tick * 1000 + n .. '}') end
  if popped > 0 then redis.call('LPOP', name, popped) end
end
flow('thumbnails', wave(120, 22), 110)
flow('emails', wave(30, 9), 100)
flow('queue:billing', tick % 3, 0)
flow('büro "urgent" ✉', 1, 1)
flow('webhooks', wave(10, 15), 0)
for n, lease in ipairs(redis.call('Q.TAKE', 1, 'webhooks', 'COUNT', 9)) do
  if n > 1 or tick % 8 > 0 then redis.call('Q.ACK', 'webhooks', lease[2]) end
end
redis.call('XADD', 'orders', '*', 'order', tick)
redis.call('XREADGROUP', 'GROUP', 'analytics', 'loader', 'COUNT', 2, 'NOACK', 'STREAMS', 'orders', '>')
redis.call('XREADGROUP', 'GROUP', 'shipping', 'worker-2', 'COUNT', 1, 'NOACK', 'STREAMS', 'orders', '>')
