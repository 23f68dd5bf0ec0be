package keys

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"raftlist/fsm/block"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/number"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/undo"
)

// sorter is one run of SORT. It borrows every text, so nothing may change until it has its whole result.
// A method that returns false has answered with an error.
type sorter struct {
	*command.Call
	sortOptions
	// name is room for the key that a pattern leads to.
	name []byte
}

// sortItem is an element with what it is compared by: first the score, then the text, then the position.
type sortItem struct {
	element, text string
	score         float64
	position      int
}

func (k handlers) sort(c *command.Call) {
	options, ok := readSortOptions(c)
	if !ok {
		return
	}
	s := sorter{Call: c, sortOptions: options}
	value := k.NewList(&deque.Deque{})
	if item := c.Find(c.Args[1]); item != nil {
		value = item.Value
	}
	switch elements, count, ok := s.arrange(value); {
	case !ok:
	case s.stores:
		k.storeSorted(&s, elements)
	default:
		s.answer(elements, count)
	}
}

// arrange returns the elements that LIMIT keeps, in their order.
func (s *sorter) arrange(value keyspace.Value) (elements iter.Seq[string], count int, ok bool) {
	switch value.(type) {
	case listValue:
	case setValue:
		if s.unsorted && !isSortedSet(value) && (s.stores || s.Mode == command.InScript) { // Redis sorts these, for its replicas' sake.
			s.unsorted, s.alpha, s.by = false, true, pattern{itself: true}
		}
	default:
		s.Out.Error(command.ErrWrongType)
		return nil, 0, false
	}
	skip, count := s.limit(value.Len())
	if list, is := value.(listValue); is && !s.holds(s.coveredBytes(list, value.Len(), skip, count)) {
		return nil, 0, false
	}
	if s.unsorted {
		return s.walk(value, skip, count, s.descending), count, true
	}
	items, ok := s.sorted(value)
	return func(yield func(string) bool) {
		for _, item := range items[skip:][:count] {
			if !yield(item.element) {
				return
			}
		}
	}, count, ok
}

// coveredBytes is the size of the elements that are read from a list.
func (s *sorter) coveredBytes(list listValue, length, skip, count int) int64 {
	switch {
	case !s.unsorted:
		skip, count = 0, length
	case s.descending:
		skip = length - skip - count
	}
	return list.ValueBytes(skip, count)
}

// holds answers with an error unless so many bytes may be in memory at once, as those of a reply would. A list can be far larger.
func (s *sorter) holds(bytes int64) bool {
	if s.WeighBacklog(bytes); bytes <= block.Allowance || bytes <= int64(s.ReplyRoom()) {
		return true
	}
	s.MeetLimit("ERR the list is too large to sort in memory")
	return false
}

// walk yields count elements in the value's own order, after passing over skip. A set has no reverse.
func (s *sorter) walk(value keyspace.Value, skip, count int, reverse bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		if count == 0 {
			return
		}
		s.Weigh(command.TreeSteps(value.Len()))
		switch v := value.(type) {
		case listValue:
			from := deque.Left
			if reverse {
				from = deque.Right
			}
			for _, element := range v.Walk(from, skip, count) {
				if !yield(command.BorrowText(element)) {
					return
				}
			}
		case setValue:
			if !isSortedSet(value) {
				s.Weigh(skip * command.ListedSteps)
			} else if reverse {
				v.Members(value.Len()-skip-count, count, true)(yield)
				return
			}
			v.Members(skip, count, false)(yield)
		}
	}
}

func (s *sorter) sorted(value keyspace.Value) (items []sortItem, ok bool) {
	length, textBytes := value.Len(), 0
	if !s.Afford(command.SortSteps(length, 0)) { // This also bounds the items' memory.
		return nil, false
	}
	items = make([]sortItem, 0, length)
	for element := range s.walk(value, 0, length, false) {
		item, ok := s.weigh(element)
		if !ok {
			return nil, false
		}
		item.position, textBytes = len(items), textBytes+len(item.text)
		items = append(items, item)
	}
	if !s.Afford(command.SortSteps(length, textBytes) - command.SortSteps(length, 0)) {
		return nil, false
	}
	slices.SortFunc(items, func(a, b sortItem) int {
		order := cmp.Compare(a.score, b.score)
		if order == 0 {
			order = strings.Compare(a.text, b.text)
		}
		if s.descending {
			order = -order
		}
		return cmp.Or(order, a.position-b.position)
	})
	return items, true
}

// weigh finds what an element is compared by. One that BY leads nowhere counts as 0, or as less than any text.
func (s *sorter) weigh(element string) (item sortItem, ok bool) {
	weight, found := s.follow(s.by, element)
	switch {
	case !s.Afford(0):
		return item, false
	case s.alpha && found:
		return sortItem{element: element, text: weight}, true
	case s.alpha:
		return sortItem{element: element, score: -1}, true
	case !found:
		return sortItem{element: element, text: element}, true
	case !s.Afford(number.DoubleSteps(undo.Read(weight))):
		return item, false
	}
	score, inRange, ok := number.Double(weight)
	if ok = ok && inRange; !ok {
		s.Out.Error("ERR One or more scores can't be converted into double")
	}
	return sortItem{element: element, text: element, score: score}, ok
}

// follow returns the text that a pattern leads to from an element.
func (s *sorter) follow(p pattern, element string) (text string, found bool) {
	if s.Weigh(command.ListedSteps); p.itself {
		return element, true
	}
	if !p.starred {
		return "", false
	}
	s.name = append(append(append(s.name[:0], p.prefix...), element...), p.suffix...)
	s.Weigh(command.ListedSteps + (len(s.name)+len(p.field))/command.CopiedBytesPerStep)
	item := s.Find(s.name)
	if item == nil {
		return "", false
	}
	if str, is := item.Value.(stringValue); is && p.field == "" {
		return str.Text(), true
	}
	if hash, is := item.Value.(hashValue); is && p.field != "" {
		s.Weigh(command.ListedSteps + command.LookupSteps(item.Len()))
		return hash.Get(p.field)
	}
	return "", false
}

// results yields what each GET leads to from each element, and whether that was found. It ends early if the op runs out of steps.
func (s *sorter) results(elements iter.Seq[string]) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for element := range elements {
			for _, get := range s.gets {
				if s.StepsLeft() < 0 || !yield(s.follow(get, element)) {
					return
				}
			}
		}
	}
}

// answer keeps the reply within its limit by itself, since dispatch does that only for SORT_RO.
func (s *sorter) answer(elements iter.Seq[string], count int) {
	start := s.Out.Mark()
	s.Out.Array(count * len(s.gets))
	for text, found := range s.results(elements) {
		if found {
			s.Out.BulkString(text)
		} else {
			s.Out.Null()
		}
		if s.ReplyFull() {
			s.Out.Rewind(start)
			s.RefuseReply()
			return
		}
	}
	if s.StepsLeft() < 0 {
		s.Out.Rewind(start)
		s.Afford(0)
	}
}

// storeSorted measures the list before it makes it, since GET can give far more than the data holds.
func (k handlers) storeSorted(s *sorter, elements iter.Seq[string]) {
	var bytes int64
	for text := range s.results(elements) {
		bytes += deque.ElementCost + int64(len(text))
	}
	key, old := s.Key(s.destination), s.Find(s.destination)
	// The list is built in memory, and sealed only afterwards.
	if !fitsInPlaceOf(s.Call, old, keyspace.Size{Memory: bytes, Backlog: block.Backlog(bytes)}) || !s.holds(bytes) || !s.Afford(int(bytes/command.ArgumentBytesPerStep)) {
		return
	}
	stored := &deque.Deque{}
	for text := range s.results(elements) {
		stored.Push(deque.Right, undo.Read(text), 0)
	}
	if list := k.NewList(stored); s.Afford(0) && k.Queues.Admits(s.Call, key, list) {
		// An empty list goes as if its last element was popped, where DEL would drop the key's leases too.
		if stored.Len() > 0 || old != nil {
			k.replace(s.Call, key, list)
		}
		s.Out.Int(int64(stored.Len()))
	}
}
