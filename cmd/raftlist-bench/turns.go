package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"raftlist/transport/pause"
)

// standardLoad is the shape that other measurements start from.
func standardLoad(duration time.Duration) load {
	return load{Clients: 50, Pipeline: 16, Size: 100, Duration: duration, ListMiB: 64}
}

func (l load) shaped(clients, pipeline int) load {
	l.Clients, l.Pipeline = clients, pipeline
	return l
}

// pace is how long and how often each figure is measured.
type pace struct {
	Duration time.Duration `default:"${duration=300ms}" help:"Length of one measurement."`
	Rounds   int           `default:"${rounds=3}" help:"Measurements of each figure; the table gives their median."`
}

func (p pace) check() error {
	if p.Duration <= 0 || p.Rounds < 1 {
		return errors.New("--duration and --rounds must be positive")
	}
	return nil
}

type measureFunc func(context.Context, route, load) (sample, error)

// turn is one figure to measure.
type turn struct {
	measure measureFunc
	route   route
	load    load
}

func through(measure measureFunc, load load, routes ...route) []turn {
	var turns []turn
	for _, route := range routes {
		turns = append(turns, turn{measure, route, load})
	}
	return turns
}

// inTurns returns each turn's medians. It alternates, so that a change in the
// machine's speed affects all alike, and fails if roles may have changed meanwhile.
func (s *servers) inTurns(ctx context.Context, rounds int, turns []turn) ([]sample, error) {
	term := newestTerm(ctx, s.cluster)
	var results table
	for range rounds {
		for i, turn := range turns {
			sample, err := turn.measure(ctx, turn.route, turn.load)
			if err != nil {
				return nil, fmt.Errorf("through %s: %w", turn.route.name, err)
			}
			results.add(fmt.Sprint(i), sample)
		}
	}
	if newestTerm(ctx, s.cluster) > term {
		return nil, errors.New("the cluster held an election, so the figures would mix roles")
	}
	var medians []sample
	for _, name := range results.routes {
		medians = append(medians, results.median(name))
	}
	return medians, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	pause.For(ctx, d)
	return context.Cause(ctx)
}
