package importer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

// outline is all of a stream but its entries and pending entries.
type outline struct {
	length, added int64
	// maxDeleted is empty if the source is Redis 6, which has neither that nor added and entriesRead.
	last, maxDeleted string
	groups           []group
}

type group struct {
	name, lastDelivered string
	// entriesRead is -1 if unknown.
	entriesRead, pending int64
	// consumers has the number of each one's pending entries.
	consumers map[string]int64
}

func readOutline(key string) []string { return []string{"XINFO", "STREAM", key, "FULL", "COUNT", "1"} }

func fieldsOf(reply respclient.Reply) map[string]respclient.Reply {
	fields := map[string]respclient.Reply{}
	for i := 0; i+1 < len(reply.Items); i += 2 {
		fields[reply.Items[i].String()] = reply.Items[i+1]
	}
	return fields
}

func parseOutline(reply respclient.Reply) outline {
	stream := fieldsOf(reply)
	o := outline{length: stream["length"].Int, added: stream["entries-added"].Int,
		last: stream["last-generated-id"].String(), maxDeleted: stream["max-deleted-entry-id"].String()}
	for _, item := range stream["groups"].Items {
		fields := fieldsOf(item)
		g := group{name: fields["name"].String(), lastDelivered: fields["last-delivered-id"].String(),
			entriesRead: -1, pending: fields["pel-count"].Int, consumers: map[string]int64{}}
		if read := fields["entries-read"]; read.Kind == respclient.Integer {
			g.entriesRead = min(read.Int, o.added) // XGROUP SETID allows no more.
		}
		for _, item := range fields["consumers"].Items {
			consumer := fieldsOf(item)
			g.consumers[consumer["name"].String()] = consumer["pel-count"].Int
		}
		// XPENDING gives the empty name as the owner of what XNACK has released.
		if released := fields["nacked-count"].Int; released > 0 {
			g.consumers[""] += released
		}
		o.groups = append(o.groups, g)
	}
	return o
}

// matches reports whether another outline has all that this one knows.
func (o outline) matches(other outline) bool {
	uncounted := o.maxDeleted == ""
	return o.length == other.length && o.last == other.last && (uncounted || o.added == other.added && o.maxDeleted == other.maxDeleted) &&
		slices.EqualFunc(o.groups, other.groups, func(a, b group) bool {
			return a.name == b.name && a.lastDelivered == b.lastDelivered && a.pending == b.pending &&
				(uncounted || a.entriesRead == b.entriesRead) && maps.Equal(a.consumers, b.consumers)
		})
}

func (o outline) probe(key string) probe {
	return probe{readOutline(key), func(reply respclient.Reply) bool { return o.matches(parseOutline(reply)) }}
}

// opening makes the stream, its groups and their consumers.
func (o outline) opening(key string) [][]string {
	// No other way to make an empty stream leaves every id free.
	commands := [][]string{{"XGROUP", "CREATE", key, "", "0", "MKSTREAM"}, {"XGROUP", "DESTROY", key, ""}}
	for _, g := range o.groups {
		commands = append(commands, []string{"XGROUP", "CREATE", key, g.name, "0"})
		for consumer := range g.consumers {
			commands = append(commands, []string{"XGROUP", "CREATECONSUMER", key, g.name, consumer})
		}
	}
	return commands
}

// closing sets the positions and counts, which adding the entries has moved.
func (o outline) closing(key string) [][]string {
	commands := [][]string{{"XSETID", key, o.last,
		"ENTRIESADDED", strconv.FormatInt(max(o.added, o.length), 10), "MAXDELETEDID", cmp.Or(o.maxDeleted, "0-0")}}
	for _, g := range o.groups {
		commands = append(commands, []string{"XGROUP", "SETID", key, g.name, g.lastDelivered, "ENTRIESREAD", strconv.FormatInt(g.entriesRead, 10)})
	}
	return commands
}

// setting is a part that is only written, since the outline shows its effect.
type setting func(key string) [][]string

func (s setting) commands(key string) ([][]string, bool) { return fitting(s(key)) }
func (setting) probes(string) []probe                    { return nil }
func (setting) bytes() int                               { return 0 }
