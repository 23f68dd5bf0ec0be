package console

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/reply"
	"raftlist/fsm/types/stream"
	"raftlist/transport/web/api"
)

// streamEntry is an entry as it was read. It has no fields if it was deleted while pending.
type streamEntry struct {
	api.Job
	fields []reply.Item
}

// entries reads one entry at a time, since any of them may be huge.
func (c *Console) entries(ctx context.Context, place api.Place) (api.Jobs, error) {
	jobs := api.Jobs{Jobs: []api.Job{}}
	for bytes := 0; ; {
		var next *streamEntry
		var refusal error
		jobs.Heavy = bytes > heavyBytes
		if err := c.look(ctx, func(v view) { next, refusal = v.nextEntry(place) }); err != nil || next == nil {
			return jobs, cmp.Or(err, refusal)
		}
		if jobs.More = jobs.Heavy || len(jobs.Jobs) == pageJobs; jobs.More {
			return jobs, nil
		}
		if len(next.fields) > 0 {
			content := contentOf(next.fields)
			next.Payload, bytes = api.PayloadOf(content, len(content)), bytes+len(content)
		}
		jobs.Jobs, place.After = append(jobs.Jobs, next.Job), next.ID
	}
}

// nextEntry returns nil at the end.
func (v view) nextEntry(place api.Place) (*streamEntry, error) {
	key, past := place.Key, "("+place.After
	if !isStream(v.item(key)) {
		return nil, nil
	}
	switch place.State {
	case api.Entries:
		if place.After == "" {
			past = "+"
		}
		return v.firstEntry("xrevrange", key, past, "-")
	case api.Unread:
		last, found := stream.LastDelivered(v.item(key), place.Group)
		if !found {
			return nil, nil
		}
		return v.firstEntry("xrange", key, "("+cmp.Or(place.After, last), "+")
	case api.Pending:
		return v.firstPending(key, place.Group, "("+cmp.Or(place.After, "0"))
	}
	return nil, api.ErrNoSuchOp
}

func (v view) firstEntry(command string, key keyspace.Key, from, to string) (*streamEntry, error) {
	items, err := v.ask(key.DB, command, key.Name, from, to, "count", "1")
	if len(items) == 0 {
		return nil, err
	}
	e := &streamEntry{api.Job{ID: string(items[0].Text)}, items[1:]}
	first, _, _ := strings.Cut(e.ID, "-")
	millis, _ := strconv.ParseUint(first, 10, 64) // The stream wrote it.
	if age, isTime := v.ageOfEntry(millis); isTime {
		e.AgeMillis = &age
	}
	return e, nil
}

func (v view) firstPending(key keyspace.Key, group, from string) (*streamEntry, error) {
	items, err := v.ask(key.DB, "xpending", key.Name, group, from, "+", "1")
	if len(items) == 0 {
		return nil, err
	}
	id, consumer, idle, deliveries := string(items[0].Text), string(items[1].Text), items[2].Number, items[3].Number
	pending := &streamEntry{Job: api.Job{ID: id, Consumer: api.Short(consumer), AgeMillis: &idle, Deliveries: deliveries}}
	stored, err := v.firstEntry("xrange", key, id, id)
	if stored != nil {
		pending.fields = stored.fields
	}
	return pending, err
}

// contentOf writes an entry's fields as a JSON object. A value that is itself an object or an array
// is nested as it is. If any field is not UTF-8, they are all given as they are, a line each.
func contentOf(fields []reply.Item) []byte {
	content := []byte{'{'}
	for i, field := range fields {
		var err error
		if value := jsontext.Value(field.Text); i%2 == 1 && (value.Kind() == '{' || value.Kind() == '[') && value.IsValid() {
			content = append(content, value...)
		} else if content, err = jsontext.AppendQuote(content, field.Text); err != nil {
			return linesOf(fields)
		}
		content = append(content, ":,"[i%2])
	}
	return append(content[:len(content)-1], '}')
}

func linesOf(fields []reply.Item) (lines []byte) {
	for _, field := range fields {
		lines = append(append(lines, field.Text...), '\n')
	}
	return lines
}

func (c *Console) entryPayload(ctx context.Context, key keyspace.Key, id string) ([]byte, error) {
	var found *streamEntry
	var refusal error
	if err := c.look(ctx, func(v view) { found, refusal = v.firstEntry("xrange", key, id, id) }); found == nil {
		return nil, cmp.Or(err, refusal, api.ErrGone)
	}
	return contentOf(found.fields), nil
}
