package blocks

import (
	"bytes"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"

	"raftlist/fsm/block"
)

const (
	// queuedTables is how far the disk may fall behind before Write waits. That takes a new backlog's first blocks, which all come at once.
	queuedTables = 10
	// From behindTables on, sealing that can wait does.
	behindTables = 2
)

// writer queues new blocks in memory, and writes them a table at a time.
type writer struct {
	database *database
	tables   *tables
	scale

	// The queue has the blocks from durableBelow up to nextID. Both change under mu.
	nextID, durableBelow atomic.Uint64
	writtenBytes, waits  atomic.Int64

	mu          sync.Mutex
	changed     sync.Cond
	queue       []sealed
	queuedBytes int64
	syncBelow   uint64 // somebody waits for the blocks below this ID
	failure     error
}

func newWriter(database *database, tables *tables, scale scale, nextID uint64) *writer {
	w := &writer{database: database, tables: tables, scale: scale}
	w.changed.L = &w.mu
	w.nextID.Store(nextID)
	w.durableBelow.Store(nextID)
	return w
}

// write queues the block even after a failure: the node is stopping, and sync will never vouch for it.
func (w *writer) write(pieces [][]byte) block.Ref {
	w.waitForRoom()
	content := bytes.Join(pieces, nil)
	ref := block.Ref{Bytes: uint32(len(content)), Sum: crc32.Checksum(content, castagnoli)}
	w.mu.Lock()
	defer w.mu.Unlock()
	ref.ID = w.nextID.Add(1) - 1
	w.queue = append(w.queue, sealed{ref, content})
	if w.queuedBytes += int64(len(content)); w.due() {
		w.changed.Broadcast()
	}
	return ref
}

// waitForRoom comes before the copy, which can be far larger than the queue.
func (w *writer) waitForRoom() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.full() {
		w.waits.Add(1)
	}
	for w.full() {
		w.changed.Wait()
	}
}

func (w *writer) full() bool { return w.queuedBytes >= queuedTables*w.tableBytes() && w.failure == nil }

func (w *writer) behind() bool {
	_, bytes := w.backlog()
	return bytes >= behindTables*w.tableBytes()
}

func (w *writer) due() bool {
	return w.queuedBytes >= w.tableBytes() || w.durableBelow.Load() < w.syncBelow
}

func (w *writer) sync() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	target := w.nextID.Load()
	w.syncBelow = target
	w.changed.Broadcast()
	for w.durableBelow.Load() < target && w.failure == nil {
		w.changed.Wait()
	}
	return w.failure
}

// unwritten returns a block that is still queued.
func (w *writer) unwritten(ref block.Ref) (content []byte, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := ref.ID - w.durableBelow.Load(); at < uint64(len(w.queue)) && w.queue[at].Ref == ref {
		return w.queue[at].content, true
	}
	return nil, false
}

func (w *writer) backlog() (blocks, bytes int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return int64(len(w.queue)), w.queuedBytes
}

func (w *writer) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = err
	}
	w.changed.Broadcast()
}

func (w *writer) run() {
	for blocks := w.next(); blocks != nil; blocks = w.next() {
		if err := w.writeTable(blocks); err != nil {
			w.fail(err)
		}
	}
}

// next waits for the blocks of the next table. It returns nil after a failure.
func (w *writer) next() []sealed {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.due() && w.failure == nil {
		w.changed.Wait()
	}
	if w.failure != nil {
		return nil
	}
	count := 0
	for size := int64(0); count < len(w.queue) && size < w.tableBytes(); count++ {
		size += int64(w.queue[count].Bytes)
	}
	return w.queue[:count]
}

func (w *writer) writeTable(blocks []sealed) error {
	if err := w.database.guard(w.database.create); err != nil {
		return err
	}
	written, err := w.database.put(newTableFile, blocks[0].ID, blocks[len(blocks)-1].ID, blocks)
	if err != nil {
		return err
	}
	for _, b := range blocks {
		written.keep(b.Ref)
	}
	w.writtenBytes.Add(written.fileBytes)
	last, size := written.last, written.liveBytes
	w.tables.add(written)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.Delete(w.queue, 0, len(blocks))
	w.queuedBytes -= size
	w.durableBelow.Store(last + 1)
	w.changed.Broadcast()
	return nil
}
