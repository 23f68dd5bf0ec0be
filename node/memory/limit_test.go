package memory

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestOnlyGOMEMLIMITReplacesTheMemoryLimit(t *testing.T) {
	const machineBytes = 8 << 30
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Setenv("GOGC", "200")
	for variable, want := range map[string]int64{"": machineBytes / 4 * 3, "off": math.MaxInt64} {
		debug.SetMemoryLimit(math.MaxInt64)
		t.Setenv("GOMEMLIMIT", variable)
		Govern(t.Context(), machineBytes, func() int64 { return 0 })
		if got := debug.SetMemoryLimit(-1); got != want {
			t.Errorf("with GOGC set and GOMEMLIMIT=%q the limit is %d, want %d", variable, got, want)
		}
	}
}
