package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/cespare/xxhash/v2"

	"raftlist/cmd/internal/respclient"
)

// ErrUndecided says that the search for an order ran out of time, which is no pass.
var ErrUndecided = errors.New("the search for an order of the calls ran out of time")

// Anomaly is a history that no order of its calls explains.
type Anomaly struct {
	// RefusalRan says that it would be explained if a call that got CLUSTERDOWN had run.
	RefusalRan bool
	Excerpt    string
}

// Linearize looks for an order of the calls that keeps to real time, to each
// connection's order and to the model. It returns nil if there is one.
func (h History) Linearize(limit time.Duration) (*Anomaly, error) {
	result, info := porcupine.CheckOperationsVerbose(h.model(), h.operations(), limit)
	switch result {
	case porcupine.Ok:
		return nil, nil
	case porcupine.Unknown:
		return nil, ErrUndecided
	}
	doubted := slices.Clone(h)
	for i := range doubted {
		if doubted[i].Ending == NotRun {
			doubted[i].Ending = Unknown
		}
	}
	refusalRan := porcupine.CheckOperationsTimeout(doubted.model(), doubted.operations(), limit) == porcupine.Ok
	return &Anomaly{RefusalRan: refusalRan, Excerpt: h.excerpt(info)}, nil
}

// event is something to be placed in the order.
type event struct {
	kind eventKind
	call int // an index into the history
}

type eventKind int

const (
	runs eventKind = iota
	putsBack
	// historyEnds follows all answered calls. What may never have happened is placed after it.
	historyEnds
)

func (h History) operations() []porcupine.Operation {
	var last time.Duration
	for _, call := range h {
		last = max(last, call.End)
	}
	var operations []porcupine.Operation
	add := func(e event, from, to time.Duration) {
		operations = append(operations, porcupine.Operation{Input: e, Call: int64(from), Return: int64(to)})
	}
	for i, call := range h {
		switch {
		case call.Ending == OK:
			add(event{runs, i}, call.Start, call.End)
		case call.Ending == Unknown && !call.Op.readOnly:
			add(event{runs, i}, call.Start, last+2)
			if call.Op.putBack != nil {
				add(event{putsBack, i}, call.Start, last+2)
			}
		}
	}
	add(event{kind: historyEnds}, last+1, last+2)
	return operations
}

// modelState is nil once its history has ended.
type modelState struct {
	data        data
	next        map[string]int // by connection, the first call that may still run
	undelivered map[int]string // by call, the id that a pop took and may put back
	fingerprint string
}

func (w *modelState) identity() string {
	if w == nil {
		return "ended"
	}
	return w.fingerprint
}

func (h History) model() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return &modelState{data: newData(), next: map[string]int{}, undelivered: map[int]string{}} },
		Step: func(state, input, _ any) (bool, any) {
			before, e := state.(*modelState), input.(event)
			if before == nil || e.kind == historyEnds {
				return true, (*modelState)(nil)
			}
			w := &modelState{data: before.data.clone(), next: maps.Clone(before.next), undelivered: maps.Clone(before.undelivered)}
			step := w.run
			if e.kind == putsBack {
				step = w.putBack
			}
			if !step(e.call, h[e.call]) {
				return false, before
			}
			w.fingerprint = fmt.Sprint(w.data, w.next, w.undelivered)
			return true, w
		},
		Equal: func(a, b any) bool { return a.(*modelState).identity() == b.(*modelState).identity() },
		Hash:  func(state any) uint64 { return xxhash.Sum64String(state.(*modelState).identity()) },
	}
}

func (w *modelState) run(index int, call Call) bool {
	if index < w.next[call.Conn] {
		return false
	}
	w.next[call.Conn] = index + 1
	if call.Ending == OK && call.Op.Blocks && call.Reply.Kind == respclient.Null {
		return true
	}
	right := call.Op.apply(w.data)
	if call.Ending == OK {
		return fits(right, call.Reply)
	}
	if call.Op.putBack == nil {
		return true
	}
	// A pop that found nothing is as good as one that never ran, which spares the search a branch.
	taken := call.Op.taken(right)
	if len(taken) > 0 {
		w.undelivered[index] = taken[0]
	}
	return len(taken) > 0
}

func (w *modelState) putBack(index int, call Call) bool {
	id, found := w.undelivered[index]
	if found {
		call.Op.putBack(w.data, id)
		delete(w.undelivered, index)
	}
	return found
}

// excerpt shows the first call that the longest valid order leaves out, and what led up to it.
func (h History) excerpt(info porcupine.LinearizationInfo) string {
	const shown = 12
	var longest []porcupine.Operation
	for _, order := range info.PartialLinearizationsOperations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	placed := map[event]bool{}
	for _, operation := range longest {
		placed[operation.Input.(event)] = true
	}
	stuck := h[len(h)-1]
	for i, call := range slices.Backward(h) {
		if call.Ending == OK && !placed[event{runs, i}] && call.End <= stuck.End {
			stuck = call
		}
	}
	earlier := slices.DeleteFunc(slices.Clone(h), func(call Call) bool { return call.Start > stuck.End })
	slices.SortStableFunc(earlier, func(a, b Call) int { return int(a.Start - b.Start) })
	lines := []string{"no order of the calls explains " + stuck.String()}
	for i, call := range earlier {
		if i >= len(earlier)-shown || call.Ending != OK {
			lines = append(lines, "  "+call.String())
		}
	}
	return strings.Join(lines, "\n")
}
