package blocks

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"raftlist/fsm/block"
)

const (
	readAheadWorkers = 2
	readAheadBlocks  = 64
)

// reader caches blocks, and reads them ahead.
type reader struct {
	database   *database
	cacheBytes int64
	expected   chan *load

	waits, loadedBytes atomic.Int64

	mu            sync.Mutex
	cache         *simplelru.LRU[block.Ref, []byte]
	cachedBytes   int64
	loads         map[block.Ref]*load
	expectedBytes int64
}

// load is one read from the disk. Whoever needs it first does it, so Read never queues behind reads ahead.
type load struct {
	ref     block.Ref
	once    sync.Once
	content []byte
	err     error
}

func newReader(database *database, cacheBytes int64) *reader {
	r := &reader{database: database, cacheBytes: cacheBytes, expected: make(chan *load, readAheadBlocks), loads: map[block.Ref]*load{}}
	// Only a size below 1 is an error.
	r.cache, _ = simplelru.NewLRU(math.MaxInt, func(ref block.Ref, _ []byte) { r.cachedBytes -= int64(ref.Bytes) })
	return r
}

func (r *reader) read(ref block.Ref) ([]byte, error) {
	r.mu.Lock()
	if content, ok := r.cache.Get(ref); ok {
		r.mu.Unlock()
		return content, nil
	}
	l := r.loads[ref]
	if l == nil {
		l = &load{ref: ref}
		r.loads[ref] = l
	}
	r.mu.Unlock()
	r.waits.Add(1)
	r.finish(l)
	return l.content, l.err
}

func (r *reader) expect(ref block.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, cached := r.cache.Get(ref); cached || r.loads[ref] != nil {
		return
	}
	// More would push out of the cache what was read ahead before.
	if len(r.expected) == cap(r.expected) || r.expectedBytes+int64(ref.Bytes) > r.cacheBytes/2 {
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
		if size := int64(l.ref.Bytes); l.err == nil && size <= r.cacheBytes {
			r.cache.Add(l.ref, l.content)
			for r.cachedBytes += size; r.cachedBytes > r.cacheBytes; {
				r.cache.RemoveOldest()
			}
		}
	})
}
