package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Attempt is a call that answers 1 or 0. Its times are by the clients' one clock, since the run began.
type Attempt struct {
	Start, End time.Duration
	Ending     Ending
	Accepted   bool // the answer was 1
}

func (a Attempt) mayHaveRun() bool { return a.Accepted || a.Ending == Unknown }
func (a Attempt) declined() bool   { return a.Ending == OK && !a.Accepted }

func anyAccepted(attempts []Attempt) bool {
	return slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Accepted })
}

// Delivery is a lease that a worker received, and the calls that it made with the receipt.
type Delivery struct {
	Number     int           // the server's count of the job's deliveries
	Start, End time.Duration // of the take
	Lease      time.Duration // asked for by the take and by each extension
	Tied       bool
	Worked     bool
	// A worker extends, and then makes at most one of the other calls. A burial is Q.NACK with DEAD.
	Extends, Nacks, Acks, Burials []Attempt
}

// LeasedJob is what became of one job. All its pushes bear the same DEDUP id, and come one after another.
type LeasedJob struct {
	Pushes     []Attempt
	Deliveries []Delivery
	Left, Dead int           // copies at the end: ready or leased, and in the dead-letter list
	Due        time.Duration // the earliest time that a push with DELAY or AT allows
	Backoff    Backoff
}

// Backoff is the policies backoff and backoff-max. The zero value is none.
type Backoff struct{ First, Most time.Duration }

// shortest is the least that jitter leaves of the wait after a delivery.
func (b Backoff) shortest(delivery int) time.Duration {
	return min(b.First<<min(delivery-1, 20), b.Most*4/5)
}

// rounding allows for the server's times, which are whole milliseconds.
const rounding = 2 * time.Millisecond

// LeaseLedger is the record of one leased queue, by job.
type LeaseLedger map[string]*LeasedJob

// LeaseViolations has the violations of each property.
type LeaseViolations struct{ Missing, Overlaps, AfterAck, Duplicates, Early []string }

// Audit counts the jobs and judges each.
func (l LeaseLedger) Audit() (tally Tally, found LeaseViolations) {
	for _, id := range slices.Sorted(maps.Keys(l)) {
		job := *l[id]
		job.Deliveries = slices.SortedFunc(slices.Values(job.Deliveries), func(a, b Delivery) int { return cmp.Compare(a.Number, b.Number) })
		report := func(violations *[]string, what string) {
			if what != "" {
				*violations = append(*violations, fmt.Sprintf("job %s %s%s", id, what, job.story()))
			}
		}
		answered := slices.ContainsFunc(job.Pushes, func(push Attempt) bool { return push.Ending == OK })
		if !answered && len(job.Deliveries)+job.Left+job.Dead == 0 {
			continue
		}
		report(&found.Missing, job.count(&tally))
		report(&found.Overlaps, job.overlap())
		report(&found.AfterAck, job.outlivedAck())
		report(&found.Early, job.early())
		report(&found.Duplicates, job.duplicate())
	}
	return tally, found
}

// story lists the job's calls by their times, one to a line.
func (j LeasedJob) story() string {
	var story strings.Builder
	tell := func(what string, attempts ...Attempt) {
		for _, a := range attempts {
			answer := map[Ending]string{OK: "declined", NotRun: "not run", Unknown: "outcome unknown"}[a.Ending]
			if a.Accepted {
				answer = "accepted"
			}
			fmt.Fprintf(&story, "\n  %.3f to %.3f s: %s, %s", a.Start.Seconds(), a.End.Seconds(), what, answer)
		}
	}
	tell("push", j.Pushes...)
	for _, d := range j.Deliveries {
		tell(fmt.Sprint("take of delivery ", d.Number), Attempt{Start: d.Start, End: d.End, Accepted: true})
		tell("extension", d.Extends...)
		tell("giving back", d.Nacks...)
		tell("burial", d.Burials...)
		tell("acknowledgement", d.Acks...)
	}
	fmt.Fprintf(&story, "\n  copies at the end: %d in the queue, %d among its dead letters", j.Left, j.Dead)
	return story.String()
}

// count adds the job to the tally, and says if it is lost or stranded.
func (j LeasedJob) count(tally *Tally) string {
	tally.Pushed++
	worked, mayBeAcked := 0, false
	for _, d := range j.Deliveries {
		if d.Worked {
			worked++
		}
		// Only the last delivery can explain that the job is gone.
		mayBeAcked = slices.ContainsFunc(d.Acks, Attempt.mayHaveRun)
	}
	if worked > 1 {
		tally.Repeated++
	}
	switch {
	case j.Left > 0:
		tally.Stranded++
		return "is stranded"
	case j.Dead > 0:
		tally.Dead++
	case mayBeAcked:
		tally.Finished++
	default:
		tally.Lost++
		return "is missing"
	}
	return ""
}

// surelyLive reports whether the lease cannot have ended by the given time. The server
// starts a lease after the call is sent, and ends it before anyone can hear of that.
// A tied lease is never sure: its node may be cut off without the worker knowing.
func (d Delivery) surelyLive(at time.Duration) bool {
	return at < d.earliestEnd()
}

func (d Delivery) earliestEnd() time.Duration {
	if d.Tied {
		return d.Start
	}
	end := d.Start + d.Lease
	for _, extend := range d.Extends {
		if extend.Accepted {
			end = max(end, extend.Start+d.Lease)
		}
	}
	for _, nack := range slices.Concat(d.Nacks, d.Burials) {
		if nack.mayHaveRun() {
			end = min(end, nack.Start)
		}
	}
	return end
}

// early finds a delivery that did not wait for a delay or a backoff.
func (j LeasedJob) early() string {
	for i, d := range j.Deliveries {
		if d.End+rounding < j.Due {
			return fmt.Sprintf("was delivered before it was due, at %.3f s", j.Due.Seconds())
		}
		if i == 0 || j.Backoff.First == 0 {
			continue
		}
		before := j.Deliveries[i-1]
		if wait := j.Backoff.shortest(before.Number); d.End+rounding < before.earliestEnd()+wait {
			return fmt.Sprintf("came back from delivery %d without a backoff of at least %d ms", before.Number, wait.Milliseconds())
		}
	}
	return ""
}

func (j LeasedJob) overlap() string {
	for i, earlier := range j.Deliveries {
		calls := slices.Concat(earlier.Extends, earlier.Nacks, earlier.Acks, earlier.Burials)
		for _, later := range j.Deliveries[i+1:] {
			if earlier.surelyLive(later.End) {
				return fmt.Sprintf("had delivery %d during the lease of delivery %d", later.Number, earlier.Number)
			}
			if slices.ContainsFunc(calls, func(call Attempt) bool { return call.Accepted && call.Start > later.End }) {
				return fmt.Sprintf("had the receipt of delivery %d accepted after delivery %d", earlier.Number, later.Number)
			}
		}
		if slices.ContainsFunc(calls, func(call Attempt) bool { return call.declined() && earlier.surelyLive(call.End) }) {
			return fmt.Sprintf("had the receipt of delivery %d declined during its lease", earlier.Number)
		}
	}
	return ""
}

func (j LeasedJob) outlivedAck() string {
	for i, d := range j.Deliveries {
		switch {
		case anyAccepted(d.Burials) && (i < len(j.Deliveries)-1 || j.Left > 0):
			return fmt.Sprintf("came back although delivery %d was sent to the dead letters", d.Number)
		case !anyAccepted(d.Acks):
		case i < len(j.Deliveries)-1:
			return fmt.Sprintf("came again although delivery %d was acknowledged", d.Number)
		case j.Left+j.Dead > 0:
			return "was acknowledged and is still there"
		}
	}
	return ""
}

func (j LeasedJob) duplicate() string {
	mayBeIn, isIn := false, false
	for _, push := range j.Pushes {
		switch {
		case push.Accepted && isIn:
			return "was enqueued again by a resend"
		case push.declined() && !mayBeIn:
			return "was called a duplicate before it was enqueued"
		}
		mayBeIn, isIn = mayBeIn || push.mayHaveRun(), isIn || push.Ending == OK
	}
	// A push without an answer can only be caught by the copy that it leaves.
	numbers := slices.CompactFunc(slices.Clone(j.Deliveries), func(a, b Delivery) bool { return a.Number == b.Number })
	switch {
	case !mayBeIn:
		return "appeared although it was refused or never pushed"
	case len(numbers) < len(j.Deliveries), j.Left+j.Dead > 1:
		return "exists twice"
	}
	return ""
}
