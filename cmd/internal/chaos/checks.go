package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
)

// crash matches the start of what Go's runtime prints for a crash or a data race.
var crash = regexp.MustCompile(`(?m)^(panic: |fatal error: |WARNING: DATA RACE).*(\n.*){0,12}`)

func (s *trackedCluster) checkExits() report.Check {
	check := report.Check{Name: "no node crashed", Detail: "each node was watched for a panic or an unexpected exit"}
	for _, exit := range s.processes {
		if trace := crash.FindString(exit.Process.Output()); trace != "" {
			check.Violations = append(check.Violations, exit.Node.Name+": "+trace)
		} else if !exit.Process.Running() && !s.exitExpected[exit.Process] {
			check.Violations = append(check.Violations, exit.Error())
		}
	}
	return check
}

type digest struct {
	index int64
	sum   string
}

// checkDigests needs an idle cluster, in which all nodes come to one index.
func (s *trackedCluster) checkDigests(ctx context.Context) report.Check {
	ctx, cancel := s.withLimit(ctx, recoveryLimit)
	defer cancel()
	digests := make([]digest, len(s.Nodes))
	err := poll(ctx, func() bool {
		// All at once: a large state takes long, and the leader appends entries while a queue has a deadline.
		var asking errgroup.Group
		for i, n := range s.Nodes {
			asking.Go(func() (err error) {
				digests[i].index, digests[i].sum, err = n.Digest(ctx)
				return err
			})
		}
		if asking.Wait() != nil {
			return false
		}
		return !slices.ContainsFunc(digests, func(d digest) bool { return d.index != digests[0].index })
	})
	return judgeDigests(digests, err)
}

func judgeDigests(digests []digest, err error) report.Check {
	check := report.Check{Name: "all nodes hold the same state"}
	switch {
	case err != nil:
		check.Doubt = fmt.Sprintf("the nodes did not come to one entry (%v); they have %s", err, listDigests(digests))
	case len(slices.Compact(slices.Clone(digests))) > 1:
		check.Violations = []string{"their digests differ: " + listDigests(digests)}
	default:
		check.Detail = "their digests agree after " + prose.Number(int(digests[0].index)) + " log entries"
	}
	return check
}

func listDigests(digests []digest) string {
	var items []string
	for _, d := range digests {
		items = append(items, fmt.Sprintf("%s at entry %d", cmp.Or(d.sum, "no digest"), d.index))
	}
	return prose.List(items)
}

// checkFaults wants every kind of fault in the schedule to have left evidence.
func checkFaults(steps []step, struck []report.Fault) report.Check {
	unseen, seen := map[string]bool{}, 0
	for _, step := range steps {
		unseen[step.fault.name] = true
	}
	for _, fault := range struck {
		if fault.Note != "" {
			delete(unseen, fault.Name)
			seen++
		}
	}
	check := report.Check{Name: "the faults happened", Detail: fmt.Sprintf("%d of %d seen to take effect", seen, len(steps))}
	if len(unseen) > 0 {
		check.Doubt = "no sign of: " + strings.Join(slices.Sorted(maps.Keys(unseen)), "; ")
	}
	return check
}
