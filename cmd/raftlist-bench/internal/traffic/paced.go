package traffic

import (
	"context"
	"math/rand/v2"
	"time"

	"raftlist/transport/pause"
)

// AtRandomMoments calls send about once in each gap, independently of any other client, until ctx ends or send fails.
// Send gets the time to count from. That is the moment it was due if the call before held it up, so that a stall
// counts against all that it delays. A late timer does not count, since it is no fault of the server's.
func AtRandomMoments(ctx context.Context, gap time.Duration, send func(from time.Time) error) error {
	for due := time.Now(); ; {
		due = due.Add(time.Duration(rand.ExpFloat64() * float64(gap)))
		if wait := time.Until(due); wait > 0 {
			pause.For(ctx, wait)
			due = time.Now()
		}
		if ctx.Err() != nil {
			return nil
		}
		if err := send(due); err != nil {
			return err
		}
	}
}
