package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

type typesCommand struct {
	Only    []string     `default:"hash,set,zset,lex,stream,bitfield,script,keys" help:"Types to measure."`
	Rows    []string     `placeholder:"COMMAND" help:"Measure only the rows that name one of these commands (default: all)."`
	Few     int          `default:"100" help:"The small size."`
	Members int          `default:"1000000" help:"The large size."`
	Pace    traffic.Pace `embed:""`
	Setup   rig.Setup    `embed:""`
}

func (c *typesCommand) chosen() ([]traffic.Family, error) {
	families, err := report.Choose("--only", c.Only, traffic.TypeFamilies(), func(f traffic.Family) string { return f.Name })
	if err != nil || len(c.Rows) == 0 {
		return families, err
	}
	for _, command := range c.Rows {
		isNamed := func(p traffic.Probe) bool { return p.Names(command) }
		if !slices.ContainsFunc(families, func(f traffic.Family) bool { return slices.ContainsFunc(f.Probes, isNamed) }) {
			return nil, fmt.Errorf("no row of %s names %q; --rows takes commands, such as ZSCORE", strings.Join(c.Only, ", "), command)
		}
	}
	for i := range families {
		families[i].Probes = slices.DeleteFunc(families[i].Probes, func(p traffic.Probe) bool { return !slices.ContainsFunc(c.Rows, p.Names) })
	}
	return slices.DeleteFunc(families, func(f traffic.Family) bool { return len(f.Probes) == 0 }), nil
}

func (c *typesCommand) Validate() error {
	if c.Few < 1 || c.Members <= c.Few {
		return errors.New("--few must be positive, and --members larger")
	}
	_, err := c.chosen()
	return errors.Join(err, c.Pace.Check())
}

func (c *typesCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	return rig.WithServers(ctx, c.Setup, true, func(s *rig.Servers) error {
		fmt.Printf("%s\n50 clients, pipeline depth 16; operations a second, medians of %d rounds of %v\n", s, c.Pace.Rounds, c.Pace.Duration)
		fmt.Printf("\n%-20s%30s%30s\n%-20s%10d%10d%10s%10[5]d%10d%10s%10s\n", "", "raftlist's leader", "Redis", "members", c.Few, c.Members, "cost x", "/ Redis")
		for _, family := range chosen {
			if err := c.measure(ctx, s, family); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *typesCommand) measure(ctx context.Context, s *rig.Servers, f traffic.Family) error {
	leader, _, _, err := s.Routes(ctx)
	if err != nil {
		return err
	}
	sides, load := append(s.Baseline(), leader), traffic.StandardLoad(c.Pace.Duration)
	small, large := traffic.NewDataset(f, c.Few, ""), traffic.NewDataset(f, c.Members, "")
	large.DB = 1
	if err := errors.Join(small.Create(ctx, sides...), large.Create(ctx, sides...)); err != nil {
		return err
	}
	for _, probe := range f.Probes {
		got, err := traffic.InTurns(ctx, s, c.Pace.Rounds, append(traffic.Through(small.Measure(probe), load, sides...), traffic.Through(large.Measure(probe), load, sides...)...))
		if err != nil {
			return err
		}
		ours, theirs := growth{got[1], got[3]}, growth{got[0], got[2]}
		fmt.Printf("%-20s%s%s%10.2f\n", probe.Name, ours, theirs, ours.factor()/theirs.factor())
	}
	return traffic.Flush(ctx, sides...)
}

// growth is one server's speed at both sizes.
type growth struct{ small, large traffic.Sample }

func (g growth) factor() float64 { return g.small.Rate / g.large.Rate }

func (g growth) String() string {
	return fmt.Sprintf("%10.0f%10.0f%10.2f", g.small.Rate, g.large.Rate, g.factor())
}
