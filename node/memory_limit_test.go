package node

import (
	"log/slog"
	"math"
	"runtime/debug"
	"testing"

	"raftlist/transport/resp"
)

func TestOnlyGOMEMLIMITReplacesTheMemoryLimit(t *testing.T) {
	r, _ := newTestReplica(t)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Setenv("GOGC", "200")
	for variable, want := range map[string]int64{"": r.outbox.Profile().MemoryBytes / 4 * 3, "off": math.MaxInt64} {
		debug.SetMemoryLimit(math.MaxInt64)
		t.Setenv("GOMEMLIMIT", variable)
		governMemory(t.Context(), resp.NewServer(nil, slog.New(slog.DiscardHandler)), r)
		if got := debug.SetMemoryLimit(-1); got != want {
			t.Errorf("with GOGC set and GOMEMLIMIT=%q the limit is %d, want %d", variable, got, want)
		}
	}
}
