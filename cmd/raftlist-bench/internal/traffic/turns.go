package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Pace is how long and how often each figure is measured.
type Pace struct {
	Duration time.Duration `default:"${duration=300ms}" help:"Length of one measurement."`
	Rounds   int           `default:"${rounds=3}" help:"Measurements of each figure; the table gives their median."`
}

func (p Pace) Check() error {
	if p.Duration <= 0 || p.Rounds < 1 {
		return errors.New("--duration and --rounds must be positive")
	}
	return nil
}

// MeasureFunc takes one sample.
type MeasureFunc func(context.Context, rig.Route, Load) (Sample, error)

// Turn is one figure to measure.
type Turn struct {
	Measure MeasureFunc
	Route   rig.Route
	Load    Load
}

// Through gives a turn to each route.
func Through(measure MeasureFunc, load Load, routes ...rig.Route) []Turn {
	var turns []Turn
	for _, route := range routes {
		turns = append(turns, Turn{measure, route, load})
	}
	return turns
}

// Series is one turn's sample from each round.
type Series []Sample

// Median takes the median of each figure.
func (s Series) Median() Sample {
	var rates, p50s, p99s []float64
	for _, sample := range s {
		rates, p50s, p99s = append(rates, sample.Rate), append(p50s, sample.P50), append(p99s, sample.P99)
	}
	return Sample{Rate: Median(rates), P50: Median(p50s), P99: Median(p99s)}
}

// RateOver is the median of each round's ratio, which a drift in the machine's speed leaves alone.
func (s Series) RateOver(baseline Series) float64 {
	var ratios []float64
	for round, sample := range s {
		ratios = append(ratios, sample.Rate/baseline[round].Rate)
	}
	return Median(ratios)
}

// Rounds measures each turn so many times, forwards and then backwards, so that neither a change in the machine's
// speed nor what the last turn left to do favours one. It fails if a cluster's roles may have changed meanwhile.
func Rounds(ctx context.Context, rounds int, turns []Turn, clusters ...*rig.Servers) ([]Series, error) {
	terms := func() (sum uint64) {
		for _, s := range clusters {
			sum += rig.NewestTerm(ctx, s.Cluster)
		}
		return sum
	}
	before, series := terms(), make([]Series, len(turns))
	for round := range rounds {
		order := slices.All(turns)
		if round%2 == 1 {
			order = slices.Backward(turns)
		}
		for i, turn := range order {
			sample, err := turn.Measure(ctx, turn.Route, turn.Load)
			if err != nil {
				return nil, fmt.Errorf("through %s: %w", turn.Route.Name, err)
			}
			series[i] = append(series[i], sample)
		}
	}
	if terms() > before {
		return nil, errors.New("the cluster held an election, so the figures would mix roles")
	}
	return series, nil
}

// InTurns returns each turn's medians from Rounds.
func InTurns(ctx context.Context, s *rig.Servers, rounds int, turns []Turn) ([]Sample, error) {
	series, err := Rounds(ctx, rounds, turns, s)
	var medians []Sample
	for _, samples := range series {
		medians = append(medians, samples.Median())
	}
	return medians, err
}
