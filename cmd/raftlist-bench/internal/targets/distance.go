package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

func distantPush(through role) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		load := t.load().Shaped(50, 1)
		routes, err := t.routes(ctx, through)
		if err != nil {
			return err
		}
		nats, err := t.natsTurn(ctx, traffic.Paced, through, load)
		if err != nil {
			return err
		}
		return t.inRoundTrips(ctx, append(traffic.Through(traffic.PacedPush, load, routes...), nats...))
	}
}

func distantWakeUp(ctx context.Context, t *trial) error {
	routes, err := t.routes(ctx, follower, otherFollower)
	if err != nil {
		return err
	}
	return t.inRoundTrips(ctx, traffic.Through(traffic.PacedWakeUp, t.load().Shaped(50, 1), routes...))
}

// inRoundTrips prints median latencies over the round trip, which is measured all the while.
func (t *trial) inRoundTrips(ctx context.Context, turns []traffic.Turn) error {
	var (
		roundTrips traffic.Histogram
		got        []traffic.Series
	)
	err := rig.Meanwhile(ctx, func(ctx context.Context) error { return ping(ctx, t.ours, &roundTrips) }, func(ctx context.Context) (err error) {
		got, err = t.rounds(ctx, turns)
		return err
	})
	if err != nil {
		return err
	}
	rtt := roundTrips.QuantileMillis(0.5)
	details := []string{fmt.Sprintf("RTT %.2f ms", rtt)}
	for i, turn := range turns {
		sample := got[i].Median()
		details = append(details, fmt.Sprintf("%s %.2f ms (%.2f RTT), p99 %.1f ms", turn.Route.Name, sample.P50, sample.P50/rtt, sample.P99))
	}
	t.print(got[0].Median().P50/rtt, "%.2f RTT", details)
	return nil
}

// ping times a byte's way through a relay and back, until ctx ends.
func ping(ctx context.Context, s *rig.Servers, roundTrips *traffic.Histogram) error {
	listener, err := net.Listen("tcp", localcluster.Loopback(0))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	go func() {
		if echo, err := listener.Accept(); err == nil {
			// The wrappers keep io.Copy from splicing. A failure shows as a ping that gets no answer.
			_, _ = io.Copy(struct{ io.Writer }{echo}, struct{ io.Reader }{echo})
			_ = echo.Close()
		}
	}()
	distant, err := s.Distant(listener.Addr().String())
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", distant)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return traffic.AtRandomMoments(ctx, func(time.Time) error {
		var message [1]byte
		sent := time.Now()
		deadlineErr := conn.SetDeadline(sent.Add(rig.ReplyTimeout))
		_, writeErr := conn.Write(message[:])
		_, err := conn.Read(message[:])
		roundTrips.Record(time.Since(sent))
		return errors.Join(deadlineErr, writeErr, err)
	})
}
