package console

import (
	"context"
	"strconv"
	"strings"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/stream"
	"raftlist/transport/web/api"
)

// A queue whose page was open keeps its history for this long in preference to those that were only listed.
const openedMillis = 3_600_000

// Queue implements web.Console.
func (c *Console) Queue(ctx context.Context, key keyspace.Key, span int) (d api.Detail, err error) {
	var f figures
	err = c.look(ctx, func(v view) {
		item := v.item(key)
		if f = v.figures(key); item != nil {
			d.Type = item.Value.TypeName()
		}
		if isStream(item) {
			describeStream(&d, item)
		} else {
			v.describeQueue(&d, key)
		}
	})
	if err != nil {
		return d, err
	}
	d.Now = c.now()
	if !f.isBlank() && len(key.Name) <= maxNameBytes {
		c.history.want(f, d.Now, d.Now+openedMillis)
	}
	var list deadList
	if census := c.surveyor.current(ctx, true); census != nil {
		census.blame(&f)
		list = census.deadLists[key]
	}
	d.Row, d.FullName, d.Source = c.show(f, d.Now), api.Readable(key.Name, ""), sourceOf(f, list)
	d.History = c.history.since(key, d.Now, 1000*int64(span))
	return d, nil
}

func sourceOf(f figures, list deadList) *api.Name {
	name := list.source
	switch {
	case f.role == api.Archive:
		name = strings.TrimSuffix(f.Name, archiveSuffix)
	case f.role != api.DeadLetters || list.sources > 1:
		return nil
	case strings.HasSuffix(f.Name, deadSuffix) && list.sources == 0:
		name = strings.TrimSuffix(f.Name, deadSuffix)
	case list.sources == 0:
		return nil
	}
	return new(api.NameOf(keyspace.Key{DB: f.DB, Name: name}))
}

func (v view) describeQueue(d *api.Detail, key keyspace.Key) {
	deadList := keyspace.Key{DB: key.DB, Name: v.queues.DeadLetterList(key)}
	d.DeadLetter, d.DeadLetters = api.NameOf(deadList), int64(v.queues.Stats(deadList).Ready)
	for _, setting := range v.queues.Policy(key) {
		d.Policy = append(d.Policy, api.Field{Name: setting.Name, Value: api.Short(setting.Value), From: api.Short(setting.From)})
	}
	s := v.queues.Stats(key)
	total := func(name string, value int64) api.Field {
		return api.Field{Name: name, Value: strconv.FormatInt(value, 10)}
	}
	if v.machine.Version() >= flowSince {
		d.Totals = []api.Field{total("pushed", s.Pushed), total("popped", s.Popped)}
	}
	d.Totals = append(d.Totals, total("leased", s.Taken), total("acknowledged", s.Acknowledged), total("returned", s.Returned),
		total("dead-lettered", s.DeadLettered), total("duplicates", s.Duplicates))
}

func describeStream(d *api.Detail, item *keyspace.Item) {
	d.Length, d.GroupCount, d.Groups = int64(item.Value.Len()), stream.GroupCount(item), []api.Group{}
	for group := range stream.Groups(item) {
		if len(group.Name) > maxNameBytes {
			continue
		}
		shown := api.Group{Name: api.NameOf(keyspace.Key{Name: group.Name}), Consumers: group.Consumers, Pending: group.Pending}
		if group.LagKnown {
			shown.Lag = &group.Lag
		}
		if d.Groups = append(d.Groups, shown); len(d.Groups) == maxGroups {
			return
		}
	}
}
