package frame

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var (
	small = Limits{ElementBytes: 16, CommandBytes: 64, Arguments: 4, LineBytes: 32}
	large = Limits{ElementBytes: 16 << 20, CommandBytes: 32 << 20, Arguments: 1 << 20, LineBytes: 64 << 10}
)

// feed gives a reader input in reads of at most step bytes, and visits all that it finds.
func feed(r *Reader, input []byte, step int, visit func([][]byte, error)) {
	source := bytes.NewReader(input)
	limited := &io.LimitedReader{R: source}
	for {
		args, err := r.Next()
		if args != nil || err != nil {
			visit(args, err)
		} else if limited.N = int64(step); r.Fill(limited) != nil {
			return
		}
		if _, final := err.(ProtocolError); final {
			return
		}
	}
}

func findings(r *Reader, input string, step int) (found []string) {
	feed(r, []byte(input), step, func(args [][]byte, err error) {
		if err != nil {
			text, _, _ := strings.Cut(err.Error(), ";")
			found = append(found, text)
		} else {
			found = append(found, fmt.Sprintf("%q", args))
		}
	})
	return found
}

const (
	ping    = "*1\r\n$4\r\nPING\r\n"
	gotPing = `["PING"]`
	element = "$16\r\n0123456789abcdef\r\n"
)

var cases = map[string][]string{
	ping + "*2\r\n$0\r\n\r\n$2\r\n\r\n\r\n": {gotPing, `["" "\r\n"]`},
	"*0\r\n*-1\r\n\r\n \n" + ping:           {gotPing},
	`a "\x00\xfF\n" '\'\n' b"c d"` + "\r\n": {`["a" "\x00\xff\n" "'\\n" "bc d"]`},
	"a \"b\\\n":                             {"Protocol error: unbalanced quotes in request"},
	"*1\r\n$9223372036854775807\r\n":        {"Protocol error: invalid bulk length"},
	"*1\r\n$536870913\r\n":                  {"Protocol error: invalid bulk length"},
	"*1\r\n$-0\r\n\r\n":                     {"Protocol error: invalid bulk length"},
	"*1\r\n$-2\r\n":                         {"Protocol error: invalid bulk length"},
	"*1\r\n$+1\r\na\r\n":                    {"Protocol error: invalid bulk length"},
	"*1\r\n$01\r\na\r\n":                    {"Protocol error: invalid bulk length"},
	"*01\r\n$1\r\na\r\n":                    {"Protocol error: invalid multibulk length"},
	"*1\r\n$1\r\nabc":                       {"Protocol error: invalid CRLF in request"},
	"$1 a\r\n":                              {`["$1" "a"]`},
	"*1\r\n\r\n":                            {"Protocol error: expected '$', got '\r'"},
	"*2147483648\r\n":                       {"Protocol error: invalid multibulk length"},
	"*\r\n":                                 {"Protocol error: invalid multibulk length"},
	"*0\r0\r00":                             {"Protocol error: invalid multibulk length"},
	"*1\rx":                                 {"Protocol error: invalid multibulk length"},
	"*2147483647\r\n":                       {"a command can have at most 4 arguments"},
	strings.Repeat("a", 32) + "\n":          {`["` + strings.Repeat("a", 32) + `"]`},
	strings.Repeat("a", 33) + "\n":          {"Protocol error: too big inline request"},
	"*" + strings.Repeat("1", 32):           {"Protocol error: too big mbulk count string"},
	"*1\r\n$" + strings.Repeat("1", 32):     {"Protocol error: too big bulk count string"},
	"*1\r\n" + element:                      {`["0123456789abcdef"]`},
	"*2\r\n$17\r\n" + ping + "abc\r\n" + element + ping: {"an argument can be at most 16 bytes", gotPing},
	"*4\r\n" + strings.Repeat(element, 4) + ping:        {"a command can be at most 64 bytes", gotPing},
	"*5\r\n" + strings.Repeat("$1\r\na\r\n", 5) + ping:  {"a command can have at most 4 arguments", gotPing},
	"*5\r\n" + strings.Repeat(element, 5) + ping:        {"a command can have at most 4 arguments", gotPing},
}

func TestFindingsDoNotDependOnHowInputArrives(t *testing.T) {
	for input, want := range cases {
		for step := 1; step <= len(input); step++ {
			if got := findings(&Reader{Limits: small}, input, step); !slices.Equal(got, want) {
				t.Fatalf("%q in reads of %d gave %q, want %q", input, step, got, want)
			}
		}
	}
}

func TestOrdinaryCommandsNeedNoScanner(t *testing.T) {
	r := Reader{Limits: large}
	for _, length := range []int{0, 9, 10, 99, 100, 10_000} {
		command := fmt.Sprintf("*2\r\n$4\r\nECHO\r\n$%d\r\n%s\r\n", length, strings.Repeat("a", length))
		if size := r.readWhole([]byte(command + ping)); size != len(command) {
			t.Errorf("with an argument of %d bytes, %d of %d were read", length, size, len(command))
		}
	}
}

func TestBoundaries(t *testing.T) {
	commands := []string{ping, "a b\r\n", "*0\r\n", "*5\r\n" + strings.Repeat(element, 5), ping}
	for _, consume := range []bool{false, true} {
		r := Reader{Limits: small}
		for _, command := range commands {
			for i := range len(command) {
				if consume {
					findings(&r, command[i:i+1], 1)
				} else if err := r.Fill(strings.NewReader(command[i : i+1])); err != nil {
					t.Fatal(err)
				}
				if got := r.AtBoundary(); got != (i == len(command)-1) {
					t.Fatalf("AtBoundary after %q is %v", command[:i+1], got)
				}
			}
		}
	}
}

func TestMemoryFollowsWhatHasArrived(t *testing.T) {
	for name, test := range map[string]struct {
		input    string
		maxBytes uint64
	}{
		"a promised element":    {"*1\r\n$16777216\r\nabc", 64 << 10},
		"promised arguments":    {"*1048576\r\n$1\r\na\r\n", 64 << 10},
		"a refused element":     {"*1\r\n$20000000\r\n" + strings.Repeat("a", 20_000_000), 4 * pipelineBytes},
		"a long inline command": {strings.Repeat("a ", 16<<10) + "\r\n", 4 << 20},
	} {
		var before, after runtime.MemStats
		input := []byte(test.input)
		runtime.ReadMemStats(&before)
		feed(&Reader{Limits: large}, input, 1<<20, func([][]byte, error) {})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > test.maxBytes {
			t.Errorf("%s allocated %d bytes", name, used)
		}
	}
}

// Starting afresh on each read would take hours here.
func TestManyArgumentsArrivingByteByByte(t *testing.T) {
	const count = 200_000
	r, got := Reader{Limits: large}, 0
	feed(&r, fmt.Appendf(nil, "*%d\r\n%s*1\r\n$4\r\nPI", count, strings.Repeat("$1\r\na\r\n", count)), 1, func(args [][]byte, _ error) { got += len(args) })
	if got != count {
		t.Fatalf("got %d arguments, want %d", got, count)
	}
	if r.Shrink(); r.Footprint() > 2*initialBytes {
		t.Errorf("%d bytes are held after shrinking", r.Footprint())
	}
	if rest := findings(&r, "NG\r\n", 1); !slices.Equal(rest, []string{gotPing}) {
		t.Errorf("the command cut by shrinking became %q", rest)
	}
}

func TestAppendingToAnArgumentLeavesTheNextAlone(t *testing.T) {
	var seconds []string
	feed(&Reader{Limits: small}, []byte("*2\r\n$1\r\na\r\n$1\r\nb\r\na b\n"), 100, func(args [][]byte, _ error) {
		args[0] = append(args[0], "12345678"...)
		seconds = append(seconds, string(args[1]))
	})
	if !slices.Equal(seconds, []string{"b", "b"}) {
		t.Errorf("the second arguments became %q", seconds)
	}
}

func FuzzReader(f *testing.F) {
	for input := range cases {
		f.Add([]byte(input), uint8(3))
	}
	f.Fuzz(func(t *testing.T, input []byte, step uint8) {
		whole, pieces := findings(&Reader{Limits: small}, string(input), len(input)+1), findings(&Reader{Limits: small}, string(input), int(step)+1)
		if !slices.Equal(whole, pieces) {
			t.Fatalf("whole: %q; in pieces: %q", whole, pieces)
		}
		r := Reader{Limits: small}
		feed(&r, input, int(step)+1, func(args [][]byte, err error) {
			atBoundary := r.AtBoundary()
			switch err.(type) {
			case ProtocolError:
				if _, again := r.Next(); again != err || !atBoundary {
					t.Fatalf("after %v came %v, and AtBoundary is %v", err, again, atBoundary)
				}
			case TooLargeError:
			case nil:
				checkRoundTrip(t, args)
			default:
				t.Fatalf("redcon refused a checked command: %v", err)
			}
		})
	})
}

func checkRoundTrip(t *testing.T, args [][]byte) {
	encoded := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		encoded = fmt.Appendf(encoded, "$%d\r\n%s\r\n", len(arg), arg)
	}
	if again := findings(&Reader{Limits: large}, string(encoded), len(encoded)); !reflect.DeepEqual(again, []string{fmt.Sprintf("%q", args)}) {
		t.Fatalf("%q came back as %q", args, again)
	}
}
