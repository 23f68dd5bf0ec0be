package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"raftlist/cmd/internal/respclient"
)

// maxIdleMillis is over thirty years. XCLAIM takes an idle time that reaches back before 1970 for none at all.
const maxIdleMillis = 1e12

type streamID struct{ millis, sequence uint64 }

func parseID(reply respclient.Reply) (id streamID) {
	millis, sequence, _ := strings.Cut(reply.String(), "-")
	id.millis, _ = strconv.ParseUint(millis, 10, 64) // Redis wrote it.
	id.sequence, _ = strconv.ParseUint(sequence, 10, 64)
	return id
}

func (id streamID) String() string { return fmt.Sprintf("%d-%d", id.millis, id.sequence) }

func (id streamID) compare(other streamID) int {
	return cmp.Or(cmp.Compare(id.millis, other.millis), cmp.Compare(id.sequence, other.sequence))
}

// next stands in for the exclusive ranges that Redis 6.0 lacks.
func (id streamID) next() (next streamID, exists bool) {
	if id.sequence < math.MaxUint64 {
		return streamID{id.millis, id.sequence + 1}, true
	}
	return streamID{id.millis + 1, 0}, id.millis < math.MaxUint64
}

// streamEntry is the part of a stream that has one id.
type streamEntry struct {
	id string
	// fields is nil for an entry that was deleted while it was pending.
	fields  []string
	pending []delivery
	// leading says that no entry before this one is left in the stream.
	leading bool
}

// delivery is an entry's place in one group's pending entries.
type delivery struct {
	group, consumer   string
	count, idleMillis int64
	asked             time.Time
}

// parseDelivery reads a row of XPENDING.
func parseDelivery(group string, row respclient.Reply, asked time.Time) delivery {
	d := delivery{group: group, consumer: row.Items[1].String(), idleMillis: row.Items[2].Int, count: row.Items[3].Int, asked: asked}
	if d.idleMillis < 0 { // XNACK has released it, for anyone to claim at once.
		d.idleMillis = maxIdleMillis
	}
	return d
}

// commands add a deleted entry for a moment, since only an entry that exists can be made pending.
func (e streamEntry) commands(key string) ([][]string, bool) {
	fields := e.fields
	if fields == nil {
		fields = []string{"", ""}
	}
	commands := [][]string{append([]string{"XADD", key, e.id}, fields...)}
	for _, d := range e.pending {
		idle := min(d.idleMillis+time.Since(d.asked).Milliseconds(), maxIdleMillis)
		commands = append(commands, []string{"XCLAIM", key, d.group, d.consumer, "0", e.id,
			"IDLE", strconv.FormatInt(idle, 10), "RETRYCOUNT", strconv.FormatInt(d.count, 10), "FORCE", "JUSTID"})
	}
	switch {
	case e.fields != nil:
	case e.leading: // XDEL would raise the max-deleted id, which XSETID cannot put back to 0-0.
		commands = append(commands, []string{"XTRIM", key, "MAXLEN", "0"})
	default:
		commands = append(commands, []string{"XDEL", key, e.id})
	}
	return fitting(commands)
}

// probes leave out idle times, which run on each server's clock. The outline shows that the target has no more than these.
func (e streamEntry) probes(key string) (probes []probe) {
	if e.fields != nil {
		probes = append(probes, probe{[]string{"XRANGE", key, e.id, e.id}, func(reply respclient.Reply) bool {
			return hasRows(reply, 2) && len(reply.Items) == 1 && slices.Equal(reply.Items[0].Items[1].Strings(), e.fields)
		}})
	}
	for _, want := range e.pending {
		probes = append(probes, probe{[]string{"XPENDING", key, want.group, e.id, e.id, "1"}, func(reply respclient.Reply) bool {
			if !hasRows(reply, 4) || len(reply.Items) != 1 {
				return false
			}
			got := parseDelivery(want.group, reply.Items[0], want.asked)
			return got.consumer == want.consumer && got.count == want.count
		}})
	}
	return probes
}

func (e streamEntry) bytes() int { return commandBytes(e.fields) }

// hasRows reports whether a reply is an array of arrays with so many items each.
func hasRows(reply respclient.Reply, width int) bool {
	return reply.Kind == respclient.Array && !slices.ContainsFunc(reply.Items, func(row respclient.Reply) bool { return len(row.Items) != width })
}
