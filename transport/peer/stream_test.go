package peer

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

func TestEndlessAndAbandonedRequestsAreCutOff(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	for want, size := range map[error]int{errMessageTooLarge: 2 * limit, ErrSilent: 1} {
		near, far := net.Pipe()
		go func() { _, _ = far.Write(make([]byte, size)) }()
		must(t, far.SetDeadline(time.Now().Add(patience)))
		if _, err := io.Copy(io.Discard, newInboundStream(near, func(byte) int { return limit })); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		must(t, far.Close())
	}
}
