package check

import (
	"fmt"
	"maps"
	"slices"
)

// Job is what became of one job.
type Job struct {
	Pushed     bool // a producer tried to push it, with the result Push
	Push       Ending
	Deliveries int // to workers
	Finishes   int // times that its work was done
	Drops      int // workers that died holding it, or could not confirm it
	Left       int // copies still in the cluster once the workers found nothing more
	Dead       int // copies in the dead-letter list
}

// Risks is what a way of consuming is known to do with a job whose worker dies.
type Risks struct {
	Loses, Strands, Repeats bool
	// Reclaims says that the server brings back every job, so nothing excuses one that stays with a worker.
	Reclaims bool
}

// Ledger is the record of one queue.
type Ledger struct {
	Jobs map[string]Job
	// UnknownTakes counts the takes that may have got a job that no worker saw.
	UnknownTakes int
}

// Tally counts jobs. Pushed ones were acknowledged, or else seen later.
type Tally struct{ Pushed, Finished, Lost, Stranded, Repeated, Dead int }

// Audit counts the jobs, and lists what neither a dead worker nor an unknown outcome explains.
func (l Ledger) Audit(risks Risks) (tally Tally, violations []string) {
	unknownTakes := l.UnknownTakes
	blameUnknownTake := func() bool { unknownTakes--; return unknownTakes >= 0 }
	for _, id := range slices.Sorted(maps.Keys(l.Jobs)) {
		job := l.Jobs[id]
		report := func(what string) {
			violations = append(violations, fmt.Sprintf("job %s %s (delivered %d, dropped by workers %d, left %d)",
				id, what, job.Deliveries, job.Drops, job.Left))
		}
		if job.Push != OK && job.Deliveries+job.Left+job.Dead == 0 {
			continue
		}
		tally.Pushed++
		switch {
		case !job.Pushed || job.Push == NotRun:
			report("appeared although it was refused or never pushed")
		case job.doubled(risks):
			report("was doubled")
		}
		switch {
		case risks.Reclaims && job.Left > 0:
			tally.Stranded++
			report("was not reclaimed")
		case job.Dead > 0:
			tally.Dead++
		case job.Finishes > 0:
			tally.Finished++
			tally.Repeated += min(job.Finishes-1, 1)
		case job.Left > 0:
			tally.Stranded++
			// A push with an unknown outcome may have run after the last worker left.
			if explained := risks.Strands && job.Drops > 0 || job.Push == Unknown || blameUnknownTake(); !explained {
				report("is stranded")
			}
		default:
			tally.Lost++
			if explained := risks.Loses && (job.Drops > 0 || blameUnknownTake()); !explained {
				report("is missing")
			}
		}
	}
	return tally, violations
}

func (j Job) doubled(risks Risks) bool {
	switch {
	case j.Left+j.Dead > 1, j.Deliveries > 1 && !risks.Repeats:
		return true
	case risks.Strands || risks.Repeats:
		return j.Deliveries+j.Left+j.Dead > 1+j.Drops
	default:
		return j.Deliveries+j.Left > 1
	}
}
