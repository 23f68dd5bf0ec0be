package check

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

// Queue is a list with what the queue commands add to it. Its delays and leases outlast any
// history, so the model needs no clock. An element is delayed at most once.
type Queue struct{ Key string }

type queueState struct {
	paused         bool
	delayed        []delayedID // soonest first
	leased         int
	pushed, popped int
}

type delayedID struct {
	id    string
	delay time.Duration
	end   End
}

// anyText stands in a right reply for a handle or a receipt.
const anyText respclient.Kind = '!'

// someFields stands for a map, of which the right reply has only the fields that a model can know.
const someFields respclient.Kind = '&'

func hasFields(right, got reply) bool {
	for field := range slices.Chunk(right.Items, 2) {
		at := slices.IndexFunc(got.Items, func(item reply) bool { return fits(field[0], item) })
		if at < 0 || at+1 == len(got.Items) || !fits(field[1], got.Items[at+1]) {
			return false
		}
	}
	return true
}

func (d data) editQueue(key string, change func(*queueState)) {
	state := d.queues[key]
	state.delayed = slices.Clone(state.delayed)
	change(&state)
	d.queues[key] = state
}

func millis(n int64) string { return strconv.FormatInt(n, 10) }

// PushDelayed is Q.PUSH with DELAY. The delays of one queue must differ by more than its history lasts.
func (q Queue) PushDelayed(end End, id string, delay time.Duration) Op {
	return q.delay(delayedID{id, delay, end}, "DELAY", millis(delay.Milliseconds()))
}

// PushAt is PushDelayed with AT. The delays must then also differ by more than the cluster's clocks do from now.
func (q Queue) PushAt(end End, id string, now time.Time, delay time.Duration) Op {
	return q.delay(delayedID{id, delay, end}, "AT", millis(now.Add(delay).UnixMilli()))
}

func (q Queue) delay(element delayedID, option, value string) Op {
	return Op{Commands: one("Q.PUSH", q.Key, element.id, option, value, string(element.end)), adds: []string{element.id}, apply: func(d data) reply {
		d.editQueue(q.Key, func(s *queueState) {
			s.delayed = append(s.delayed, element)
			slices.SortStableFunc(s.delayed, func(a, b delayedID) int { return cmp.Compare(a.delay, b.delay) })
		})
		return integer(1)
	}}
}

// PushOverdue is Q.PUSH with an AT that has passed.
func (q Queue) PushOverdue(end End, id string) Op {
	return Op{Commands: one("Q.PUSH", q.Key, id, "AT", "1", string(end)), adds: []string{id}, apply: func(d data) reply {
		d.push(q.Key, end, id)
		return integer(1)
	}}
}

// Delayed is Q.DELAYED of all elements.
func (q Queue) Delayed() Op {
	return Op{Commands: one("Q.DELAYED", q.Key, "COUNT", everything), readOnly: true, shows: secondColumn, apply: func(d data) reply {
		var rows []reply
		for _, element := range d.queues[q.Key].delayed {
			rows = append(rows, array(reply{Kind: anyText}, bulk(element.id), reply{Kind: anyInteger}))
		}
		return array(rows...)
	}}
}

func secondColumn(rows reply) (ids []string) {
	for _, row := range rows.Items {
		if len(row.Items) > 1 {
			ids = append(ids, row.Items[1].String())
		}
	}
	return ids
}

// Steer is Delayed, after which the client acts on one of the elements that it was shown, as from a console.
func (q Queue) Steer(choice int, act func(handle, id string) Op) Op {
	op := q.Delayed()
	op.followUp = func(r reply) []Op {
		if len(r.Items) == 0 || len(r.Items[choice%len(r.Items)].Items) < 2 {
			return nil
		}
		row := r.Items[choice%len(r.Items)].Strings()
		return []Op{act(row[0], row[1])}
	}
	return op
}

func (d data) undelay(key, id string) (element delayedID, found bool) {
	d.editQueue(key, func(s *queueState) {
		if at := slices.IndexFunc(s.delayed, func(e delayedID) bool { return e.id == id }); at >= 0 {
			element, found = s.delayed[at], true
			s.delayed = slices.Delete(s.delayed, at, at+1)
		}
	})
	return element, found
}

// Cancel is Q.CANCEL of the handle that Delayed gave for an id.
func (q Queue) Cancel(handle, id string) Op {
	return Op{
		Commands: one("Q.CANCEL", q.Key, handle),
		apply: func(d data) reply {
			_, found := d.undelay(q.Key, id)
			return flag(found)
		},
		takes: 1,
		taken: func(r reply) []string {
			if r.Int == 0 {
				return nil
			}
			return []string{id}
		},
	}
}

// Promote is Q.PROMOTE of the handle that Delayed gave for an id.
func (q Queue) Promote(handle, id string) Op {
	return Op{Commands: one("Q.PROMOTE", q.Key, handle), apply: func(d data) reply {
		element, found := d.undelay(q.Key, id)
		if found {
			d.push(q.Key, element.end, id)
		}
		return flag(found)
	}}
}

// Pause is Q.PAUSE.
func (q Queue) Pause() Op { return q.setPaused(true, "Q.PAUSE", q.Key) }

// Resume is Q.RESUME.
func (q Queue) Resume() Op { return q.setPaused(false, "Q.RESUME", q.Key) }

func (q Queue) setPaused(paused bool, command ...string) Op {
	return Op{Commands: one(command...), apply: func(d data) reply {
		changed := d.queues[q.Key].paused != paused
		d.editQueue(q.Key, func(s *queueState) { s.paused = paused })
		return flag(changed)
	}}
}

// DropPolicy is Q.POLICY DEL, which also resumes.
func (q Queue) DropPolicy() Op {
	return Op{Commands: one("Q.POLICY", "DEL", q.Key), apply: func(d data) reply {
		q.Resume().apply(d)
		return reply{Kind: anyInteger}
	}}
}

// Take is Q.TAKE in a transaction, where it never waits and is never put back.
func (q Queue) Take(lease time.Duration) Op {
	return Transaction(Op{
		Commands: one("Q.TAKE", "1", q.Key, "LEASE", millis(lease.Milliseconds())),
		apply: func(d data) reply {
			id, found := d.pop(q.Key, Left)
			if !found {
				return array()
			}
			d.editQueue(q.Key, func(s *queueState) { s.leased++ })
			return array(array(bulk(q.Key), reply{Kind: anyText}, bulk(id), integer(1)))
		},
		takes: 1,
		taken: func(r reply) []string {
			if len(r.Items) == 0 || len(r.Items[0].Items) < 3 {
				return nil
			}
			return []string{r.Items[0].Items[2].String()}
		},
	})
}

// Info is Q.INFO. A queue that has long been empty may forget its totals, so this is not for the end of a run.
func (q Queue) Info() Op {
	return Op{Commands: one("Q.INFO", q.Key), readOnly: true, apply: func(d data) reply {
		s := d.queues[q.Key]
		return reply{Kind: someFields, Items: []reply{
			bulk("ready"), integer(len(d.lists[q.Key])), bulk("leased"), integer(s.leased), bulk("delayed"), integer(len(s.delayed)),
			bulk("total-pushed"), integer(s.pushed), bulk("total-popped"), integer(s.popped), bulk("paused"), flag(s.paused),
		}}
	}}
}
