package fsm

import (
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"raftlist/fsm/entry"
)

// runawayLoop is the costliest use, for its charge, of an operator or function.
type runawayLoop struct{ name, setup, body string }

const (
	longText   = "local s = ('a'):rep(2^20) "
	hugeText   = "local s = ('a'):rep(2^26) "
	jobText    = `local s = '{"id":"abc","n":12,"ok":true,"d":{"k":"a\\\\b\\/c","l":[1,2,3]},"x":null}' `
	numbers    = "local t = {} for i = 1, 7000 do t[i] = i + 0.5 end "
	longTable  = "local t = {} for i = 1, 2^20 do t[i] = i end "
	deepChain  = "local t = {} for i = 1, 98 do t = setmetatable({}, {__index = t, __newindex = t}) end "
	operations = "local a, b, c = 1.5, 1e300, 3e-310 "
)

func chain(first, link string) string { return "local x = " + first + strings.Repeat(link, 50) }

var runawayLoops = []runawayLoop{
	{"empty", "", ""},
	{"for", "", "for i = 300, 1e9 do end"},
	{"add", operations, chain("a", "+a")},
	{"divide", operations, chain("c", "/a")},
	{"modulo", operations, chain("b", "%a")},
	{"power", operations, "local x = a^a^a^c"},
	{"negate", operations, "local x = " + strings.Repeat("- ", 150) + "a"},
	{"not", operations, "local x = " + strings.Repeat("not ", 190) + "a"},
	{"length", longText, chain("#s", "+#s")},
	{"compare", operations, chain("a<b", " and a<b")},
	{"compare-text", hugeText + "local u = s .. 1 s = s .. 2", "local x, y = s < u, s == u"},
	{"coerce", "local s = '1'", chain("s", "+s")},
	{"coerce-hex", "local s = ' 0x1 '", chain("s", "+s")},
	{"coerce-slow", "local s = '2.2250738585072011e-308'", "local x = s + 0"},
	{"coerce-halfway", "local s = '9007199254740993'", "local x = s + 0"},
	{"coerce-digits", "local s = '1.00000000000000011102230246251565404236316680908203125'", "local x = s + 0"},
	{"coerce-bad", "local s = 'x'", "tonumber(s)"},
	{"concat", "local s = 'a'", chain("s", "..s")},
	{"concat-numbers", operations, "local x = b .. c"},
	{"concat-long", longText, "local x = s .. s"},
	{"concat-huge", hugeText, "local x = s .. 1"},
	{"global", "", chain("ARGV", " and ARGV")},
	{"field", "local t = {a1=1, a2=1, a3=1, a4=1, a5=1, a6=1, a7=1, a8=1}", chain("t.a8", " and t.a8")},
	{"field-miss", "local t = {a1=1, a2=1, a3=1, a4=1, a5=1, a6=1, a7=1, [0.5]=1}", chain("t[1.5]", " or t[1.5]")},
	{"field-long", longText + "local t = {} for i = 1, 8 do t[s .. i] = 1 end s = s .. 9", "local x = t[s]"},
	{"index-chain", deepChain, "local x = t.x"},
	{"store-chain", deepChain, "t.x = nil"},
	{"assign", "local a, b, c, d", "a, b, c, d = d, c, b, a"},
	{"locals", "", "local a" + strings.Repeat(",a", 150)},
	{"shared-locals", "", "local a, b, c, d, e, f, g, h if a then return function() return a, b, c, d, e, f, g, h end end"},
	{"closure", "local a, b", "local f = function() return a, b end"},
	{"call", "local function f() end", "f() f() f() f()"},
	{"tail-call", "local function f() return f() end", "f()"},
	{"call-table", "local f = setmetatable({}, {__call = function() end})", "f() f() f() f()"},
	{"varargs", numbers + "local function f(...) return ... end", "f(f(f(f(unpack(t)))))"},
	{"recursion", "local function f(n) if n > 0 then return 1 + f(n-1) end return 0 end", "f(19000)"},
	{"recursion-nested", "local function f(n) return n > 0 and " + strings.Repeat("not ", 180) + "f(n-1) end", "f(1000)"},
	{"recursion-garbage", "local function f(n) if n > 0 then return 1 + f(n-1) end while true do local x = {} end end", "f(19000)"},
	{"error", "", "pcall(error)"},
	{"error-text", "local function f() return f.x end", "pcall(f)"},
	{"error-argument", "", "pcall(ipairs)"},
	{"error-nested", "local function f() return " + strings.Repeat("not ", 190) + "error() end", "pcall(f)"},
	{"error-deep", "local function f(n) return n > 0 and " + strings.Repeat("not ", 180) + "f(n-1) or error() end", "pcall(f, 1000)"},
	{"error-rethrown", "local function f(n) if n > 0 then pcall(f, n-1) end error() end", "pcall(f, 9000)"},
	{"error-pattern", longText + "local p = ('a?'):rep(9000) .. '%'", "pcall(s.find, s, p)"},
	{"pcall", "local function f() end", "pcall(pcall, pcall, f)"},
	{"xpcall", "", "xpcall(error, error)"},
	{"table", "", "local x = {{}, {}, {}, {}}"},
	{"record", "", "local x = {a=1, b=1, c=1, d=1, e=1, f=1, g=1, h=1}"},
	{"record-indexed", "", "local x = {a=1, b=1, c=1, d=1, e=1, f=1, g=1, h=1, i=1}"},
	{"append", "", "local t = {} for i = 1, 1e6 do t[i] = i end"},
	{"fields", "", "local t = {} for i = 1, 1e6 do t[-i] = i end"},
	{"fields-churn", "local t = {}", "for i = 1, 1e9 do t[-i] = i t[100-i] = nil end"},
	{"fields-colliding", "local t = {} for i = 1, 2000 do t[2^52 + i * (2^32 - 1)] = i end", "local x = t[2^52]"},
	{"fields-resized", "local t = {} for i = 1, 2^12 do t[-i] = i end local n = 2^12", "n = n + 1 t[2^12 - n] = nil t[-n] = n"},
	{"fields-beside-array", longTable + "local n = 0", "n = n - 1 t[n] = nil"},
	{"fields-hashed", longText + "local t = {} for i = 1, 20 do t[-i] = i end", "local x = t[s]"},
	{"fields-nil", "", "local t = {} t[1], t[2], t.a, t.b = nil"},
	{"border", longTable + "t[#t + 1] = 1", chain("#t", "+#t")},
	{"border-hashed", "local t = {" + strings.Repeat("[0] = 1,", 40) + "} for i = 0, 29 do t[2^i] = 1 end", chain("#t", "+#t")},
	{"arg", numbers + "local function f(...) return arg end", "f(unpack(t)) f() f()"},
	{"foreach", numbers, "table.foreach(t, redis.debug) table.foreachi(t, redis.debug)"},
	{"load", "", "load(redis.debug)"},
	{"math-hyperbolic", operations + "local m = math", "m.sinh(m.tanh(m.tanh(c))) m.cosh(a)"},
	{"format-unsigned", "", "local x = ('%#099x%.99o'):format(1e15, 7)"},
	{"pairs", numbers, "for k in pairs(t) do end"},
	{"pairs-fields", "local t = {} for i = 1, 8000 do t['k' .. i] = 1 end", "for k in pairs(t) do end"},
	{"ipairs", numbers, "for k in ipairs(t) do end"},
	{"next", longTable + "for i = 1, #t - 1 do t[i] = nil end", "next(t)"},
	{"select", numbers, "select(2, select(2, select(2, unpack(t))))"},
	{"unpack", "", "unpack(_G, 1000, 8000)"},
	{"assert", numbers, "assert(assert(assert(unpack(t))))"},
	{"type", "local type = type", "type(type(type(1)))"},
	{"tostring", "local tostring = tostring", "tostring({})"},
	{"tostring-number", operations, "tostring(c)"},
	{"tonumber-base", "", "tonumber('ZZZZ!', 36)"},
	{"metatable", "local t, get, set = {}, getmetatable, setmetatable", "get(set(t, t))"},
	{"raw", "local t, get, set, equal = {}, rawget, rawset, rawequal", "equal(get(set(t, 1, 1), 1), 1)"},
	{"loadstring", "", "loadstring('')"},
	{"loadstring-open", "local s = 'return ' .. ('{'):rep(2^18 - 7)", "loadstring(s)"},
	{"loadstring-calls", "local s = ('f{}'):rep(2^16)", "loadstring(s)"},
	{"loadstring-captures", "local s = 'local a,b,c,d,e,f,g ' .. ('return function() '):rep(90) .. ('a=b+c+d+e+f+g '):rep(9) .. ('end '):rep(90)", "loadstring(s)"},
	{"sub", longText + "local sub = s.sub", "sub(sub(s, 2, 9), 2)"},
	{"rep", "local rep = string.rep", "rep(rep('a', 2), 2)"},
	{"rep-long", "", "local x = ('a'):rep(2^24)"},
	{"byte", longText, "s.char(s:byte(1, 7000))"},
	{"upper", longText, "s:upper():lower():reverse()"},
	{"format-integer", "", "local x = ('%d%5x%c'):format(1e15, 7, 65)"},
	{"format-float", operations, "local x = ('%.99f%g'):format(a, a)"},
	{"format-tiny", operations, "local x = ('%.99e%.99f'):format(c, b)"},
	{"format-text", "", "local x = ('%s%99s%q'):format('', '', '')"},
	{"format-percent", "local s = ('%%'):rep(1e4)", "s:format()"},
	{"format-quote", "local s = ('\\0'):rep(1e5)", "local x = ('%q'):format(s)"},
	{"find-short", "local find = string.find", "find('', '')"},
	{"find-plain", longText, "s:find('ab', 1, true)"},
	{"find-long", longText + "local p = s:sub(2^19) .. 1", "s:find(p)"},
	{"find-literal", longText, "s:find('a%d')"},
	{"find-class", longText, "s:find('%d')"},
	{"find-set", longText, "s:find('[%p%c%d%u%s%z]')"},
	{"find-short-set", longText, "s:find('[b]')"},
	{"find-lazy", longText, "s:find('^(.-)%d')"},
	{"find-lazy-literal", longText, "s:find('^(.-)ab')"},
	{"find-greedy", longText, "s:find('^[%w]*b')"},
	{"find-optional", longText, "s:find(('a?'):rep(40) .. 'b')"},
	{"find-captures", longText, "s:find(('('):rep(32) .. (')'):rep(32) .. 'b')"},
	{"find-balanced", longText, "s:find('%bab')"},
	{"find-frontier", longText, "s:find('%f[b]')"},
	{"find-again", longText, "s:find('(a)%1%1%1%1b')"},
	{"match", longText, "s:match('(a)(a)(a)(a)(a)(a)()')"},
	{"gmatch", longText, "for x in s:gmatch('') do end"},
	{"gmatch-start", longText, "s:gmatch('')"},
	{"gsub", longText, "s:gsub('', '')"},
	{"gsub-template", longText, "s:gsub('(a)()', '%1%2%0%%')"},
	{"gsub-table", longText, "s:gsub('.', {a = 'b'})"},
	{"gsub-function", longText, "s:gsub('.', type)"},
	{"insert", longTable, "table.insert(t, 1, 1) table.remove(t, 1)"},
	{"remove", longTable, "table.remove(t, 1) t[#t + 1] = {}"},
	{"insert-last", "local t, insert, remove = {}, table.insert, table.remove", "insert(t, 1) remove(t)"},
	{"insert-sparse", "", "table.insert({}, -1e15, 1)"},
	{"join", "local t = {} for i = 1, 1e4 do t[i] = 'a' end", "table.concat(t, ',')"},
	{"join-numbers", numbers, "table.concat(t)"},
	{"maxn", numbers, "table.maxn(t) table.getn(t)"},
	{"sort", "local t = {}", "for i = 1, 6e4 do t[i] = math.random() end table.sort(t)"},
	{"sort-comparator", numbers, "table.sort(t, rawequal)"},
	{"math", "local m = math", "m.abs(m.ceil(m.floor(m.sqrt(m.deg(m.rad(m.ldexp(m.frexp(m.modf(1e9)))))))))"},
	{"math-series", "local m = math", "m.exp(m.log10(m.pow(m.log(7), m.atan2(m.acos(m.asin(0.3)), m.atan(9)))))"},
	{"math-tan", operations + "local tan = math.tan", "tan(tan(tan(c)))"},
	{"math-log10", "local log10 = math.log10", "log10(log10(log10(1e300)))"},
	{"math-max", numbers, "math.max(unpack(t))"},
	{"math-fmod", operations, "math.fmod(b, c)"},
	{"math-random", "local seed, random = math.randomseed, math.random", "seed(random(1e9))"},
	{"bit", numbers, "bit.bxor(unpack(t))"},
	{"bit-shift", "local b = bit", "b.tohex(b.rol(b.lshift(b.bswap(b.bnot(1e9)), 3), 3))"},
	{"decode", jobText, "cjson.decode(s)"},
	{"decode-tables", "local s = '[' .. ('{},'):rep(1e5) .. '1]'", "cjson.decode(s)"},
	{"decode-numbers", "local s = '[' .. ('1,'):rep(1e5) .. '1]'", "cjson.decode(s)"},
	{"decode-strings", `local s = '[' .. ('"a",'):rep(1e5) .. '1]'`, "cjson.decode(s)"},
	{"decode-text", longText + `s = '"' .. s .. '"'`, "cjson.decode(s)"},
	{"decode-escapes", `local s = '"' .. ('\\u00e9\\n'):rep(1e5) .. '"'`, "cjson.decode(s)"},
	{"decode-spaces", "local s = (' '):rep(1e6) .. 1", "cjson.decode(s)"},
	{"decode-deep", "local s = ('['):rep(2000)", "pcall(cjson.decode, s)"},
	{"encode", jobText + "local t = cjson.decode(s)", "cjson.encode(t)"},
	{"encode-numbers", numbers, "cjson.encode(t)"},
	{"encode-text", longText, "cjson.encode(s)"},
	{"encode-escapes", "local s = ('\\1'):rep(1e5)", "cjson.encode(s)"},
	{"encode-slashes", "local s = ('/'):rep(1e5)", "cjson.encode(s)"},
	{"encode-deep", "local t = {} t[1] = t", "pcall(cjson.encode, t)"},
	{"decode-odd-numbers", "local s = '[' .. ('0x1.8p1,-nan,1.0e1,'):rep(1e4) .. '1]'", "cjson.decode(s)"},
	{"encode-sparse", "cjson.encode_sparse_array(false, 0)", "cjson.encode({[1e6] = 1})"},
	{"json-new", "", "cjson.new()"},
	{"json-settings", "local set = cjson.encode_sparse_array", "set('on', 1000, 1000)"},
	{"msgpack-pack", jobText + "local t = cjson.decode(s)", "cmsgpack.pack(t)"},
	{"msgpack-pack-numbers", numbers, "cmsgpack.pack(t, unpack(t))"},
	{"msgpack-pack-cycle", "local t = {} t[1], t[2] = t, t", "cmsgpack.pack(t)"},
	{"msgpack-unpack", jobText + "s = cmsgpack.pack(cjson.decode(s))", "cmsgpack.unpack(s)"},
	{"msgpack-unpack-numbers", "local s = ('\\255'):rep(7000)", "cmsgpack.unpack(s)"},
	{"msgpack-unpack-tables", "local s = '\\220\\255\\255' .. ('\\145\\144'):rep(65535)", "cmsgpack.unpack(s)"},
	{"msgpack-unpack-nils", "local s = '\\220\\255\\255' .. ('\\192'):rep(65535)", "cmsgpack.unpack(s)"},
	{"msgpack-unpack-deep", "local s = ('\\145'):rep(19000)", "pcall(cmsgpack.unpack, s)"},
	{"struct-pack", numbers + "local f = ('!bi32'):rep(3500)", "struct.pack(f, unpack(t))"},
	{"struct-unpack", longText + "local f = ('dci32'):rep(2000)", "struct.unpack(f, s)"},
	{"struct-size", "local f = ('!i'):rep(1e5)", "struct.size(f)"},
	{"permission", "local check = redis.acl_check_cmd", "check('ping')"},
	{"sha1", longText, "redis.sha1hex(s)"},
	{"sha1-short", "", "redis.sha1hex('')"},
	{"replies", "", "redis.error_reply('x') redis.status_reply('x') redis.setresp(2) redis.log(0, '')"},
	{"command", "local call = redis.call", "call('ping')"},
	{"command-unknown", "local call = redis.pcall", "call('x') call() call({})"},
	{"command-read", "local call = redis.call", "call('get', 'k')"},
	{"command-move", "redis.call('rpush', 'q', 1, 2)", "redis.call('lpush', 'q', redis.call('rpop', 'q'))"},
	{"command-fractions", numbers, "redis.pcall('ping', unpack(t))"},
	{"command-extremes", operations + "local t = {} for i = 1, 7000 do t[i] = c end", "redis.pcall('ping', unpack(t))"},
	{"command-long", longText, "redis.call('echo', s)"},
	{"command-huge", "local s = ('a'):rep(2^24)", "redis.call('echo', s)"},
	{"command-items", numbers + "redis.call('rpush', 'q', unpack(t))", "redis.call('lrange', 'q', 0, -1)"},
	{"command-map", numbers + "redis.setresp(3) redis.call('hset', 'h', unpack(t))", "redis.call('hgetall', 'h')"},
	{"result", "local t = {1.5, '', true, {ok = ''}, {double = 0.1}} for i = 1, 60 do t = {t, t} end", "return t"},
	{"far-array", "local t, n, i = {}, 2^21, 1 for i = 1, n do t[i] = (i * 1664525 + 12345) % n + 1 end", "i = t[t[t[t[t[t[t[t[i]]]]]]]]"},
	{"far-sequence", "local t, n = {}, 2^20 for i = 1, n do t[i] = i end for i = 1, n do local j = math.random(i) t[i], t[j] = t[j], t[i] end", "for i = 1, n - 7000, 7000 do math.max(unpack(t, i, i + 6999)) end"},
	{"far-fields", "local t, n, i = {}, 2^19, -1 for i = 1, n do t[-i] = -((i * 1664525 + 12345) % n + 1) end", "i = t[t[t[t[t[t[t[t[i]]]]]]]]"},
	{"far-links", "local t, n = {}, 2^20 for i = 1, n do t[i] = {} end for i = 1, n do t[i][1] = t[(i * 1664525 + 12345) % n + 1] end local x = t[1]", "x = x" + strings.Repeat("[1]", 50)},
	{"far-tables", "local t, n, i = {}, 2^21, 1 for i = 0, 31 do t[i + 1] = {} end for i = 0, n - 1 do t[i % 32 + 1][(i - i % 32) / 32 + 1] = (i * 1664525 + 12345) % n end", "i = t[i % 32 + 1][(i - i % 32) / 32 + 1]"},
	{"far-closures", "local t, set, n = {}, {}, 2^18 for i = 1, n do local next t[i], set[i] = function() return next end, function(f) next = f end end for i = 1, n do set[i](t[(i * 1664525 + 12345) % n + 1]) end local x = t[1]", "x = x()()()()()()()()"},
	{"far-code", "local t = {} for i = 1, 400 do t[i] = loadstring('local a ' .. ('a=not a '):rep(250)) end", "t[math.random(400)]()"},
	{"far-garbage", "local t = {} for i = 1, 2^20 do t[i] = {} end", "local x = {{}, {}, {}}"},
	{"far-census", "local t, s = {}, ('a'):rep(130) for i = 1, 2^20 do t[i] = s .. i end local u = ('a'):rep(60 * 2^20)", "local x = s:rep(1000)"},
}

func processTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRunaway reports the processor time, the collector's included, that each loop buys with a step. It should stay
// under about 10 ns. With -short, most loops get a twentieth of a script's steps.
func BenchmarkRunaway(b *testing.B) {
	// A node's collector has this much headroom, however little is live.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	for _, loop := range runawayLoops {
		b.Run(loop.name, func(b *testing.B) {
			budget := 500_000_000
			if testing.Short() && !strings.HasPrefix(loop.name, "far-") {
				budget /= 20
			}
			var taken time.Duration
			var spent int
			for b.Loop() {
				m := newScriptMachine(b, entry.Newest, gibibyte)
				runtime.GC()
				start := processTime(b)
				rendered, steps := m.evalWithin(budget, loop.setup+" while true do "+loop.body+" end")
				if taken, spent = taken+processTime(b)-start, spent+steps; !strings.Contains(rendered, "passed its limit") {
					b.Fatal(rendered)
				}
			}
			b.ReportMetric(float64(taken)/float64(spent), "ns/step")
		})
	}
}
