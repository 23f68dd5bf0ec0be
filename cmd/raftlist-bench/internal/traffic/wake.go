package traffic

import (
	"cmp"
	"context"
	"errors"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// idlePause lets the servers go quiet before each push, as when a worker has been waiting.
const idlePause = 2 * time.Millisecond

// WakeUp times one push at a time on its way to a blocked consumer.
type WakeUp struct{}

// Routes are all pairs of a producer's node and a consumer's.
func (WakeUp) Routes(nodes []rig.Endpoint) []rig.Route {
	var routes []rig.Route
	for _, producer := range nodes {
		for _, consumer := range nodes {
			routes = append(routes, rig.Route{
				Name:  producer.Name + " > " + consumer.Name,
				Addrs: []string{producer.Addr, consumer.Addr},
			})
		}
	}
	return routes
}

func (WakeUp) Measure(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
	scratch := NewScratch(route, load)
	defer scratch.Close(&err)
	pair := wakePair{list: scratch.NewKey(), payload: scratch.Payload}
	if pair.producer, err = scratch.Dial(ctx, route.Addrs[0]); err != nil {
		return Sample{}, err
	}
	if pair.consumer, err = scratch.Dial(ctx, route.Addrs[len(route.Addrs)-1]); err != nil {
		return Sample{}, err
	}
	end := time.Now().Add(load.Duration)
	deadline := end.Add(rig.ReplyTimeout)
	if err := errors.Join(pair.producer.SetDeadline(deadline), pair.consumer.SetDeadline(deadline)); err != nil {
		return Sample{}, err
	}
	var latencies Histogram
	for ctx.Err() == nil {
		if err := pair.block(); err != nil {
			return Sample{}, err
		}
		time.Sleep(idlePause)
		latency, err := pair.wake()
		if err != nil {
			return Sample{}, err
		}
		latencies.Record(latency)
		if time.Now().After(end) {
			break
		}
	}
	return latencies.sample(0), context.Cause(ctx)
}

type wakePair struct {
	producer, consumer *respclient.Conn
	list, payload      string
}

// block returns once the consumer waits. Commands that arrive in one packet
// run together, so the reply to LLEN shows that the BLPOP behind it is in line.
func (p wakePair) block() error {
	pipeline := respclient.AppendCommand(respclient.AppendCommand(nil, "LLEN", p.list), "BLPOP", p.list, "0")
	if _, err := p.consumer.Write(pipeline); err != nil {
		return err
	}
	length, err := p.consumer.Receive()
	if err == nil && length.String() != "0" {
		return WrongReply("LLEN", length)
	}
	return err
}

func (p wakePair) wake() (time.Duration, error) {
	// A refused push wakes nobody, so its reply is read meanwhile and ends the wait.
	pushed := make(chan error, 1)
	go func() {
		_, err := p.producer.Receive()
		if err != nil {
			pushed <- err
			_ = p.consumer.Close()
		}
		close(pushed)
	}()
	start := time.Now()
	if err := p.producer.Send("RPUSH", p.list, p.payload); err != nil {
		return 0, err
	}
	popped, err := p.consumer.Receive()
	latency := time.Since(start)
	if err := cmp.Or(<-pushed, err); err != nil {
		return 0, err
	}
	if len(popped.Items) != 2 || !IsElement(&popped.Items[1], p.payload) {
		return 0, WrongReply("BLPOP", popped)
	}
	return latency, nil
}
