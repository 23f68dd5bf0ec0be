package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type typesCommand struct {
	Only    []string `default:"hash,set,zset,lex,stream,bitfield,script,keys" help:"Types to measure."`
	Rows    []string `placeholder:"COMMAND" help:"Measure only the rows that name one of these commands (default: all)."`
	Few     int      `default:"100" help:"The small size."`
	Members int      `default:"1000000" help:"The large size."`
	Pace    pace     `embed:""`
	Setup   setup    `embed:""`
}

func (c *typesCommand) chosen() ([]family, error) {
	families, err := choose("--only", c.Only, typeFamilies(), func(f family) string { return f.name })
	if err != nil || len(c.Rows) == 0 {
		return families, err
	}
	for _, command := range c.Rows {
		isNamed := func(p probe) bool { return p.names(command) }
		if !slices.ContainsFunc(families, func(f family) bool { return slices.ContainsFunc(f.probes, isNamed) }) {
			return nil, fmt.Errorf("no row of %s names %q; --rows takes commands, such as ZSCORE", strings.Join(c.Only, ", "), command)
		}
	}
	for i := range families {
		families[i].probes = slices.DeleteFunc(families[i].probes, func(p probe) bool { return !slices.ContainsFunc(c.Rows, p.names) })
	}
	return slices.DeleteFunc(families, func(f family) bool { return len(f.probes) == 0 }), nil
}

func (p probe) names(command string) bool {
	return slices.Contains(strings.Fields(p.name), strings.ToUpper(strings.TrimSpace(command)))
}

func (c *typesCommand) Validate() error {
	if c.Few < 1 || c.Members <= c.Few {
		return errors.New("--few must be positive, and --members larger")
	}
	_, err := c.chosen()
	return errors.Join(err, c.Pace.check())
}

func (c *typesCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	return withServers(ctx, c.Setup, true, func(s *servers) error {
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

func (c *typesCommand) measure(ctx context.Context, s *servers, f family) error {
	leader, _, _, err := s.routes(ctx)
	if err != nil {
		return err
	}
	sides, load := append(s.baseline(), leader), standardLoad(c.Pace.Duration)
	small, large := newDataset(f, c.Few, ""), newDataset(f, c.Members, "")
	large.db = 1
	if err := errors.Join(small.create(ctx, sides...), large.create(ctx, sides...)); err != nil {
		return err
	}
	for _, probe := range f.probes {
		got, err := s.inTurns(ctx, c.Pace.Rounds, append(through(small.measure(probe), load, sides...), through(large.measure(probe), load, sides...)...))
		if err != nil {
			return err
		}
		ours, theirs := growth{got[1], got[3]}, growth{got[0], got[2]}
		fmt.Printf("%-20s%s%s%10.2f\n", probe.name, ours, theirs, ours.factor()/theirs.factor())
	}
	return flush(ctx, sides...)
}

// growth is one server's speed at both sizes.
type growth struct{ small, large sample }

func (g growth) factor() float64 { return g.small.rate / g.large.rate }

func (g growth) String() string {
	return fmt.Sprintf("%10.0f%10.0f%10.2f", g.small.rate, g.large.rate, g.factor())
}
