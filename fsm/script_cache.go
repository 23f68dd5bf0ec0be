package fsm

import (
	"container/list"
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/script"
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

// scripts is the script cache. Scripts from EVAL and from SCRIPT LOAD are on
// separate shelves, so that a flood of the first never evicts the second.
type scripts struct {
	byDigest          map[string]*cachedScript
	evaluated, loaded shelf
	runner            *script.Runner
	// host is that of the script under way, kept to spare each an allocation.
	host scriptHost
	log  *undo.Log
}

// shelf lists scripts, the least recently used first.
type shelf struct {
	order       list.List
	sourceBytes int
}

type cachedScript struct {
	digest, source string
	// program is nil from a restore until the script next runs.
	program *script.Program
	shelf   *shelf
	place   *list.Element
}

func newScripts() *scripts {
	return &scripts{byDigest: map[string]*cachedScript{}, runner: script.NewRunner()}
}

func (s *scripts) bytes() int64 {
	return int64(len(s.byDigest)*scriptCost + (s.evaluated.sourceBytes+s.loaded.sourceBytes)*sourceByteCost)
}

// find takes a digest in any letter case.
func (s *scripts) find(digest []byte) *cachedScript {
	if cached := s.byDigest[string(digest)]; cached != nil {
		return cached
	}
	return s.byDigest[strings.ToLower(string(digest))]
}

// shelve makes a script the most recent on a shelf, and evicts what no longer fits there.
func (s *scripts) shelve(cached *cachedScript, on *shelf) {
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

func (s *scripts) add(cached *cachedScript, on *shelf) {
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

func (s *scripts) moveBefore(digest, next string) {
	if cached := s.byDigest[digest]; next != "" {
		cached.shelf.order.MoveBefore(cached.place, s.byDigest[next].place)
	}
}

// Revert takes back a script's move to the back of its shelf.
func (s *scripts) Revert(change *undo.Change) { s.moveBefore(change.Name, change.Text) }

func (s *scripts) remove(cached *cachedScript) {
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

func (s *scripts) flush() {
	for _, on := range s.shelves() {
		for on.order.Len() > 0 {
			s.remove(on.order.Front().Value.(*cachedScript))
		}
	}
}

func (s *scripts) shelves() [2]*shelf { return [2]*shelf{&s.evaluated, &s.loaded} }

// frozenScripts has the sources on each shelf, in order.
type frozenScripts [2][]string

func (s *scripts) freeze() (frozen frozenScripts) {
	for i, on := range s.shelves() {
		for place := on.order.Front(); place != nil; place = place.Next() {
			frozen[i] = append(frozen[i], place.Value.(*cachedScript).source)
		}
	}
	return frozen
}

func (f frozenScripts) encode(w *codec.Writer) {
	for _, sources := range f {
		w.Count(len(sources))
		for _, source := range sources {
			w.Text(source)
		}
	}
}

func (s *scripts) decode(r *codec.Reader) {
	for _, on := range s.shelves() {
		for range r.Each {
			source := r.Bytes()
			if digest := script.Digest(source); r.Require(s.byDigest[digest] == nil, "script") {
				s.shelve(&cachedScript{digest: digest, source: string(source)}, on)
			}
		}
	}
}
