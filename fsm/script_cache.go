package fsm

import (
	"container/list"

	"raftlist/fsm/codec"
	"raftlist/fsm/script"
)

// These limits change results, so changing one means a new entry.Version.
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

// shelve makes a script the most recent on a shelf, and evicts what no longer fits there.
func (s *scripts) shelve(cached *cachedScript, on *shelf) {
	if cached.shelf == on {
		on.order.MoveToBack(cached.place)
		return
	}
	if cached.shelf != nil {
		s.remove(cached)
	}
	s.byDigest[cached.digest], cached.shelf, cached.place = cached, on, on.order.PushBack(cached)
	for on.sourceBytes += len(cached.source); on.sourceBytes > shelfSourceBytes || on.order.Len() > shelfScripts; {
		s.remove(on.order.Front().Value.(*cachedScript))
	}
}

func (s *scripts) remove(cached *cachedScript) {
	cached.shelf.order.Remove(cached.place)
	cached.shelf.sourceBytes -= len(cached.source)
	delete(s.byDigest, cached.digest)
}

func (s *scripts) flush() {
	clear(s.byDigest)
	s.evaluated, s.loaded = shelf{}, shelf{}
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
