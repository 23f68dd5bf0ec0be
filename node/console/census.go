package console

import (
	"context"
	"errors"
	"sync"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/queue"
	"raftlist/transport/pause"
	"raftlist/transport/web/api"
)

const (
	// maxListed bounds the rows of a census, at about 160 bytes each.
	maxListed = 250_000
	// leadingRows are the queues that rank first, whose history is kept unasked.
	leadingRows = 100
	// stepKeys are looked at under one hold of the lock.
	stepKeys = 500
	// maxWaited bounds the keys that are listed only because a client waits on them.
	maxWaited = 5000
	// A longer name would not fit in a request.
	maxNameBytes = 16 << 10
)

// census is all queues, each as it was at some moment of one pass over the keys. Only pages changes afterwards.
type census struct {
	// rows are in no order. If there were too many, they are those that rank first.
	rows      []row
	summary   api.Summary
	databases [entry.Databases]bool
	deadLists map[keyspace.Key]deadList
	ended     time.Time
	work      time.Duration

	mu    sync.Mutex
	pages map[api.Query]page
}

// deadList is a list that has dead letters of queues.
type deadList struct {
	source  string
	sources int
	// unclaimed letters are of no known queue.
	unclaimed int64
}

// blame counts against a dead-letter list the letters that count against no queue.
func (c *census) blame(f *figures) {
	switch list, found := c.deadLists[f.Key]; {
	case f.role != api.DeadLetters:
	case found:
		f.dead += min(list.unclaimed, f.ready)
	default:
		f.dead += f.ready
	}
}

// count is a census in the making.
type count struct {
	*census
	console         *Console
	listed, leading shortlist
	// step is what the last hold of the lock found. Dead-letter lists are put off until their queues are known.
	step, putOff []figures
	worst        [len(troubleNames)]row
	tallies      [len(troubleNames)]api.Tally
	rates        api.Rates
	hasRates     bool
	// scratch spares each row an allocation.
	scratch row
}

func (c *Console) takeCensus(ctx context.Context, last *census, watched bool) *census {
	if last == nil {
		last = &census{}
	}
	n := &count{census: &census{deadLists: map[keyspace.Key]deadList{}, pages: map[api.Query]page{}}, console: c,
		listed: shortlist{order: byRank, limit: leadingRows}, leading: shortlist{order: byRank, limit: leadingRows}}
	if watched {
		n.listed.limit, n.listed.rows = maxListed, make([]row, 0, min(last.summary.Queues, maxListed)+stepKeys)
	}
	err := n.scan(ctx)
	if err == nil {
		n.finish()
	}
	if c.flows.endRound(err == nil); err != nil {
		return nil
	}
	c.history.lead(keysOf(n.leading.sort()), c.now())
	return n.census
}

func (n *count) scan(ctx context.Context) error {
	for db := range entry.Databases {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			err := n.advance(ctx, func(v view) {
				cursor = v.queues.Scan(db, cursor, stepKeys, func(s queue.Stats) { n.noteQueue(v, s) }, func(item *keyspace.Item) {
					if isStream(item) {
						n.step = append(n.step, v.ofStream(item))
					}
				})
			})
			if err != nil {
				return err
			}
		}
	}
	return n.advance(ctx, func(v view) { v.queues.Waited(maxWaited, func(s queue.Stats) { n.noteQueue(v, s) }) })
}

// advance takes one step, and then leaves the machine to commands for longer than that took.
func (n *count) advance(ctx context.Context, step func(view)) error {
	var began time.Time
	err := api.ErrBusy
	for errors.Is(err, api.ErrBusy) && ctx.Err() == nil {
		err = n.console.look(ctx, func(v view) {
			began, n.step = time.Now(), n.step[:0]
			step(v)
		})
	}
	if err != nil {
		return err
	}
	now, live := n.console.now(), n.console.config.Ready()
	for i := range n.step {
		f := &n.step[i]
		if f.role == api.DeadLetters && len(n.putOff) < maxListed {
			n.putOff = append(n.putOff, *f)
		} else {
			n.add(f, now, live)
		}
	}
	took := time.Since(began)
	if n.work += took; took > 50*time.Microsecond {
		pause.For(ctx, n.console.surveyor.restAfterStep(took))
	}
	return nil
}

func (n *count) noteQueue(v view, s queue.Stats) {
	n.step = append(n.step, v.ofQueue(s))
	if s.Dead+s.DeadUnknown == 0 || len(n.deadLists) >= maxListed {
		return
	}
	key := keyspace.Key{DB: s.DB, Name: v.queues.DeadLetterList(s.Key)}
	n.deadLists[key] = deadList{s.Name, n.deadLists[key].sources + 1, int64(s.DeadUnknown)}
}

func (n *count) add(f *figures, now int64, live bool) {
	w, isFirst := n.console.flows.note(f, now, live)
	if !isFirst {
		return
	}
	r, sum := &n.scratch, &n.summary
	*r = judge(*f, w, now)
	sum.Queues++
	if r.role == api.Queue || r.role == api.Stream && r.popped+r.leased > 0 {
		sum.Ready, sum.Leased, sum.Delayed = sum.Ready+r.ready, sum.Leased+r.leased, sum.Delayed+r.delayed
		if w.hasRates {
			n.rates.In, n.rates.Out, n.hasRates = n.rates.In+float64(r.in), n.rates.Out+float64(r.out), true
		}
	}
	if len(r.Name) <= maxNameBytes {
		n.databases[r.DB] = true
		n.listed.offer(r)
		n.leading.offer(r)
	}
	for bit := range n.tallies {
		if trouble := troubles(1 << bit); r.troubles&trouble != 0 {
			n.tally(bit, trouble, r)
		}
	}
}

func (n *count) tally(bit int, trouble troubles, r *row) {
	jobs, worse := r.ready, orders["ready"]
	switch trouble {
	case dead:
		jobs, worse = r.dead, orders["dead"]
	case held:
		jobs, worse = r.held, byName
	case stalled, unread:
		worse = orders["oldest"]
	}
	t := &n.tallies[bit]
	if t.Queues, t.Jobs = t.Queues+1, t.Jobs+jobs; t.Queues == 1 || worse(r, &n.worst[bit]) < 0 {
		n.worst[bit] = *r
	}
}

func (n *count) finish() {
	began, now, live := time.Now(), n.console.now(), n.console.config.Ready()
	for i := range n.putOff {
		n.blame(&n.putOff[i])
		n.add(&n.putOff[i], now, live)
	}
	if n.rows = n.listed.rows; len(n.rows) > n.listed.limit {
		n.rows = n.listed.sort()
	}
	n.summary.Counted, n.summary.Troubles = true, map[api.Trouble]api.Tally{}
	if n.hasRates {
		n.summary.Rates = new(n.rates)
	}
	for bit, t := range n.tallies {
		if worst := n.worst[bit]; t.Queues > 0 {
			t.Worst, t.OldestMillis = api.NameOf(keyspace.Key{DB: worst.DB, Name: worst.Name[:min(len(worst.Name), maxNameBytes)]}), worst.oldestMillis
			n.summary.Troubles[troubleNames[bit]] = t
		}
	}
	n.ended = time.Now()
	n.work += n.ended.Sub(began)
}
