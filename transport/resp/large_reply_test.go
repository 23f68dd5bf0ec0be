package resp

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"raftlist/transport/resp/budget"
)

func TestAReplyLargerThanAllBuffersReachesAClientThatKeepsReading(t *testing.T) {
	const elements, size = 40, 1 << 20
	f := start(t, buffersOf(1<<20), func(s *Server) { s.limits.unsentBytes = 2 << 20 })
	reader, other := f.dial(), f.dial()
	for i := range elements {
		other.write(encode("RPUSH", "q", strings.Repeat("x", size)))
		other.expect(fmt.Sprint(":", i+1))
	}
	reader.send(fmt.Sprint("LPOP q ", elements))
	left := int64(len(fmt.Sprintf("*%d\r\n", elements)) + elements*(len(fmt.Sprintf("$%d\r\n\r\n", size))+size))
	for range budget.StalledReviews + 5 {
		read, err := io.CopyN(io.Discard, reader.TCPConn, 2*budget.PaceBytes)
		reader.must(err)
		left -= read
		f.server.budget.AwaitReview(t.Context())
	}
	other.check("LLEN q", ":0")
	_, err := io.CopyN(io.Discard, reader.TCPConn, left)
	reader.must(err)
	reader.check("PING", "+PONG")
}
