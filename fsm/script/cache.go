package script

import (
	"container/list"
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/fsm/undo"
)

// These limits change results, so changing one means a new version, and a place in its rules.
const (
	// Each shelf holds at most this many scripts, and this much source.
	shelfScripts     = 1000
	shelfSourceBytes = 2 << 20
	// A script is charged for its compiled form, whether or not this node has compiled it yet.
	scriptCost     = 512
	sourceByteCost = 16
)

// Dispatcher runs the commands that a script calls.
type Dispatcher interface {
	// Resolve returns the command that arguments name, or nil.
	Resolve(args [][]byte) *command.Row
	// Dispatch runs a command that resolves to a row.
	Dispatch(*command.Call, *command.Row, entry.Command)
	// ScriptRules are those of the version in force.
	ScriptRules() *Rules
}

// Scripts is the script cache, and the commands that run what is in it. Scripts from EVAL and from
// SCRIPT LOAD are on separate shelves, so that a flood of the first never evicts the second.
type Scripts struct {
	byDigest          map[string]*cachedScript
	evaluated, loaded shelf
	log               *undo.Log

	dispatcher Dispatcher
	quota      *quota.Quota
	runner     *Runner
	// host is that of the script under way, kept to spare each an allocation.
	host scriptHost
}

// New returns an empty cache, whose scripts get as much memory as a quota allows.
func New(dispatcher Dispatcher, q *quota.Quota) *Scripts {
	return &Scripts{byDigest: map[string]*cachedScript{}, dispatcher: dispatcher, quota: q, runner: NewRunner()}
}

// Begin implements trial.Part.
func (s *Scripts) Begin(log *undo.Log) { s.log = log }

// End implements trial.Part.
func (s *Scripts) End(bool) { s.log = nil }

// shelf lists scripts, the least recently used first.
type shelf struct {
	order       list.List
	sourceBytes int
}

type cachedScript struct {
	digest, source string
	// program is nil from a restore until the script next runs.
	program *Program
	shelf   *shelf
	place   *list.Element
}

// Bytes is the memory that the cache is charged for.
func (s *Scripts) Bytes() int64 {
	return int64(len(s.byDigest)*scriptCost + (s.evaluated.sourceBytes+s.loaded.sourceBytes)*sourceByteCost)
}

// find takes a digest in any letter case.
func (s *Scripts) find(digest []byte) *cachedScript {
	if cached := s.byDigest[string(digest)]; cached != nil {
		return cached
	}
	return s.byDigest[strings.ToLower(string(digest))]
}

// shelve makes a script the most recent on a shelf, and evicts what no longer fits there.
func (s *Scripts) shelve(cached *cachedScript, on *shelf) {
	if cached.shelf == on {
		if next := cached.next(); next != "" && s.log != nil {
			s.log.Add(undo.Change{Target: s, Name: cached.digest, Text: next}, 0)
		}
		on.order.MoveToBack(cached.place)
		return
	}
	if cached.shelf != nil {
		s.remove(cached)
	}
	for s.add(cached, on); on.sourceBytes > shelfSourceBytes || on.order.Len() > shelfScripts; {
		s.remove(on.order.Front().Value.(*cachedScript))
	}
}

func (s *Scripts) add(cached *cachedScript, on *shelf) {
	s.byDigest[cached.digest], cached.shelf, cached.place = cached, on, on.order.PushBack(cached)
	if on.sourceBytes += len(cached.source); s.log != nil {
		s.log.AddFunc(func() { s.remove(cached) }, 0)
	}
}

// next is the digest of the script that follows on the shelf, if any.
func (c *cachedScript) next() string {
	if place := c.place.Next(); place != nil {
		return place.Value.(*cachedScript).digest
	}
	return ""
}

func (s *Scripts) moveBefore(digest, next string) {
	if cached := s.byDigest[digest]; next != "" {
		cached.shelf.order.MoveBefore(cached.place, s.byDigest[next].place)
	}
}

// Revert takes back a script's move to the back of its shelf.
func (s *Scripts) Revert(change *undo.Change) { s.moveBefore(change.Name, change.Text) }

func (s *Scripts) remove(cached *cachedScript) {
	if on, next := cached.shelf, cached.next(); s.log != nil {
		s.log.AddFunc(func() {
			s.add(cached, on)
			s.moveBefore(cached.digest, next)
		}, scriptCost+len(cached.source)*sourceByteCost)
	}
	cached.shelf.order.Remove(cached.place)
	cached.shelf.sourceBytes -= len(cached.source)
	delete(s.byDigest, cached.digest)
}

func (s *Scripts) flush() {
	for _, on := range s.shelves() {
		for on.order.Len() > 0 {
			s.remove(on.order.Front().Value.(*cachedScript))
		}
	}
}

func (s *Scripts) shelves() [2]*shelf { return [2]*shelf{&s.evaluated, &s.loaded} }

// Frozen has the sources on each shelf, in order.
type Frozen [2][]string

// Freeze returns the cache as it is.
func (s *Scripts) Freeze() (frozen Frozen) {
	for i, on := range s.shelves() {
		for place := on.order.Front(); place != nil; place = place.Next() {
			frozen[i] = append(frozen[i], place.Value.(*cachedScript).source)
		}
	}
	return frozen
}

// Encode writes the cache.
func (f Frozen) Encode(w *codec.Writer) {
	for _, sources := range f {
		w.Count(len(sources))
		for _, source := range sources {
			w.Text(source)
		}
	}
}

// Decode adds the scripts that Encode wrote.
func (s *Scripts) Decode(r *codec.Reader) {
	for _, on := range s.shelves() {
		for range r.Each {
			source := r.Bytes()
			if digest := Digest(source); r.Require(s.byDigest[digest] == nil, "script") {
				s.shelve(&cachedScript{digest: digest, source: string(source)}, on)
			}
		}
	}
}
