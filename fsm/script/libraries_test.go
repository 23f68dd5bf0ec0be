package script_test

import (
	"bytes"
	"testing"

	"raftlist/fsm/reply"
	"raftlist/fsm/script"
	"raftlist/fsm/script/lua"
)

func mustCompile(tb testing.TB, source string) *script.Program {
	program, err := script.Compile(source, rules)
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

// FuzzDecoders checks that no input faults a decoder, and that what one gives can be encoded and read back.
func FuzzDecoders(f *testing.F) {
	for _, seed := range [][2]string{
		{"\x93\x01\xc0\x82\xa1a\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\x90\xd1\xff\x00", ">!4bi3c0s"},
		{"\xdd\xff\xff\xff\xff\xdb\xff\xff\xff\xff", "<Bc0xi32df"},
		{`{"a":[-0x1.8p1,nan,1e+2,"\ud83d\ude00",null]}`, "c2147483647i0"},
	} {
		f.Add([]byte(seed[0]), []byte(seed[1]))
	}
	runner, program := script.NewRunner(), mustCompile(f, `
		local data, format = ARGV[1], ARGV[2]
		local function same(a, b)
			if type(a) ~= 'table' or type(b) ~= 'table' then return a == b or a ~= a or type(a) == 'table' and b == nil end
			for k, v in pairs(a) do if type(k) ~= 'table' and not same(v, b[k]) then return false end end
			return true
		end
		local ok, value = pcall(cmsgpack.unpack, data)
		if ok and not same(value, cmsgpack.unpack(cmsgpack.pack(value))) then return 'cmsgpack' end
		pcall(cmsgpack.unpack_limit, data, 2, #format)
		pcall(function() cjson.encode(cjson.decode(data)) end)
		pcall(function() struct.pack(format, struct.unpack(format, data)) end)
		pcall(struct.size, format)`)
	f.Fuzz(func(t *testing.T, data, format []byte) {
		var out reply.Writer
		outcome := runner.Run(smallRequest(program, [][]byte{data, format}), newHost(), &out)
		if outcome.Limit == lua.Fault || outcome.Limit == lua.NoLimit && string(out.Bytes()) != "$-1\r\n" {
			t.Fatalf("the reply is %q", out.Bytes())
		}
	})
}

// fixedHost answers every command with one reply.
type fixedHost struct {
	echoHost
	rendered []byte
}

func (h fixedHost) Call(_ [][]byte, out *reply.Writer, _, _ int) script.Work {
	out.Raw(h.rendered)
	return script.Work{}
}

func TestEveryTypeOfReplyPassesThroughAScript(t *testing.T) {
	rendered := []byte("*7\r\n(123456789012345678901234567890\r\n=6\r\nmkd:a\n\r\n#t\r\n#f\r\n,1.5\r\n%1\r\n:1\r\n+OK\r\n~1\r\n$1\r\na\r\n")
	program, out := mustCompile(t, "redis.setresp(3) return redis.call('x')"), reply.Writer{RESP3: true}
	script.NewRunner().Run(smallRequest(program, nil), fixedHost{rendered: rendered}, &out)
	if !bytes.Equal(out.Bytes(), rendered) {
		t.Errorf("got %q", out.Bytes())
	}
}
