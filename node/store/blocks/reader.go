package blocks

import (
	"sync"
	"sync/atomic"

	"raftlist/fsm/block"
)

const (
	readAheadWorkers = 2
	readAheadBlocks  = 256
	// Blocks that were read ahead get so many times the cache's room, since each of many queues may have one waiting.
	aheadFactor = 4
)

// reader caches blocks, and reads them ahead.
type reader struct {
	database *database
	expected chan *load

	waits, loadedBytes atomic.Int64

	mu sync.Mutex
	// A block is in ahead until it is first needed, and then in recent.
	ahead, recent *cache
	loads         map[block.Ref]*load
	expectedBytes int64
}

// load is one read from the disk. Whoever needs it first does it, so Read never queues behind reads ahead.
type load struct {
	ref block.Ref
	// needed says that somebody waits for it. The reader's lock guards it.
	needed bool

	once    sync.Once
	content []byte
	err     error
}

func newReader(database *database, cacheBytes int64) *reader {
	return &reader{database: database, expected: make(chan *load, readAheadBlocks),
		ahead: newCache(aheadFactor * cacheBytes), recent: newCache(cacheBytes), loads: map[block.Ref]*load{}}
}

func (r *reader) read(ref block.Ref) ([]byte, error) {
	r.mu.Lock()
	content, ok := r.recent.Get(ref)
	if !ok {
		if content, ok = r.ahead.Peek(ref); ok {
			r.ahead.Remove(ref)
			r.recent.keep(ref, content)
		}
	}
	if ok {
		r.mu.Unlock()
		return content, nil
	}
	l := r.loads[ref]
	if l == nil {
		l = &load{ref: ref}
		r.loads[ref] = l
	}
	l.needed = true
	r.mu.Unlock()
	r.waits.Add(1)
	r.finish(l)
	return l.content, l.err
}

func (r *reader) expect(ref block.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, cached := r.recent.Get(ref); cached || r.ahead.Contains(ref) || r.loads[ref] != nil {
		return
	}
	// The disk is not keeping up, or the block would not stay in the cache once it is needed.
	if len(r.expected) == cap(r.expected) || r.expectedBytes+int64(ref.Bytes) > r.recent.mostBytes/2 {
		return
	}
	l := &load{ref: ref}
	r.loads[ref] = l
	r.expectedBytes += int64(ref.Bytes)
	r.expected <- l
}

// readAhead ignores errors: the block may have been swept, and if not, Read will meet the error again.
func (r *reader) readAhead(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case l := <-r.expected:
			r.finish(l)
			r.mu.Lock()
			r.expectedBytes -= int64(l.ref.Bytes)
			r.mu.Unlock()
		}
	}
}

func (r *reader) finish(l *load) {
	l.once.Do(func() {
		l.content, l.err = r.database.get(l.ref)
		r.loadedBytes.Add(int64(len(l.content)))
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.loads, l.ref)
		switch {
		case l.err != nil:
		case l.needed:
			r.recent.keep(l.ref, l.content)
		default:
			r.ahead.keep(l.ref, l.content)
		}
	})
}
