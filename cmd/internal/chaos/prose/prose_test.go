package prose

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for want, got := range map[string]string{
		"1 fault":          Counted(1, "fault"),
		"1,002,003 faults": Counted(1002003, "fault"),
		"0.5 ms":           Duration(500 * time.Microsecond),
		"999 ms":           Duration(time.Second - 1),
		"2.3 s":            Duration(2345 * time.Millisecond),
		"-13 h":            Duration(-13 * time.Hour),
		"":                 List(nil),
		"a":                List([]string{"a"}),
		"a, b and c":       List([]string{"a", "b", "c"}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
