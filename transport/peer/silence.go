package peer

import (
	"errors"
	"net"
	"os"
	"time"
)

const silenceTick = 100 * time.Millisecond

// ErrSilent reports that a peer has sent nothing for too long.
var ErrSilent = errors.New("the peer has gone silent")

// watchfulReader fails when nothing arrives for about its patience. It counts
// short deadlines instead of setting one long one: a pause of this process,
// however long, then costs one tick, and busy reading touches no timer.
type watchfulReader struct {
	conn     net.Conn
	patience time.Duration
	ticking  bool
}

func (r *watchfulReader) Read(p []byte) (int, error) {
	for waited := time.Duration(0); waited <= r.patience; waited += silenceTick {
		if !r.ticking {
			r.ticking = true
			if err := r.conn.SetReadDeadline(time.Now().Add(silenceTick)); err != nil {
				return 0, err
			}
		}
		n, err := r.conn.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if r.ticking = false; n > 0 {
			return n, nil
		}
	}
	return 0, ErrSilent
}

// readIdle waits for as long as it takes.
func (r *watchfulReader) readIdle(p []byte) (int, error) {
	if r.ticking {
		r.ticking = false
		if err := r.conn.SetReadDeadline(time.Time{}); err != nil {
			return 0, err
		}
	}
	return r.conn.Read(p)
}
