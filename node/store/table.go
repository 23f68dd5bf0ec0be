package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/codec"
)

// A snapshot without blocks is the state machine's encoding alone, on disk and between nodes. One with blocks is
//
//	on disk        tableMarker     count  ID, size and sum of each block       body
//	between nodes  transferMarker  count  size, sum and content of each block  body
//
// The body names a block by its place, so it is the same on each node, whatever IDs the blocks have there.
const (
	tableMarker    = "raftlist table\n\n"
	transferMarker = "raftlist blocks\n"
	markerBytes    = len(tableMarker)
	countBytes     = 8
	idBytes        = 8
	// blockHeaderBytes hold a block's size and sum.
	blockHeaderBytes = 8
)

func appendHeader(to []byte, marker string, count int) []byte {
	return binary.BigEndian.AppendUint64(append(to, marker...), uint64(count))
}

func appendBlockHeader(to []byte, ref block.Ref) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(to, ref.Bytes), ref.Sum)
}

func decodeBlockHeader(header []byte) block.Ref {
	return block.Ref{Bytes: binary.BigEndian.Uint32(header), Sum: binary.BigEndian.Uint32(header[4:])}
}

func writeTable(sink io.Writer, table []block.Ref) error {
	if len(table) == 0 {
		return nil
	}
	w := bufio.NewWriterSize(sink, 64<<10) // It keeps its first error for Flush.
	_, _ = w.Write(appendHeader(nil, tableMarker, len(table)))
	for _, ref := range table {
		_, _ = w.Write(appendBlockHeader(binary.BigEndian.AppendUint64(w.AvailableBuffer(), ref.ID), ref))
	}
	return w.Flush()
}

// readTable takes a snapshot as it is on disk.
func readTable(source io.Reader) (table []block.Ref, body io.Reader, err error) {
	r := bufio.NewReader(source)
	header, err := r.Peek(markerBytes + countBytes)
	if errors.Is(err, io.EOF) || err == nil && string(header[:markerBytes]) != tableMarker {
		return nil, r, nil
	} else if err != nil {
		return nil, nil, err
	}
	count := binary.BigEndian.Uint64(header[markerBytes:])
	_, _ = r.Discard(len(header)) // It is buffered.
	row := make([]byte, idBytes+blockHeaderBytes)
	for range count {
		if _, err := io.ReadFull(r, row); err != nil {
			return nil, nil, fmt.Errorf("reading a snapshot's table of blocks: %w: %w", codec.ErrDamaged, err)
		}
		ref := decodeBlockHeader(row[idBytes:])
		ref.ID = binary.BigEndian.Uint64(row)
		table = append(table, ref)
	}
	return table, r, nil
}

// Load makes the directory's live machine from a snapshot or a backup's state. The machine before it must be out of use.
func (b *Blocks) Load(source io.Reader) (*fsm.Machine, error) {
	nextID := b.store.NextID()
	table, body, err := readTable(source)
	if err != nil {
		return nil, err
	}
	machine, err := fsm.Restore(body, b, table)
	if err == nil {
		err = b.store.Sync() // so that the sweep reaches all that the old machine wrote
	}
	if err != nil {
		return nil, err
	}
	b.holds.follow(nextID)
	b.sweep()
	return machine, nil
}

// Frozen is the live machine's state on its way to being the kept snapshot.
type Frozen struct {
	state  *fsm.Snapshot
	nextID uint64
}

// Freeze needs the live machine to stand still.
func (b *Blocks) Freeze(m *fsm.Machine) *Frozen { return &Frozen{m.Snapshot(), b.store.NextID()} }

// Save writes the state to a sink of the directory, by way of a writer that passes it on to that sink.
func (f *Frozen) Save(sink raft.SnapshotSink, via io.Writer) error {
	table := f.state.Blocks()
	sink.(*snapshotSink).beginLocal(table, f.nextID)
	if err := writeTable(via, table); err != nil {
		return err
	}
	return f.state.EncodeLocal(via, table)
}
