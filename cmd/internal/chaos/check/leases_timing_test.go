package check

import (
	"strings"
	"testing"
	"time"
)

func TestDelaysBackoffAndBurials(t *testing.T) {
	const ms = time.Millisecond
	call := func(at time.Duration, accepted bool, ending Ending) []Attempt {
		return []Attempt{{Start: at * ms, End: (at + 1) * ms, Accepted: accepted, Ending: ending}}
	}
	yes := func(at time.Duration) []Attempt { return call(at, true, OK) }
	finished := func(number int, at time.Duration) Delivery {
		return Delivery{Number: number, End: at * ms, Lease: 100 * ms, Acks: yes(at + 1)}
	}
	// again follows a lease from 0 to 100 ms with another that is received at the given time.
	again := func(first Delivery, at time.Duration) LeasedJob {
		first.Number, first.Lease = max(first.Number, 1), 100*ms
		return LeasedJob{Backoff: Backoff{First: 40 * ms, Most: 150 * ms}, Deliveries: []Delivery{first, finished(first.Number+1, at)}}
	}
	buried := func(burials []Attempt, dead int) LeasedJob {
		return LeasedJob{Deliveries: []Delivery{{Number: 1, Lease: 100 * ms, Burials: burials}}, Dead: dead}
	}
	for name, c := range map[string]struct {
		job  LeasedJob
		want string
	}{
		"due":                    {LeasedJob{Due: 50 * ms, Deliveries: []Delivery{finished(1, 50)}}, ""},
		"backed off":             {again(Delivery{Nacks: yes(10)}, 50), ""},
		"backed off after lease": {again(Delivery{}, 140), ""},
		"backoff at its most":    {again(Delivery{Number: 40, Nacks: yes(10)}, 130), ""},
		"tied lease lost":        {again(Delivery{Tied: true}, 40), ""},
		"buried":                 {buried(yes(10), 1), ""},
		"perhaps buried":         {buried(call(10, false, Unknown), 1), ""},

		"before it is due":       {LeasedJob{Due: 50 * ms, Deliveries: []Delivery{finished(1, 45)}}, "before it was due"},
		"no backoff":             {again(Delivery{Nacks: yes(10)}, 45), "backoff"},
		"none after the lease":   {again(Delivery{}, 135), "backoff"},
		"none after extension":   {again(Delivery{Extends: yes(50)}, 185), "backoff"},
		"backoff not doubled":    {again(Delivery{Number: 2, Nacks: yes(10)}, 85), "backoff"},
		"buried and gone":        {buried(yes(10), 0), "is missing"},
		"buried and delivered":   {again(Delivery{Burials: yes(10)}, 200), "sent to the dead letters"},
		"live receipt not taken": {buried(call(10, false, OK), 1), "declined"},
	} {
		c.job.Pushes = yes(0)
		_, found := LeaseLedger{"j": &c.job}.Audit()
		got := strings.Join(append(append(append(found.Missing, found.Overlaps...), found.AfterAck...), found.Early...), "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}
