package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"raftlist/cmd/internal/respclient"
)

// idlePause lets the servers go quiet before each push, as when a worker has been waiting.
const idlePause = 2 * time.Millisecond

// wakeUp times one push at a time on its way to a blocked consumer.
type wakeUp struct{}

// routes are all pairs of a producer's node and a consumer's.
func (wakeUp) routes(nodes []endpoint) []route {
	var routes []route
	for _, producer := range nodes {
		for _, consumer := range nodes {
			routes = append(routes, route{
				name:  producer.name + " > " + consumer.name,
				addrs: []string{producer.addr, consumer.addr},
			})
		}
	}
	return routes
}

func (wakeUp) measure(ctx context.Context, route route, load load) (_ sample, err error) {
	scratch := newScratch(route, load)
	defer scratch.close(&err)
	pair := wakePair{list: scratch.newKey(), payload: scratch.payload}
	if pair.producer, err = scratch.dial(ctx, route.addrs[0]); err != nil {
		return sample{}, err
	}
	if pair.consumer, err = scratch.dial(ctx, route.addrs[len(route.addrs)-1]); err != nil {
		return sample{}, err
	}
	end := time.Now().Add(load.Duration)
	deadline := end.Add(replyTimeout)
	if err := errors.Join(pair.producer.SetDeadline(deadline), pair.consumer.SetDeadline(deadline)); err != nil {
		return sample{}, err
	}
	var latencies histogram
	for ctx.Err() == nil {
		if err := pair.block(); err != nil {
			return sample{}, err
		}
		time.Sleep(idlePause)
		latency, err := pair.wake()
		if err != nil {
			return sample{}, err
		}
		latencies.record(latency)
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
		return wrongReply("LLEN", length)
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
	if len(popped.Items) != 2 || !isElement(&popped.Items[1], p.payload) {
		return 0, wrongReply("BLPOP", popped)
	}
	return latency, nil
}
