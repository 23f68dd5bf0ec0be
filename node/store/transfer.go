package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"raftlist/fsm/block"
)

// maxTransferredBlockBytes keeps a damaged size from taking much memory. No element comes near it.
const maxTransferredBlockBytes = 128 << 20

var errTransferCutShort = errors.New("the snapshot ends before its last block")

// snapshotFile is an open snapshot, as it is on disk.
type snapshotFile struct {
	io.ReadCloser
	store *snapshotStore
	id    string
	size  int64
}

// Transfer returns the snapshot as another node takes it, and the size of that. It is instead of reading the file.
// Blocks are held only from now until done is called, so a snapshot that waits for a follower takes up no room.
func (f *snapshotFile) Transfer() (data io.Reader, size int64, done func(), err error) {
	table, body, err := readTable(f)
	if err != nil || len(table) == 0 {
		return body, f.size, func() {}, err
	}
	done = f.store.blocks.hold(reach{table: table})
	if f.store.newestID() != f.id {
		done()
		return nil, 0, nil, fmt.Errorf("snapshot %q is no longer kept", f.id)
	}
	sender := &blockSender{store: f.store.blocks, table: table, header: appendHeader(nil, transferMarker, len(table))}
	return io.MultiReader(sender, body), f.size - int64(len(table))*idBytes + bytesOf(table), done, nil
}

// blockSender is the part of a transfer before the body. It has one block in memory.
type blockSender struct {
	store block.Store
	// What is left to send, in order.
	header, content []byte
	table           []block.Ref
}

func (s *blockSender) Read(p []byte) (int, error) {
	if len(s.header)+len(s.content) == 0 {
		if len(s.table) == 0 {
			return 0, io.EOF
		}
		s.header, s.content = appendBlockHeader(nil, s.table[0]), s.store.Read(s.table[0])
		s.table = s.table[1:]
	}
	header := copy(p, s.header)
	content := copy(p[header:], s.content)
	s.header, s.content = s.header[header:], s.content[content:]
	return header + content, nil
}

// blockReceiver turns a transfer into a snapshot as it is on disk. It has one block in memory.
type blockReceiver struct {
	blocks *Blocks
	file   io.Writer

	// take is given the next wanted bytes, once they are gathered. It is nil in the body.
	take     func([]byte) error
	wanted   int
	gathered []byte

	// announced is set once the transfer has turned out to have blocks.
	announced bool
	missing   uint64
	expected  block.Ref
	table     []block.Ref
}

func newBlockReceiver(blocks *Blocks, file io.Writer) *blockReceiver {
	r := &blockReceiver{blocks: blocks, file: file}
	r.take, r.wanted = r.takeMarker, markerBytes
	return r
}

func (r *blockReceiver) Write(data []byte) (int, error) {
	rest := data
	for r.take != nil && len(rest) > 0 {
		n := min(r.wanted-len(r.gathered), len(rest))
		r.gathered, rest = append(r.gathered, rest[:n]...), rest[n:]
		if len(r.gathered) == r.wanted {
			if err := r.take(r.gathered); err != nil {
				return 0, err
			}
			r.gathered = r.gathered[:0]
		}
	}
	n, err := r.file.Write(rest)
	return len(data) - len(rest) + n, err
}

func (r *blockReceiver) takeMarker(marker []byte) error {
	switch string(marker) {
	case transferMarker:
		r.announced, r.take, r.wanted = true, r.takeCount, countBytes
		// A new member hears of the version only from the state, and an older release must not open what follows.
		return r.blocks.raiseVersion(blocksVersion)
	case tableMarker:
		return errors.New("the snapshot came without its blocks")
	}
	r.take = nil
	_, err := r.file.Write(marker)
	return err
}

func (r *blockReceiver) takeCount(count []byte) error {
	r.missing = binary.BigEndian.Uint64(count)
	return r.awaitBlock()
}

func (r *blockReceiver) awaitBlock() error {
	if r.missing == 0 {
		r.take, r.gathered = nil, nil
		return writeTable(r.file, r.table)
	}
	r.take, r.wanted = r.takeBlockHeader, blockHeaderBytes
	return nil
}

func (r *blockReceiver) takeBlockHeader(header []byte) error {
	if r.expected = decodeBlockHeader(header); r.expected.Bytes == 0 || r.expected.Bytes > maxTransferredBlockBytes {
		return fmt.Errorf("block %d of the snapshot arrived with a size of %d bytes", len(r.table)+1, r.expected.Bytes)
	}
	r.take, r.wanted = r.takeBlock, int(r.expected.Bytes)
	r.gathered = slices.Grow(r.gathered[:0], r.wanted)
	return nil
}

func (r *blockReceiver) takeBlock(content []byte) error {
	ref := r.blocks.Write([][]byte{content})
	r.table = append(r.table, ref)
	if ref.Sum != r.expected.Sum {
		return fmt.Errorf("block %d of the snapshot arrived damaged", len(r.table))
	}
	r.missing--
	return r.awaitBlock()
}

// finish is for when all has arrived.
func (r *blockReceiver) finish() error {
	if r.take == nil {
		return nil
	} else if r.announced {
		return errTransferCutShort
	}
	_, err := r.file.Write(r.gathered) // It is shorter than a marker.
	return err
}
