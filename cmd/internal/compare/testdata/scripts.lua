-- Each line is a script. KEYS are k and l; ARGV are a, 10 and two bytes.

-- Conversions
return {KEYS, ARGV, 1.9, -1.9, 1e15, true, false, 'x', {}, nil, 2}
return
return true
return false
return {ok = 'a\r\nb'}
return {err = 'MY problem'}
return {err = 'plain'}
return {1, {err = 'E x'}, {ok = 'y'}, function() end, cjson.null}
return {{double = 3.5}, {double = 1e100}, {double = 1/0}, {double = 0.00001234}, {map = {a = 1}}, {set = {a = true}}}
redis.setresp(3) return {true, false, redis.call('get', 'none') == nil}
redis.setresp(4)
return {redis.status_reply('A'), redis.error_reply('B c'), redis.error_reply('d'), redis.error_reply('-E f'), redis.error_reply(1), redis.status_reply()}
return {redis.sha1hex(''), redis.sha1hex(12), redis.log(redis.LOG_WARNING, 'x'), 1}
redis.sha1hex()

-- Commands
return {redis.call('set', 'k', 1), redis.call('get', 'k'), redis.call('get', 'none'), redis.call('incr', 'k'), redis.call('ping')}
redis.call('rpush', 'l', 1, 1.5, 0.1, 1e15, 1e20, 1e-7, 2^53, 1/3, -0.5, 1700000000.123, 1/0) return redis.call('lrange', 'l', 0, -1)
return {redis.call('blpop', 'none', 0), redis.call('lpop', 'none', 2), redis.call('blmove', 'none', 'l', 'left', 'left', 0)}
redis.call('select', 1) return redis.call('exists', 'k')
return redis.call('exists', 'k')
return redis.call('lpush', 'k', 1)
return redis.pcall('lpush', 'k', 1)
return {pcall(redis.call, 'lpush', 'k', 1)}
return redis.pcall('lpush', 'k', 1).err
redis.call('hset', 'h', 'f', 1) redis.call('sadd', 's', 'm') redis.call('zadd', 'z', 1.5, 'm') return redis.call('zrange', 'z', '-inf', 1700000000.5, 'byscore', 'limit', 0, 1, 'withscores')
redis.setresp(3) return {redis.call('hgetall', 'h'), redis.call('smembers', 's'), redis.call('zscore', 'z', 'm'), redis.call('publish', 'c', 'm')}
return redis.call()
return redis.call('nonesuch')
return redis.call('get')
return redis.call('get', {})
return redis.call('eval', 'return 1', 0)
return redis.call('watch', 'k')
return redis.call('multi')
return redis.call('script', 'flush')
return redis.call('subscribe', 'c')

-- Errors
error('boom')
error('boom', 0)
error({err = 'MY boom'})
error({})
error(12)
local function f() error('up', 2) end f()
return {pcall(error, 'x')}
return {pcall(function() error('x') end)}
return {xpcall(function() error('x') end, function(e) return e .. '!' end)}
assert(false)
assert(nil, 'why')
return {assert(1, 2)}
x = 1
return missing
function f() end
string.x = 1
rawset(_G, 'x', 1)
setmetatable(_G, {})
getmetatable('').__index = nil
return io.read()
local a return a.b
local a = {} return a.b.c
local a = {} a.b()
local a = {} a:b()
local a return a + 1
local a = {} return 'x' .. a
local a return (function() return #a end)()
return 1 < 'a'
return {} < {}
local t = {} t[nil] = 1
for i = 'a', 2 do end
local s = string.rep() return s
local s = ipairs(nil) return s
local s = table.concat({{}}) return s
return {pcall(unpack, {}, 1, 1e6)}

-- The language
local a, b, c = 1, 2 a, b = b, a return {a, b, c == nil}
local t, i = {}, 1 i, t[i] = 2, 3 return {i, t[1]}
local f = {} for i = 1, 3 do f[i] = function() i = i + 1 return i end end return {f[1](), f[1](), f[3]()}
local function f(...) return select('#', ...), ... end return {f(1, nil, 3), (f()), f(4, 5)}
local function f(n) if n == 0 then return 'done' end return f(n - 1) end return f(20000)
local f = 1 local f = function() return f end return f()
local n = 0 repeat local m = n n = n + 1 until m >= 3 while true do n = n + 1 if n > 9 then break end end return n
local r = {} for i = 10, 1, -4 do r[#r + 1] = i end for k, v in ipairs({5, 6, nil, 7}) do r[#r + 1] = k * v end return r
local t = {1, 2, 3, a = 1, b = 2} local n = 0 for k in pairs(t) do t[k] = nil n = n + 1 end return {n, next(t) == nil}
local t = {} t[3] = 3 t[2] = 2 t[1] = 1 return {#t, t, {[1] = 'a', 'b', x = unpack({1, 2})}}
local o = {n = 1} function o:add(d) self.n = self.n + d return self end return o:add(2):add(3).n
local m = {__add = function() return 1 end, __concat = function() return 2 end, __call = function(_, x) return x end, __unm = function() return 4 end, __index = function(_, k) return k end, __eq = function() return true end, __lt = function() return true end, __tostring = function() return 's' end} local a, b = setmetatable({}, m), setmetatable({}, m) return {a + 1, 'x' .. a, a(3), -a, a.five, a == b, a < b, a <= b, tostring(a)}
local log = {} local t = setmetatable({}, {__newindex = log}) t.a = 1 return {log.a, rawget(t, 'a') == nil}
return {7 % 3, -7 % 3, 7 % -3, 2 ^ 10, -2 ^ 2, '10' + 1, '0x10' * 1, 1 .. 2, nil or 1, false and 1, not nil, 'a' < 'b', 1 == '1'}
return {tostring(1e15), tostring(1e14), tostring(0.1), tostring(1/3), tostring(1/0), tostring(2^53), tostring(1e-5), tostring(100), tostring(nil), 1700000000123 .. ''}
return {tonumber('1e2'), tonumber(' 5 '), tonumber('z', 36), tonumber('ff', 16), tonumber('1x') == nil, tonumber('') == nil, tonumber('1_0') == nil, select(-1, 1, 2)}
return {loadstring('return 1 + ...')(2), type(type), _VERSION}

-- Libraries
return {('abc'):upper(), ('ABC'):lower(), ('abc'):reverse(), ('ab'):rep(3), ('ab'):rep(-1), ('hello'):sub(2, -2), ('hello'):sub(-100, 100), ('x'):len(), string.char(65, 0), ('abc'):byte(1, -1)}
return string.format('%d %5d %-5d| %05d %x %X %o %c %s %5s %.2s %q %% %5.2f %g %g %e %g %i', 1.9, 2, 3, -4, 255, 255, 8, 65, 1.5, 'é', 'abc', 'a"\n\0', 3.14159, 1e20, 0.1, 12.5, 1234567, 7)
local s = string.format('%y', 1) return s
local s = string.format('%d') return s
return {{('hello'):find('l')}, {('a.b'):find('.', 1, true)}, {('hello'):find('(l+)(o)')}, {('a'):find('b')}, {('abc'):find('', 10)}, {('abc'):find('^b', 2)}}
return {{('k=v'):match('^(%w+)=(%w+)$')}, {(' x '):match('^%s*(.-)%s*$')}, {('f(a(b))c'):match('%b()')}, {('ab'):match('()b()')}, {('THE (q)'):match('%f[%a]%l+')}, {('xaax'):match('(a)%1')}, {('a-]'):match('[]-]+')}, {('ab1'):match('[^%d]?%D*')}}
return {{('hello'):gsub('l', 'L')}, {('abc'):gsub('', '-')}, {('abc'):gsub('%w', '%0%0', 2)}, {('a b'):gsub('(%w) (%w)', '%2%%%1')}, {('ab'):gsub('%w', {a = 1})}, {('ab'):gsub('%w', string.upper)}, {('aaa'):gsub('^a', '')}, {('ab c'):gsub('%w*', 'x')}}
local r = {} for k, v in ('a=1, b=2'):gmatch('(%w)=(%d)') do r[#r + 1] = k .. v end for w in ('a,,b'):gmatch('[^,]*') do r[#r + 1] = w end return r
local s = ('a'):find('[a') return s
local s = ('a'):find('(a') return s
local t = {3, 1, 2} table.insert(t, 4) table.insert(t, 1, 5) local r = table.remove(t, 2) table.sort(t) local u = {unpack(t)} table.sort(u, function(a, b) return a > b end) return {r, t, u, table.concat(t, ',', 2), table.remove(t), table.getn(t), table.maxn({[9] = 1})}
local r = {} for i, x in ipairs({math.exp(1), math.log(10), math.log10(1000), math.log10(2), 2 ^ 0.3, 10 ^ -2, math.pow(1.5, 20), math.sqrt(2), math.sin(1), math.cos(2), math.sin(-40), math.tan(4), math.atan(3), math.atan2(-1, -2), math.asin(0.3), math.acos(-0.3), math.fmod(-7, 3), math.floor(-1.5), math.ceil(1.2), math.max(1, 3), math.min(1, 3), math.deg(1), math.log(0), math.modf(2.5)}) do r[i] = string.format('%.12g', x) end return r
return {bit.band(12, 10), bit.bor(1, 2, 4), bit.bxor(5, 1), bit.bnot(0), bit.lshift(1, 31), bit.rshift(-1, 28), bit.arshift(-16, 2), bit.rol(1, 33), bit.tohex(255), bit.tohex(-1, -4), bit.tobit(2^32 + 1)}
return {cjson.encode({1, 'a/"\n\1\255', {}, {a = {true, cjson.null}}, 1.5, 1e15}), cjson.encode({[1] = 1, [3] = 3}), cjson.encode({[0] = 1})}
local v = cjson.decode(' {"a": [1, -2.5e1, "\\u00e9\\ud83d\\ude00\\n", null, true], "b": {}} ') return {v.a, v.a[4] == cjson.null, cjson.encode(v.b)}
local r = {} for i, s in ipairs({'', '{', '[1,]', '{"a" 1}', '[1 2]', '"a', '"\\x"', '"\\ud83d"', 'nope', '1 2', '{1:2}', '-'}) do r[i] = select(2, pcall(cjson.decode, s)) end return r
return {select(2, pcall(cjson.encode, {[100] = 1})), select(2, pcall(cjson.encode, type)), select(2, pcall(cjson.encode, 1/0)), select(2, pcall(cjson.encode, {[true] = 1}))}
return {pcall(cjson.decode, ('['):rep(1001) .. (']'):rep(1001))}
local t = {} t[1] = t return {pcall(cjson.encode, t)}
return #cjson.encode(cjson.decode(('[{"a":'):rep(500) .. 1 .. ('}]'):rep(500)))
local function f(n) if n == 0 then return 0 end return 1 + f(n - 1) end return f(15000)
local s = 'xxa"id":"ab"c"d' return {s:match('"id":"(.-)"'), s:match('"(.-)"d'), s:match('a?"(.-)z?c'), s:match('x-a(.-)b*"'), {s:find('z.-y')}, s:gsub('".-"', '')}

-- The other types of reply
return {{big_number = '123456789012345678901234567890'}, {big_number = 'a\r\nb'}, {big_number = 1}}
return {{verbatim_string = {format = 'mkd', string = 'a\r\n\0'}}, {verbatim_string = {format = 'x', string = ''}}, {verbatim_string = {format = 'longer', string = 'a'}}}
return {{verbatim_string = {format = 'txt'}}, {verbatim_string = 'a'}, {verbatim_string = {string = 'a'}, 1}}
return {{map = {z = 1, y = {map = {}}, [3] = true, x = {set = {}}}}, {set = {z = 1, y = 2, x = 3, 4}}, {double = -0.5, map = {}}}

-- The server
return {redis.REPL_NONE, redis.REPL_AOF, redis.REPL_SLAVE, redis.REPL_REPLICA, redis.REPL_ALL, redis.set_repl(redis.REPL_ALL)}
redis.set_repl()
redis.set_repl(4)
redis.log(redis.LOG_DEBUG)
redis.log('x', 'x')
redis.log(4, 'x')
return {redis.breakpoint(), redis.replicate_commands(), redis.debug('x')}
return {redis.acl_check_cmd('set', 'k', 1), redis.acl_check_cmd('multi')}
redis.acl_check_cmd()
redis.acl_check_cmd('get')
redis.acl_check_cmd('get', {})
redis.acl_check_cmd('nonesuch')
return ('%d.%d.%d'):format(redis.REDIS_VERSION_NUM / 65536, redis.REDIS_VERSION_NUM / 256 % 256, redis.REDIS_VERSION_NUM % 256) == redis.REDIS_VERSION

-- cmsgpack, struct and cjson's settings
cmsgpack.pack()
cmsgpack.unpack()
cmsgpack.unpack_limit('')
local t = {} t[1] = t return cmsgpack.pack(t, type, 0 / 0)
local t = {} for i = 1, 70000 do t[i] = i end return {redis.sha1hex(cmsgpack.pack(t, ('x'):rep(70000))), #cmsgpack.unpack(cmsgpack.pack(t))}
local t = {} for i = 1, 70000 do t['k' .. i] = i end return redis.sha1hex(cmsgpack.pack(t))
return {pcall(function() cmsgpack.unpack(('\1'):rep(9000)) end)}
local job = cmsgpack.unpack('\153\161p\160\161n\1\192\192\192\161k\192') return {#job, job[8], cjson.encode(job)}
return {struct.pack('>fd', 0 / 0, 0 / 0), struct.unpack('>Hc0s', struct.pack('>Hc0s', 3, 'abc', 'de'))}
struct.pack('ii', 1)
struct.size('c99999999999')
return {pcall(function() struct.unpack(('b'):rep(9000), ('b'):rep(9000)) end)}
cjson.encode_number_precision(3) local text = cjson.encode(math.pi) return {text, cjson.encode_number_precision(14), cjson.encode(math.pi)}
return {cjson._NAME, cjson._VERSION, cmsgpack._NAME, cmsgpack._VERSION}
local t = redis.call('mget', 'a', 'b', 'c', 'd', 'e') t[4] = nil ARGV[2] = nil return {#t, #ARGV}
redis.call('set', 'k', 1) redis.setresp(3) return {#redis.call('mget', 'k', 'a', 'k'), #redis.call('mget', 'k', 'k', 'a', 'k', 'a')}
