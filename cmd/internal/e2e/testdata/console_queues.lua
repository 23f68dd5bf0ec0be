-- Queues in every state that the console shows.
redis.call('Q.POLICY', 'SET', 'webhooks*', 'max-deliveries', 5, 'backoff', 2000, 'lease', 60000)
for n = 1, 7 do
  redis.call('RPUSH', 'webhooks', '{"event":"invoice.paid","id":900719925474099312' .. n .. ',"url":"https://shop.example/hooks","lines":[{"sku":"A-17","count":2}]}')
  redis.call('Q.NACK', 'webhooks', redis.call('Q.TAKE', 1, 'webhooks')[1][2], 'DEAD')
  redis.call('Q.PUSH', 'reports', '{"report":"weekly","team":' .. n .. '}', 'DELAY', n * 1700000)
end
for name, depth in pairs{ thumbnails = 9000, webhooks = 420, ['queue:billing'] = 1840, ['search-index'] = 310, ['büro "urgent" ✉'] = 12 } do
  for n = 1, depth do redis.call('RPUSH', name, '{"job":' .. n .. '}') end
end
redis.call('LPOP', 'queue:billing')
redis.call('Q.PAUSE', 'search-index')
redis.call('RPUSH', 'exports:' .. string.rep('customer-and-region-', 8) .. '42', 'csv')

redis.call('XGROUP', 'CREATE', 'orders', 'shipping', 0, 'MKSTREAM')
redis.call('XGROUP', 'CREATE', 'orders', 'analytics', 0)
for n = 1, 240 do redis.call('XADD', 'orders', '*', 'order', n, 'cart', '{"items":3,"total":"41.90"}') end
redis.call('XREADGROUP', 'GROUP', 'shipping', 'worker-1', 'COUNT', 4, 'STREAMS', 'orders', '>')

redis.call('SELECT', 3)
redis.call('RPUSH', 'uploads', '\137PNG\r\n\26\n\0\0\0\rIHDR' .. string.rep('\0\1\254\255', 40), string.rep('a long line of text ', 9000), '')
