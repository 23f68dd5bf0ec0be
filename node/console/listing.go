package console

import (
	"context"
	"slices"
	"strings"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/transport/web/api"
)

const (
	pageRows = 50
	// A census remembers so many pages, so that a refresh does not search it again.
	maxRememberedPages = 64
)

// page is the queues that answer a query.
type page struct {
	keys             []keyspace.Key
	offset, matching int
}

// Queues implements web.Console.
func (c *Console) Queues(ctx context.Context, query api.Query) (api.Listing, error) {
	census := c.surveyor.current(ctx, true)
	if census == nil {
		return api.Listing{}, api.ErrBehind
	}
	p := census.page(query)
	listing := api.Listing{Rows: []api.Row{}, Offset: p.offset, PageRows: pageRows, Matching: p.matching, Queues: census.summary.Queues,
		LeftOut: census.summary.Queues - len(census.rows), Databases: []int{}, CountedMillis: time.Since(census.ended).Milliseconds()}
	for db, used := range census.databases {
		if used {
			listing.Databases = append(listing.Databases, db)
		}
	}
	keys := p.namesakes(query)
	guessed := len(keys)
	found, err := c.read(ctx, append(keys, p.keys...))
	if err != nil {
		return listing, err
	}
	now := c.now()
	for i, f := range found {
		if i < guessed {
			if f.isBlank() {
				continue
			}
			listing.Matching++
		}
		census.blame(&f)
		c.history.want(f, now, now)
		listing.Rows = append(listing.Rows, c.show(f, now))
	}
	listing.Queues = max(listing.Queues, listing.Matching)
	return listing, nil
}

// namesakes are the keys of just the name that is sought, unless the page has them. So
// an exact name also finds a queue that the census left out, or that is newer.
func (p page) namesakes(query api.Query) (keys []keyspace.Key) {
	if query.Search == "" || query.Only != "" || p.matching > pageRows {
		return nil
	}
	for db := range entry.Databases {
		if key := (keyspace.Key{DB: db, Name: query.Search}); (query.DB < 0 || query.DB == db) && !slices.Contains(p.keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// show takes the rates from the history if it can, since a census may be long ago.
func (c *Console) show(f figures, now int64) api.Row {
	live := c.config.Ready()
	w := c.flows.peek(&f, now, live)
	shown := api.Row{Name: api.NameOf(f.Key), Role: f.role, Troubles: judge(f, w, now).troubles.names(),
		Ready: f.ready, Leased: f.leased, Delayed: f.delayed, Held: f.held, Dead: f.dead, Waiting: f.waiting, AtLeast: f.atLeast}
	if shown.Trend, shown.Rates = c.history.recent(f.Key, now); shown.Rates == nil && w.hasRates {
		shown.Rates = &api.Rates{In: float64(w.in), Out: float64(w.out)}
	}
	if !f.hasFlow || !live {
		shown.Rates = nil
	}
	if f.hasAge {
		shown.OldestMillis = &f.oldestMillis
	}
	return shown
}

func (c *census) page(query api.Query) page {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, found := c.pages[query]
	if !found {
		if len(c.pages) == maxRememberedPages {
			clear(c.pages)
		}
		p = search(c.rows, query)
		c.pages[query] = p
	}
	return p
}

// search gives the last page in place of one past the end.
func search(rows []row, query api.Query) page {
	var matching []*row
	for matches, i := matcher(query), 0; i < len(rows); i++ {
		if matches(&rows[i]) {
			matching = append(matching, &rows[i])
		}
	}
	p := page{matching: len(matching), offset: query.Offset}
	if p.offset >= p.matching {
		p.offset = max(p.matching-1, 0) / pageRows * pageRows
	}
	first := shortlist{order: orderOf(query), limit: p.offset + pageRows}
	for _, r := range matching {
		first.offer(r)
	}
	p.keys = keysOf(first.sort()[p.offset:])
	return p
}

func matcher(query api.Query) func(*row) bool {
	var only troubles
	if bit := slices.Index(troubleNames[:], query.Only); bit >= 0 {
		only = 1 << bit
	}
	sought := strings.ToLower(query.Search)
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), sought) }
	isEscaped := strings.Contains(sought, `\`)
	return func(r *row) bool {
		return (query.DB < 0 || r.DB == query.DB) && r.troubles&only == only && (sought == "" || has(r.Name) || isEscaped && has(api.Readable(r.Name, "")))
	}
}

func orderOf(query api.Query) order {
	chosen, found := orders[query.Sort]
	switch {
	case found && query.Reverse:
		return func(a, b *row) int { return chosen(b, a) }
	case found:
		return chosen
	case query.Search == "":
		return byRank
	}
	// The very name that was sought must not be lost among those that contain it.
	return func(a, b *row) int {
		switch isA, isB := a.Name == query.Search, b.Name == query.Search; {
		case isA == isB:
			return byRank(a, b)
		case isA:
			return -1
		}
		return 1
	}
}
