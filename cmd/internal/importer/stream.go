package importer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

// errStreamChanged stands in for WATCH, which does not see what happens to a stream's groups.
var errStreamChanged = errors.New("the stream changed")

// copyStream reads a stream's entries and each group's pending entries side by side, in the order of their ids.
func (im *importer) copyStream(it item, pace pace, to destination) error {
	before, err := im.outlineOf(it.key)
	if err != nil {
		return err
	}
	to.take(setting(before.opening))
	var ahead merge
	for _, c := range im.cursorsOf(it.key, before, pace) {
		if err := ahead.add(c); err != nil {
			return err
		}
	}
	for entries := 0; len(ahead) > 0 && !to.settled(); {
		entry, err := ahead.take()
		if err != nil {
			return err
		}
		entry.leading = entries == 0
		to.take(entry)
		if err := im.target.flushIfFull(); err != nil {
			return err
		}
		if entry.fields != nil {
			if entries++; entries%pieceElements == 0 {
				im.progressWithin(it.key, entries)
			}
		}
	}
	after, err := im.outlineOf(it.key)
	if err != nil {
		return err
	} else if !before.matches(after) {
		return errStreamChanged
	}
	to.take(setting(before.closing))
	to.require(before.probe)
	return nil
}

func (im *importer) outlineOf(key string) (outline, error) {
	reply, _, err := im.readStream(1, func(int) []string { return readOutline(key) })
	return parseOutline(reply), err
}

func (im *importer) readStream(count int, read func(count int) []string) (reply respclient.Reply, asked int, err error) {
	reply, asked, err = im.source.readPiece(count, read)
	switch {
	case err != nil || !isError(reply):
	case isAbsent(reply):
		err = errStreamChanged
	default:
		err = im.source.refusal(read(1)[0], reply)
	}
	return reply, asked, err
}

// cursorsOf returns one for the entries, and one for each group that has pending entries.
func (im *importer) cursorsOf(key string, o outline, pace pace) []*cursor {
	cursors := []*cursor{{
		fetch: func(from string) ([]respclient.Reply, bool, error) {
			rows, asked, err := im.readRows(pace.count, 2, "XRANGE", key, from, "+", "COUNT")
			bytes := 0
			for _, row := range rows {
				bytes += commandBytes(row.Items[1].Strings())
			}
			pace.advance(asked, len(rows), bytes, im.pieceBytes())
			return rows, len(rows) == asked, err
		},
		note: func(e *streamEntry, row respclient.Reply) { e.fields = row.Items[1].Strings() },
	}}
	for _, g := range o.groups {
		if g.pending == 0 {
			continue
		}
		rowBytes := overheadBytes
		for consumer := range g.consumers {
			rowBytes = max(rowBytes, overheadBytes+len(consumer))
		}
		// The groups share one piece, as a page of each is held at a time.
		count := min(max(im.pieceBytes()/len(o.groups)/rowBytes, 1), pieceElements)
		var when time.Time
		cursors = append(cursors, &cursor{
			fetch: func(from string) ([]respclient.Reply, bool, error) {
				rows, asked, err := im.readRows(count, 4, "XPENDING", key, g.name, from, "+")
				when = time.Now()
				return rows, len(rows) == asked, err
			},
			note: func(e *streamEntry, row respclient.Reply) {
				e.pending = append(e.pending, parseDelivery(g.name, row, when))
			},
		})
	}
	return cursors
}

// readRows runs a command that ends in a count, and gives rows of so many items each.
func (im *importer) readRows(count, width int, command ...string) (rows []respclient.Reply, asked int, err error) {
	reply, asked, err := im.readStream(count, func(count int) []string { return append(command, strconv.Itoa(count)) })
	if err != nil {
		return nil, asked, err
	}
	if !hasRows(reply, width) {
		return nil, asked, fmt.Errorf("%s answered %s with %.60q", im.source.name, command[0], reply)
	}
	return reply.Items, asked, nil
}

// cursor pages through rows that begin with an id, in rising order.
type cursor struct {
	fetch func(from string) (rows []respclient.Reply, more bool, err error)
	// note adds a row to the entry with its id.
	note func(*streamEntry, respclient.Reply)

	rows []respclient.Reply
	// at is the id of the first row, and from is where the next page begins.
	at, from streamID
	lastPage bool
}

// fill leaves no rows only at the end.
func (c *cursor) fill() error {
	if len(c.rows) == 0 && !c.lastPage {
		rows, more, err := c.fetch(c.from.String())
		if err != nil {
			return err
		}
		if c.rows = rows; more {
			c.from, more = parseID(rows[len(rows)-1].Items[0]).next()
		}
		c.lastPage = !more
	}
	if len(c.rows) > 0 {
		c.at = parseID(c.rows[0].Items[0])
	}
	return nil
}

// merge holds the cursors that have rows left. The one with the lowest id is last.
type merge []*cursor

func (m *merge) add(c *cursor) error {
	if err := c.fill(); err != nil || len(c.rows) == 0 {
		return err
	}
	place, _ := slices.BinarySearchFunc(*m, c.at, func(other *cursor, id streamID) int { return id.compare(other.at) })
	*m = slices.Insert(*m, place, c)
	return nil
}

// take returns all that the cursors have under the lowest id.
func (m *merge) take() (streamEntry, error) {
	id := (*m)[len(*m)-1].at
	entry := streamEntry{id: id.String()}
	for len(*m) > 0 && (*m)[len(*m)-1].at == id {
		c := (*m)[len(*m)-1]
		c.note(&entry, c.rows[0])
		*m, c.rows = (*m)[:len(*m)-1], c.rows[1:]
		if err := m.add(c); err != nil {
			return entry, err
		}
	}
	return entry, nil
}
