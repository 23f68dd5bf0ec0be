//go:build external

package compare

import "strings"

// luaTopics are the kinds of generated program. Each @name stands for one of the forms in luaGrammar, and @name* for several.
var luaTopics = map[string][]string{
	"tables": {
		"local t, seen = @constructor, {} @change* return t, seen",
		"local t, seen = @constructor, {} @change* @change* @change* return t, seen, table.maxn(t), select('#', unpack(t))",
		"local t, seen = @constructor, {} @change* return cmsgpack.pack(t), cjson.encode(t)",
		"local t, seen = cmsgpack.unpack(cmsgpack.pack(@constructor)), {} @change* return t, seen",
		"local function f(a, ...) return arg end local t, seen = f(@item, @items* @item), {} @change* return t, seen",
		"local t = {} for i = 1, @length do t[i] = i * @index % 41 end table.sort(t, @order) return t",
	},
	"numbers": {
		"local n = @sum return n, n == n and tostring(n), n == n and n .. ''",
		"return tonumber('@numeral'), tonumber(' @numeral@numeral ')",
		"return string.format('%@flags@width@precision@floatVerb', @number)",
		"return string.format('%@flags@width@precision@integerVerb', @number)",
		"return math.@rounding(@number), math.@choosing(@number, @number)",
		"return bit.@bitwise(@word, @word), bit.tohex(@word, @position)",
		"math.randomseed(@word) return math.random(), math.random(@index), math.random(@position, 99)",
		"return redis.call('echo', @number)",
	},
	"strings": {
		"return string.find('@letter*', '@pattern', @position)",
		"return string.match('@letter*@letter*', '@pattern')",
		"return string.gsub('@letter*@letter*', '@pattern', @replacement)",
		"local all = {} for a, b in string.gfind('@letter*', '@pattern') do all[#all + 1] = {a, b} end return all",
		"local s = '@letter*' return s:sub(@position, @position), s:upper(), s:reverse(), s:rep(@position), s:byte(@position, @position)",
		"return string.format('%@width@precisions|%-@widths|%q', '@letter*', @number, '@letter*@byte')",
	},
	"cjson": {
		"local json = cjson.new() @setting return json.encode(@value)",
		"local json = cjson.new() @setting @setting return json.decode(json.encode(@value))",
		"local json = cjson.new() @setting return json.decode('@json')",
		"local json = cjson.new() @setting return json.decode('@token*')",
		"local json = cjson.new() return json.@settingName(@option)",
	},
	"cmsgpack": {
		"return cmsgpack.pack(@value, @value)",
		"return cmsgpack.unpack(cmsgpack.pack(@value, @value))",
		"return cmsgpack.unpack('@byte*')",
		"return cmsgpack.unpack_one('@byte*@byte*', @position)",
		"return cmsgpack.unpack_limit(cmsgpack.pack(@value, @value, @value), @position, @position)",
	},
	"struct": {
		"return struct.pack('@field*', @packed, @packed, @packed, @packed, @packed)",
		"return struct.unpack('@field*', ('@byte*'):rep(@index), @position)",
		"return struct.size('@field*')",
	},
}

// luaGrammar separates forms with " | ". It avoids two faults of Redis's: the constants 0 and -0 in one function
// are taken for the same, and cjson may drop a key above 2^31 from a table that has smaller ones.
var luaGrammar = splitForms(map[string]string{
	"constructor": "{} | {@items*} | {@items* @items* @items*} | {@entry*} | {@entry* @entry*} | {@entry* unpack({@items*}, 1, @index)} | " +
		"{@items* @items* @items* @items* @items* @items* @items* @items* @items* @items* @entry* @entry* @entry*}",
	"items":  "@item,",
	"entry":  "@item, | [@key] = @item,",
	"item":   "1 | 'a' | true | false | 2.5 | nil | nil",
	"index":  "1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 12 | 16 | 17 | 33",
	"length": "@index | 50 | 200",
	"key":    "@index | @index | @index | -@index | @index.5 | 0 | 'k@index' | '@letter*' | true | false | -1e10",
	"change": "t[@key] = @item; | t[@index] = nil; | t[#t + 1] = @item; | t[#t] = nil; | seen[#seen + 1] = #t; | table.insert(t, @item); | " +
		"table.insert(t, @index, @item); | table.remove(t); | seen[#seen + 1] = table.remove(t, @index); | for i = @index, @length do t[i] = @item end; | " +
		"for i = @length, 1, -@index do t[i] = @item end; | for i = 1, @index do t['f' .. i] = @item end; | " +
		"for k in pairs(t) do if k ~= @key then t[k] = @item end end;",
	"order": "nil | function(a, b) return a > b end | function(a, b) return a % 5 < b % 5 end | function(a, b) return (a or 0) <= (b or 0) end",

	"number": "@magnitude | (-@magnitude)",
	"magnitude": "(#'') | @index | @index.@index | @index@index@index@index@index | @indexe@index | @indexe-@index | (2 ^ @bits) | (2 ^ @bits - 1) | " +
		"(2 ^ @bits + 1) | (1 / @index) | 1700000000123 | 1e100 | 1e-300 | math.huge",
	"bits":        "5 | 7 | 8 | 15 | 16 | 24 | 31 | 32 | 53 | 62 | 63 | 64",
	"sum":         "@number | @number @operator @number | (@sum) @operator '@index'",
	"operator":    "+ | - | * | / | %",
	"numeral":     "@index | -@index | .@index | @index. | e@index | e-@index | 0x@index | 0xfF | + | inf | x | ",
	"flags":       " |  | - | 0 | # | +",
	"width":       " | @index",
	"precision":   " | .@index",
	"floatVerb":   "e | E | f | g | G",
	"integerVerb": "d | i | u | o | x | X",
	"rounding":    "floor | ceil | abs | sqrt | modf | frexp",
	"choosing":    "min | max | fmod | mod",
	"bitwise":     "band | bor | bxor | lshift | rshift | arshift | rol | ror",
	"word":        "@index | -@index | @index@index@index@index | 2 ^ 31 | 2 ^ 32 + @index",
	"position":    "0 | 1 | 1 | 2 | 3 | @index | -@index",

	"letter":      "a | a | b | B | 1 | : | - | ( | ) |   | . | \\n | \\200",
	"pattern":     "@piece | @piece@piece | @piece@piece@piece | ^@piece@piece | @piece@piece$",
	"piece":       "@class | @class@repeat | @class@repeat | (@piece) | (@piece@piece) | () | %b() | %f[%w] | %1",
	"class":       "a | b | : | . | %a | %d | %s | %p | %W | %u | %- | [ab] | [^a] | [a-z1] | [%d:-] | []a]",
	"repeat":      "* | + | - | ?",
	"replacement": "'' | '<%0>' | '%1%%' | '%2' | 7 | {a = 'x', b = false} | string.upper | function(a, b) return b end | 'x', @position",

	"value": "@number | @number | '@letter*@byte' | ('x'):rep(2 ^ @index % 300) | true | false | cjson.null | @constructor | " +
		"{@value, @value} | {id = @value, ['k@index'] = @value} | {[@index] = @value} | {[1700000000123] = @value}",
	"setting": " |  | json.encode_sparse_array(true); | json.encode_sparse_array(false, @index, @index); | json.encode_sparse_array(nil, 0); | " +
		"json.encode_max_depth(2); | json.decode_max_depth(2); | json.encode_number_precision(3); | json.encode_invalid_numbers(true); | " +
		"json.encode_invalid_numbers('null'); | json.decode_invalid_numbers(false);",
	"settingName": "encode_sparse_array | encode_max_depth | decode_max_depth | encode_number_precision | encode_keep_buffer | " +
		"encode_invalid_numbers | decode_invalid_numbers",
	"option":   " | nil | true | false | 'on' | 'off' | 'null' | @position | {} | @argument, @argument, @argument",
	"argument": "nil | true | @position",
	"json":     `@numeral | "@escape*" | null | true | [] | {} | [@json, @json] | {"a": @json, "k@index":@json , "@escape":@json}`,
	"escape":   `a | \200 | \\n | \\/ | \\u00e9 | \\u0000 | \\ud83d\\ude00`,
	"token":    `@json | @numeral | [ | ] | { | } | : | , | " |   | \\ | \\ud83d | nan | -Infinity | 01 | tru | \000`,

	"byte": `\000 | \001 | \002 | \003 | \097 | \127 | \128 | \129 | \130 | \144 | \146 | \147 | \161 | \163 | \192 | \193 | \194 | \195 | \196 | ` +
		`\202 | \203 | \204 | \205 | \206 | \207 | \208 | \209 | \210 | \211 | \217 | \218 | \219 | \220 | \221 | \222 | \223 | \224 | \255`,
	"field":  "b | B | h | H | l | L | T | i | I | i1 | i3 | I5 | i8 | I16 | i33 | f | d | x | s | c | c2 | c0 | Bc0 | < | > | ! | !4 | !3 |   | y",
	"packed": "@number | @word | '@index@index' | '@index@index'",
})

func splitForms(rules map[string]string) map[string][]string {
	split := map[string][]string{}
	for name, forms := range rules {
		split[name] = strings.Split(forms, " | ")
	}
	return split
}

// program picks one of some forms, and expands it.
func (g generator) program(forms []string) string {
	var text strings.Builder
	for rest := forms[g.IntN(len(forms))]; rest != ""; {
		plain, after, found := strings.Cut(rest, "@")
		if text.WriteString(plain); !found {
			break
		}
		name := longestRule(after)
		after, several := strings.CutPrefix(after[len(name):], "*")
		count := 1
		if several {
			count = g.IntN(8)
		}
		for range count {
			text.WriteString(g.program(luaGrammar[name]))
		}
		rest = after
	}
	return text.String()
}

func longestRule(text string) (longest string) {
	for name := range luaGrammar {
		if len(name) > len(longest) && strings.HasPrefix(text, name) {
			longest = name
		}
	}
	return longest
}
