// Package blocks keeps a node's sealed blocks on disk, in Pebble.
//
// Blocks never change and their IDs rise, so they are handed to Pebble as finished tables that do not overlap. It then
// needs no log, memtable or compaction, writes each block once, and frees a table without needing space to do so.
package blocks

import (
	"errors"
	"hash/crc32"
	"os"
	"sync"
	"time"

	"raftlist/fsm/block"
)

var (
	errClosed  = errors.New("the block store is closed")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Options says what a Store may use, and how it stops the node.
type Options struct {
	// Guard runs an operation on the disk, and stops the node if that fails or hangs. It returns the failure.
	Guard func(operation func() error) error
	// Damaged stops the node because a block cannot be read.
	Damaged func(cause error)
	// CapacityBytes returns the size of the disk, without waiting. It never falls. A small disk gets small files.
	CapacityBytes func() int64
	// CacheBytes bounds the blocks that are kept after a read. The default is 8 MiB.
	CacheBytes int64
}

// scale is Options.CapacityBytes.
type scale func() int64

// tableBytes is the size at which a table is written.
func (s scale) tableBytes() int64 { return min(max(s()/256, 128<<10), 4<<20) }

// slackBytes is the garbage that is allowed while sweeps keep coming, on top of a fifth of the live bytes.
func (s scale) slackBytes() int64 { return min(s()/64, 128<<20) }

// Store has the Write, Read and Expect of a block.Store. It is safe for concurrent use.
type Store struct {
	database  *database
	tables    *tables
	writer    *writer
	reader    *reader
	reclaimer *reclaimer
	firstID   uint64 // of the blocks written since Open

	stop      chan struct{}
	running   sync.WaitGroup
	closeOnce sync.Once
	closeErr  error
}

// Open opens the store in the folder at path, which is made only when the first blocks are written. Named has the
// blocks of the kept snapshot, by rising ID. All others are left over from a crash, and go. An error says that a named
// block is missing, or that the folder cannot be used.
func Open(path string, named []block.Ref, options Options) (*Store, error) {
	if options.CacheBytes == 0 {
		options.CacheBytes = 8 << 20
	}
	s := &Store{database: &database{path: path, guard: options.Guard, damaged: options.Damaged}, tables: &tables{}, stop: make(chan struct{})}
	s.database.isLong = func() bool { return s.tables.liveBytes.Load() > cachedBacklogBytes }
	s.reclaimer = newReclaimer(s.database, s.tables, options.CapacityBytes, s.traffic)
	var err error
	if s.firstID, err = s.recover(named); err != nil {
		return nil, errors.Join(err, s.database.close())
	}
	s.writer = newWriter(s.database, s.tables, options.CapacityBytes, s.firstID)
	s.reader = newReader(s.database, options.CacheBytes)
	s.running.Go(s.writer.run)
	s.running.Go(func() { s.reclaimer.run(s.stop) })
	for range readAheadWorkers {
		s.running.Go(func() { s.reader.readAhead(s.stop) })
	}
	return s, nil
}

func (s *Store) traffic() traffic {
	return traffic{time.Now(), s.reader.loadedBytes.Load(), s.writer.writtenBytes.Load()}
}

// recover returns an ID above all that are on disk. An earlier run may have used it, but for a block that nothing names.
func (s *Store) recover(named []block.Ref) (nextID uint64, err error) {
	if len(named) == 0 {
		// This also covers a creation that stopped half way.
		return 1, os.RemoveAll(s.database.path)
	}
	found, err := s.database.listTables()
	if err != nil {
		return 0, err
	}
	if err := s.tables.load(found, named); err != nil {
		return 0, err
	}
	if err := s.database.openExisting(); err != nil {
		return 0, err
	}
	nextID = found[len(found)-1].last + 1
	// The replay of the log is about to need this space again.
	for _, unused := range s.tables.unused() {
		if err := s.reclaimer.drop(unused); err != nil {
			return 0, err
		}
	}
	return nextID, nil
}

// Write stores the pieces as one block. It copies them, and waits only while the disk is several tables behind.
func (s *Store) Write(pieces [][]byte) block.Ref { return s.writer.write(pieces) }

// Behind reports whether more is waiting for the disk than the table that is being written and the next.
func (s *Store) Behind() bool { return s.writer.behind() }

// NextID returns the ID of the next block to be written.
func (s *Store) NextID() uint64 { return s.writer.nextID.Load() }

// Sync returns once all blocks written so far are durable.
func (s *Store) Sync() error { return s.writer.sync() }

// Read returns a block, which nobody may change. If it cannot, it stops the node and never returns.
func (s *Store) Read(ref block.Ref) []byte {
	if content, ok := s.writer.unwritten(ref); ok {
		return content
	}
	content, err := s.reader.read(ref)
	if err != nil {
		s.database.unreadable(ref, err)
		select {}
	}
	return content
}

// Expect starts to read a block that will soon be needed, unless too many are being read. It never waits.
func (s *Store) Expect(ref block.Ref) {
	if ref.ID < s.writer.durableBelow.Load() {
		s.reader.expect(ref)
	}
}

// Sweep deletes each durable block that keep rejects. The space comes back in the background.
// Keep is asked by rising ID, and must not call the Store.
func (s *Store) Sweep(keep func(id uint64) bool) {
	s.tables.sweep(keep)
	s.reclaimer.wake()
}

// Usage never waits for the disk.
func (s *Store) Usage() block.Usage {
	blocks, bytes := s.writer.backlog()
	return block.Usage{
		Stored:       blocks + s.tables.blocks.Load(),
		StoredBytes:  bytes + s.tables.liveBytes.Load(),
		FileBytes:    s.tables.fileBytes.Load(),
		Sealed:       int64(s.NextID() - s.firstID),
		Deleted:      s.tables.sweptBlocks.Load(),
		WrittenBytes: s.writer.writtenBytes.Load() + s.reclaimer.rewrittenBytes.Load(),
		ReadBytes:    s.database.readBytes.Load(),
		ReadWaits:    s.reader.waits.Load(),
		WriteWaits:   s.writer.waits.Load(),
	}
}

// Close drops the blocks that are not durable yet.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		close(s.stop)
		s.writer.fail(errClosed)
		s.running.Wait()
		s.closeErr = s.database.close()
	})
	return s.closeErr
}
