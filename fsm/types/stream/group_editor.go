package stream

import "slices"

// addGroup takes a group whose name is new.
func (s *stream) addGroup(g *group) {
	s.groups.Set(g.name, g)
	s.groupBytes += g.bytes
	s.returned += g.returned.Len()
	s.consumers += g.consumers.Len()
	if s.log != nil {
		s.log.AddFunc(func() { s.removeGroup(g.name) }, 0)
	}
}

func (s *stream) removeGroup(name string) {
	g, _ := s.groups.Delete(name)
	s.groupBytes -= g.bytes
	s.returned -= g.returned.Len()
	s.consumers -= g.consumers.Len()
	if s.log != nil {
		s.log.AddFunc(func() { s.addGroup(g) }, 0)
		s.log.Bytes += g.bytes
	}
}

// groupEditor changes a group that its stream shares with no clone, and records each change.
type groupEditor struct {
	*group
	stream *stream
}

// edit takes one of the stream's groups, or an earlier copy of it.
func (s *stream) edit(g *group) groupEditor {
	if g.owner != s.owner {
		g, _ = s.groups.Get(g.name)
	}
	if g.owner != s.owner {
		g = &group{owner: s.owner, name: g.name, cursor: g.cursor, pending: g.pending.Copy(), consumers: *g.consumers.Copy(),
			serials: *g.serials.Copy(), lastSerial: g.lastSerial, returned: g.returned.Copy(), bytes: g.bytes}
		s.groups.Set(g.name, g)
	}
	return groupEditor{g, s}
}

func (e groupEditor) records() bool { return e.stream.log != nil }

// note is only called if the editor records, since making its argument allocates.
func (e groupEditor) note(keptBytes int, revert func(groupEditor)) {
	e.stream.log.AddFunc(func() { revert(e.stream.edit(e.group)) }, keptBytes)
}

func (e groupEditor) charge(bytes int) {
	e.bytes += int64(bytes)
	e.stream.groupBytes += int64(bytes)
}

func (e groupEditor) setCursor(to cursor) {
	if was := e.cursor; e.records() {
		e.note(0, func(e groupEditor) { e.setCursor(was) })
	}
	e.cursor = to
}

func (e groupEditor) ownConsumer(number serial) *consumer {
	who := e.consumer(number)
	if who.owner != e.owner {
		who = &consumer{e.owner, who.name, number, who.activity, who.pending.Copy()}
		e.consumers.Set(number, who)
	}
	return who
}

// addConsumer takes a name that is new.
func (e groupEditor) addConsumer(name string, times activity) serial {
	e.lastSerial++
	e.fileConsumer(&consumer{e.owner, name, e.lastSerial, times, newTree(entryID.before)})
	return e.lastSerial
}

func (e groupEditor) fileConsumer(who *consumer) {
	e.consumers.Set(who.serial, who)
	e.serials.Set(who.name, who.serial)
	e.stream.consumers++
	if e.charge(consumerCost + len(who.name)); e.records() {
		e.note(0, func(e groupEditor) { e.removeConsumer(who.serial) })
	}
}

// removeConsumer also removes its pending entries.
func (e groupEditor) removeConsumer(number serial) {
	who := e.ownConsumer(number)
	for id, more := who.pending.Max(); more; id, more = who.pending.Max() {
		e.removePending(id)
	}
	e.consumers.Delete(number)
	e.serials.Delete(who.name)
	e.stream.consumers--
	if e.charge(-consumerCost - len(who.name)); e.records() {
		e.note(consumerCost+len(who.name), func(e groupEditor) { e.fileConsumer(who) })
	}
}

func (e groupEditor) setActivity(number serial, to activity) {
	who := e.ownConsumer(number)
	if was := who.activity; e.records() {
		e.note(0, func(e groupEditor) { e.setActivity(number, was) })
	}
	who.activity = to
}

// setPending adds a pending entry or replaces it. Its consumer must exist.
func (e groupEditor) setPending(p pendingEntry) {
	was, replaced := e.pending.Load(p)
	if !replaced {
		e.charge(pendingCost)
	} else if was.consumer != p.consumer {
		e.ownConsumer(was.consumer).pending.Delete(p.id)
	}
	if !replaced || was.consumer != p.consumer {
		e.ownConsumer(p.consumer).pending.Load(p.id)
	}
	switch {
	case !e.records():
	case replaced:
		e.note(0, func(e groupEditor) { e.setPending(was) })
	default:
		e.note(0, func(e groupEditor) { e.removePending(p.id) })
	}
}

// removePending reports whether the entry was pending.
func (e groupEditor) removePending(id entryID) bool {
	was, found := e.pending.Delete(pendingEntry{id: id})
	if found {
		e.ownConsumer(was.consumer).pending.Delete(id)
		if e.charge(-pendingCost); e.records() {
			e.note(pendingCost, func(e groupEditor) { e.setPending(was) })
		}
	}
	return found
}

func (e groupEditor) addReturned(id entryID) {
	if _, already := e.returned.Set(id); !already {
		e.stream.returned++
		if e.charge(returnedCost); e.records() {
			e.note(0, func(e groupEditor) { e.removeReturned(span{id, id}) })
		}
	}
}

// removeReturned reports how many were in the span.
func (e groupEditor) removeReturned(s span) int {
	ids := slices.Collect(func(yield func(entryID) bool) {
		e.returned.Ascend(s.first, func(id entryID) bool { return !s.last.before(id) && yield(id) })
	})
	for _, id := range ids {
		e.returned.Delete(id)
		e.stream.returned--
		if e.charge(-returnedCost); e.records() {
			e.note(returnedCost, func(e groupEditor) { e.addReturned(id) })
		}
	}
	return len(ids)
}
