package traffic

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/transport/pause"
)

const meanGap = 50 * time.Millisecond

// AtRandomMoments calls send about 20 times a second, independently of any other client, until ctx ends or send fails.
// Send gets the time to count from. That is the moment it was due if the call before held it up, so that a stall
// counts against all that it delays. A late timer does not count, since it is no fault of the server's.
func AtRandomMoments(ctx context.Context, send func(from time.Time) error) error {
	for due := time.Now(); ; {
		due = due.Add(time.Duration(rand.ExpFloat64() * float64(meanGap)))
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

// PacedPush times single pushes to one list, at random moments.
func PacedPush(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
	s := NewScratch(route, load)
	defer s.Close(&err)
	push := []string{"RPUSH", s.NewKey(), s.Payload}
	producers, err := s.clients(ctx, route, load, sending(some(respclient.Integer), func() []string { return push }))
	if err != nil {
		return Sample{}, err
	}
	return Paced(ctx, producers, load.Duration)
}

// PacedWakeUp times such pushes through a route's first address until
// one of as many consumers, blocked on its second, has the element.
func PacedWakeUp(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
	s := NewScratch(route, load)
	defer s.Close(&err)
	var (
		list, start = s.NewKey(), time.Now()
		onTheWay    atomic.Int64
		latencies   Histogram
	)
	// An element says when it was sent.
	producers, err := s.clients(ctx, rig.Route{Addrs: route.Addrs[:1]}, load, sending(some(respclient.Integer), func() []string {
		onTheWay.Add(1)
		return []string{"RPUSH", list, fmt.Sprintf("%0*d", load.Size, time.Since(start))}
	}))
	if err != nil {
		return Sample{}, err
	}
	consume := func(ctx context.Context) error {
		return KeepAsking(ctx, route.Addrs[1:], load.Clients, 0, []string{"BLPOP", list, "0"}, func(reply respclient.Reply) bool {
			if len(reply.Items) != 2 {
				return false
			}
			sent, err := strconv.ParseInt(reply.Items[1].String(), 10, 64)
			latencies.Record(time.Since(start) - time.Duration(sent))
			return err == nil && onTheWay.Add(-1) >= 0
		})
	}
	err = rig.Meanwhile(ctx, consume, func(ctx context.Context) error {
		const untilBlocked = 100 * time.Millisecond
		if err := rig.Sleep(ctx, untilBlocked); err != nil {
			return err
		}
		if _, err := Paced(ctx, producers, load.Duration); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(ctx, rig.ReplyTimeout, errors.New("an element reached no consumer"))
		defer cancel()
		return rig.Poll(ctx, func() bool { return onTheWay.Load() == 0 })
	})
	return latencies.sample(0), err
}

// KeepAsking has workers repeat a blocking command until ctx ends. Their starts are spread evenly over a time.
func KeepAsking(ctx context.Context, addrs []string, workers int, spread time.Duration, command []string, accept func(respclient.Reply) bool) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range workers {
		group.Go(func() error {
			pause.For(ctx, spread*time.Duration(i)/time.Duration(workers))
			err := askUntilClosed(ctx, addrs[i%len(addrs)], command, accept)
			if ctx.Err() != nil {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

func askUntilClosed(ctx context.Context, addr string, command []string, accept func(respclient.Reply) bool) error {
	conn, err := respclient.Dial(ctx, addr)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	for {
		reply, err := conn.Do(command...)
		if err != nil {
			return fmt.Errorf("%s: %w", command[0], err)
		}
		if !accept(reply) {
			return WrongReply(command[0], reply)
		}
	}
}
