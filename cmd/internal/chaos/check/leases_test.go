package check

import (
	"strings"
	"testing"
	"time"
)

func TestLeaseAudit(t *testing.T) {
	type deliveries = []Delivery
	yes := func(at time.Duration) []Attempt { return []Attempt{{Start: at, End: at + 2, Accepted: true}} }
	no := func(at time.Duration) []Attempt { return []Attempt{{Start: at, End: at + 2}} }
	unknown := func(at time.Duration) []Attempt { return []Attempt{{Start: at, End: at + 2, Ending: Unknown}} }
	refused := []Attempt{{Ending: NotRun}}
	// then follows a first lease, from 0 to 100, with a second that is received at the given time and acknowledged.
	then := func(first Delivery, at time.Duration) LeasedJob {
		first.Number, first.End, first.Lease = 1, 20, 100
		return LeasedJob{Deliveries: deliveries{{Number: 2, Start: 1, End: at, Lease: 100, Acks: yes(at + 1)}, first}}
	}
	once := func(acks []Attempt) deliveries { return deliveries{{Number: 1, Lease: 100, Acks: acks}} }
	pushed := func(first, second []Attempt) LeasedJob {
		return LeasedJob{Pushes: append(first, second...), Deliveries: once(yes(9))}
	}
	for _, c := range []struct {
		name string
		job  LeasedJob
		want string
	}{
		{"acknowledged", LeasedJob{Deliveries: once(yes(9))}, ""},
		{"perhaps acknowledged", LeasedJob{Deliveries: once(unknown(9))}, ""},
		{"dead letter", LeasedJob{Deliveries: once(nil), Dead: 1}, ""},
		{"unanswered push never ran", LeasedJob{Pushes: unknown(0)}, ""},
		{"lease ran out", then(Delivery{}, 100), ""},
		{"late acknowledgement declined", then(Delivery{Acks: no(99)}, 110), ""},
		{"unanswered extension", then(Delivery{Extends: unknown(50)}, 110), ""},
		{"unanswered acknowledgement", then(Delivery{Acks: unknown(50)}, 110), ""},
		{"given back", then(Delivery{Nacks: yes(30)}, 31), ""},
		{"perhaps given back", then(Delivery{Nacks: unknown(30)}, 40), ""},
		{"tied lease lost", then(Delivery{Tied: true}, 40), ""},
		{"resent after success", pushed(yes(0), no(3)), ""},
		{"resent after silence, new", pushed(unknown(0), yes(3)), ""},
		{"resent after silence, known", pushed(unknown(0), no(3)), ""},

		{"never delivered", LeasedJob{}, "missing"},
		{"gone with its worker", LeasedJob{Deliveries: once(nil)}, "missing"},
		{"gone after a refused acknowledgement", LeasedJob{Deliveries: once(refused)}, "missing"},
		{"stranded", LeasedJob{Deliveries: once(nil), Left: 1}, "missing"},
		{"lease cut short", then(Delivery{}, 99), "overlap"},
		{"extension ignored", then(Delivery{Extends: yes(50)}, 149), "overlap"},
		{"back before it was given back", then(Delivery{Nacks: unknown(50)}, 40), "overlap"},
		{"refused to take it back", then(Delivery{Nacks: refused}, 40), "overlap"},
		{"stale tied receipt extended", then(Delivery{Tied: true, Extends: yes(50)}, 40), "overlap"},
		{"live receipt declined", then(Delivery{Acks: no(50)}, 110), "overlap"},
		{"both receipts acknowledged", then(Delivery{Acks: yes(120)}, 110), "overlap after-ack"},
		{"redelivered after acknowledgement", then(Delivery{Acks: yes(50)}, 110), "after-ack"},
		{"acknowledged and dead", LeasedJob{Deliveries: once(yes(9)), Dead: 1}, "after-ack"},
		{"resend accepted", pushed(yes(0), yes(3)), "duplicate"},
		{"new id declined", pushed(refused, no(3)), "duplicate"},
		{"refused push ran", pushed(refused, nil), "duplicate"},
		{"two dead copies", LeasedJob{Dead: 2}, "duplicate"},
		{"two first deliveries", LeasedJob{Deliveries: deliveries{{Number: 1, Acks: unknown(9)}, {Number: 1, Acks: unknown(9)}}}, "duplicate"},
	} {
		if c.job.Pushes == nil {
			c.job.Pushes = yes(0)
		}
		_, found := LeaseLedger{"j": &c.job}.Audit()
		got := strings.Repeat("missing ", len(found.Missing)) + strings.Repeat("overlap ", len(found.Overlaps)) +
			strings.Repeat("after-ack ", len(found.AfterAck)) + strings.Repeat("duplicate ", len(found.Duplicates))
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s: want %q, got %+v", c.name, c.want, found)
		}
	}
}

func TestLeaseTally(t *testing.T) {
	yes := []Attempt{{Accepted: true}}
	tally, _ := LeaseLedger{
		"repeated": {Pushes: yes, Deliveries: []Delivery{{Number: 1, Worked: true}, {Number: 2, Worked: true, Acks: yes}}},
		"dead":     {Pushes: yes, Dead: 1},
		"stranded": {Pushes: yes, Left: 1},
		"lost":     {Pushes: yes},
	}.Audit()
	if want := (Tally{Pushed: 4, Finished: 1, Lost: 1, Stranded: 1, Repeated: 1, Dead: 1}); tally != want {
		t.Errorf("got %+v", tally)
	}
}
