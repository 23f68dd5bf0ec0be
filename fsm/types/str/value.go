package str

import (
	"bytes"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// Kind is the number by which snapshots know a string.
const Kind keyspace.Kind = 1

// stringValue is a string. Its spare capacity is its own, even while a snapshot shares the content.
type stringValue struct {
	content []byte
	// frozen is the length of the prefix that a snapshot may be reading.
	frozen int32
	// recording says that changes go into the log that they are given. A pointer here would make every string larger.
	recording bool
}

func newString(content []byte) *stringValue { return &stringValue{content: bytes.Clone(content)} }

func decodeString(r *codec.Reader) keyspace.Value { return newString(r.Bytes()) }

func (s *stringValue) Kind() keyspace.Kind { return Kind }

func (s *stringValue) TypeName() string { return "string" }
func (s *stringValue) Len() int         { return 1 }

func (s *stringValue) Bytes() int64 { return int64(len(s.content)) }

// Text is the content, for the commands on keys of any type. It is valid until the next change.
func (s *stringValue) Text() string { return command.BorrowText(s.content) }

func (s *stringValue) Encode(w *codec.Writer) { w.Bytes(s.content) }

// Clone copies nothing: the original never changes again, and appending leaves its bytes alone.
func (s *stringValue) Clone() keyspace.Value {
	return &stringValue{content: s.content, frozen: int32(len(s.content))}
}

func (s *stringValue) Record(log *undo.Log) { s.recording = log != nil }

// replace takes over content. No later change needs recording, since this one brings back the whole.
func (s *stringValue) replace(log *undo.Log, content []byte) {
	if s.recording {
		log.Add(undo.Change{Target: (*stringReplacement)(s), Text: undo.Share(s.content)}, len(s.content))
	}
	*s = stringValue{content: content}
}

type stringReplacement stringValue

func (r *stringReplacement) Revert(change *undo.Change) {
	*r = stringReplacement{content: []byte(change.Text)}
}

type stringWrite stringValue

func (w *stringWrite) Revert(change *undo.Change) {
	w.content = w.content[:change.Number]
	copy(w.content[change.Index:], change.Text)
}

// write puts data at an offset, after zeros if that lies past the end.
func (s *stringValue) write(log *undo.Log, offset int, data []byte) {
	if length := len(s.content); s.recording {
		from, to := min(offset, length), min(offset+len(data), length)
		log.Add(undo.Change{Target: (*stringWrite)(s), Index: from, Text: log.Copy(s.content[from:to]), Number: uint64(length)}, to-from)
	}
	if offset < int(s.frozen) {
		s.content, s.frozen = bytes.Clone(s.content), 0
	}
	if missing := offset + len(data) - len(s.content); missing > 0 {
		if length := offset + len(data); length > cap(s.content) { // Append would double a short string.
			s.content = append(make([]byte, 0, max(length, len(s.content)+len(s.content)/4)), s.content...)
		}
		s.content = append(s.content, make([]byte, missing)...)
	}
	copy(s.content[offset:], data)
}

// stringOf returns the content of an item that holds a string, or nothing for a nil item.
func stringOf(item *keyspace.Item) []byte {
	if item == nil {
		return nil
	}
	return item.Value.(*stringValue).content
}
