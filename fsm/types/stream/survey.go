package stream

import (
	"cmp"
	"slices"

	"raftlist/fsm/keyspace"
)

const (
	// A survey looks at so many of a stream's groups, in the order of their names.
	surveyGroups = 100
	// A survey passes over longer names, since each look-up hashes all of the name.
	maxSurveyedNameBytes = 16 << 10
)

// View gives figures about streams, and changes nothing. It is valid until the next entry.
type View struct {
	Keys *keyspace.Keyspace
	Now  int64
}

// Stats describes one stream.
type Stats struct {
	keyspace.Key
	Length int
	// Groups may be only some of the stream's.
	Groups []GroupStats
}

func longerFirst(a, b Stats) int {
	return cmp.Or(cmp.Compare(b.Length, a.Length), cmp.Compare(a.DB, b.DB), cmp.Compare(a.Name, b.Name))
}

// Survey remembers the longest streams among the keys that it is shown. Entries may be applied between its calls.
type Survey struct {
	MaxStreams, MaxGroups int

	longest []Stats
}

// Note takes a key of any type.
func (s *Survey) Note(item *keyspace.Item) {
	if item.Value.Kind() != Kind || len(item.Name) > maxSurveyedNameBytes {
		return
	}
	found := Stats{Key: item.Key, Length: item.Value.Len()}
	if n := len(s.longest); n > 0 && n == s.MaxStreams && longerFirst(found, s.longest[n-1]) > 0 {
		return
	}
	s.longest = slices.DeleteFunc(s.longest, func(known Stats) bool { return known.Key == found.Key })
	at, _ := slices.BinarySearchFunc(s.longest, found, longerFirst)
	s.longest = slices.Insert(s.longest, at, found)
	s.longest = s.longest[:min(len(s.longest), s.MaxStreams)]
}

// Figures returns current figures for the streams remembered, longest first, with the groups that are furthest behind.
func (s *Survey) Figures(v View) (streams []Stats) {
	for _, known := range s.longest {
		if item := v.Keys.Peek(known.Key, v.Now); item != nil && item.Value.Kind() == Kind {
			streams = append(streams, Stats{known.Key, item.Value.Len(), firstGroups(item)})
		}
	}
	slices.SortFunc(streams, longerFirst)
	s.longest = s.longest[:0]
	for _, stats := range streams {
		s.longest = append(s.longest, Stats{Key: stats.Key, Length: stats.Length})
	}
	keepFurthestBehind(streams, s.MaxGroups)
	return streams
}

func firstGroups(item *keyspace.Item) (groups []GroupStats) {
	left := surveyGroups
	for group := range Groups(item) {
		if len(group.Name) <= maxSurveyedNameBytes {
			groups = append(groups, group)
		}
		if left--; left == 0 {
			break
		}
	}
	return groups
}

// keepFurthestBehind leaves the streams so many groups in all: those with the most entries that are unread or pending.
func keepFurthestBehind(streams []Stats, limit int) {
	type placed struct {
		GroupStats
		stream *Stats
	}
	var all []placed
	for i := range streams {
		for _, group := range streams[i].Groups {
			all = append(all, placed{group, &streams[i]})
		}
		streams[i].Groups = nil
	}
	backlog := func(p placed) int64 {
		if !p.LagKnown {
			return int64(p.Pending)
		}
		return int64(p.Pending) + min(p.Lag, int64(p.stream.Length))
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(backlog(b), backlog(a)) })
	for _, p := range all[:min(len(all), limit)] {
		p.stream.Groups = append(p.stream.Groups, p.GroupStats)
	}
}
