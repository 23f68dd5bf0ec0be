package hraft

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/raft"
)

// A plain append is plainAppendType, and then big-endian 64-bit numbers, with bytes after the numbers that give their
// lengths. The library's own format costs reflection, and its decoder copies an entry again for each 256 KiB of it.
const (
	// plainAppendType is none of the library's types of call.
	plainAppendType = 0x80
	// maxPlainEntries keeps a damaged count from taking much memory.
	maxPlainEntries = 1024
	mostNumbers     = 8
)

var errPlainAppend = errors.New("malformed or oversized append")

// plainWriter's errors wait for Flush.
type plainWriter struct{ *bufio.Writer }

func (w plainWriter) numbers(numbers ...uint64) {
	encoded := w.AvailableBuffer()
	for _, n := range numbers {
		encoded = binary.BigEndian.AppendUint64(encoded, n)
	}
	w.bytes(encoded)
}

func (w plainWriter) bytes(pieces ...[]byte) {
	for _, piece := range pieces {
		_, _ = w.Write(piece)
	}
}

func (w plainWriter) request(r *raft.AppendEntriesRequest) error {
	_ = w.WriteByte(plainAppendType)
	w.numbers(uint64(r.ProtocolVersion), r.Term, r.PrevLogEntry, r.PrevLogTerm, r.LeaderCommitIndex, length(r.ID), length(r.Addr), length(r.Entries))
	w.bytes(r.ID, r.Addr)
	for _, e := range r.Entries {
		w.numbers(e.Index, e.Term, uint64(e.Type), uint64(e.AppendedAt.Unix()), uint64(e.AppendedAt.Nanosecond()), length(e.Data), length(e.Extensions))
		w.bytes(e.Data, e.Extensions)
	}
	return w.Flush()
}

func (w plainWriter) response(r *raft.AppendEntriesResponse) error {
	w.numbers(uint64(r.ProtocolVersion), r.Term, r.LastLog, bit(r.Success), bit(r.NoRetryBackoff))
	return w.Flush()
}

func length[T any](items []T) uint64 { return uint64(len(items)) }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// plainReader reads one message. After its first error it yields only zeros.
type plainReader struct {
	*bufio.Reader
	// room is how many more bytes it may allocate.
	room uint64
	err  error
}

func (r *plainReader) numbers(count int) (numbers [mostNumbers]uint64) {
	var encoded []byte
	if r.err == nil {
		encoded, r.err = r.Peek(8 * count)
	}
	if r.err == nil {
		for i := range count {
			numbers[i] = binary.BigEndian.Uint64(encoded[8*i:])
		}
		_, r.err = r.Discard(len(encoded))
	}
	return numbers
}

func (r *plainReader) bytes(count uint64) []byte {
	if r.err == nil && count > r.room {
		r.err = errPlainAppend
	}
	if r.err != nil || count == 0 {
		return nil
	}
	content := make([]byte, count)
	r.room -= count
	_, r.err = io.ReadFull(r, content)
	return content
}

func readPlainRequest(source *bufio.Reader) (*raft.AppendEntriesRequest, error) {
	kind, err := source.ReadByte()
	if err != nil {
		return nil, err
	}
	r := plainReader{Reader: source, room: maxMessageBytes}
	n := r.numbers(8)
	if kind != plainAppendType || n[7] > maxPlainEntries {
		return nil, errPlainAppend
	}
	request := &raft.AppendEntriesRequest{ProtocolVersion: raft.ProtocolVersion(n[0]), Term: n[1], PrevLogEntry: n[2], PrevLogTerm: n[3],
		LeaderCommitIndex: n[4], ID: r.bytes(n[5]), Addr: r.bytes(n[6])}
	for range n[7] {
		n := r.numbers(7)
		request.Entries = append(request.Entries, &raft.Log{Index: n[0], Term: n[1], Type: raft.LogType(n[2]),
			AppendedAt: time.Unix(int64(n[3]), int64(n[4])).UTC(), Data: r.bytes(n[5]), Extensions: r.bytes(n[6])})
	}
	return request, r.err
}

func readPlainResponse(source *bufio.Reader, response *raft.AppendEntriesResponse) error {
	r := plainReader{Reader: source}
	n := r.numbers(5)
	*response = raft.AppendEntriesResponse{ProtocolVersion: raft.ProtocolVersion(n[0]), Term: n[1], LastLog: n[2], Success: n[3] != 0, NoRetryBackoff: n[4] != 0}
	return r.err
}
