package fsm

import (
	"bytes"

	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

// stringValue is a string. Its spare capacity is its own, even while a snapshot shares the content.
type stringValue struct {
	content []byte
	// frozen is the length of the prefix that a snapshot may be reading.
	frozen int
}

func newString(content []byte) *stringValue { return &stringValue{content: bytes.Clone(content)} }

func decodeString(r *codec.Reader) keyspace.Value { return newString(r.Bytes()) }

func (s *stringValue) Kind() keyspace.Kind    { return keyspace.String }
func (s *stringValue) Len() int               { return 1 }
func (s *stringValue) Bytes() int64           { return int64(len(s.content)) }
func (s *stringValue) Encode(w *codec.Writer) { w.Bytes(s.content) }

// Clone copies nothing: the original never changes again, and appending leaves its bytes alone.
func (s *stringValue) Clone() keyspace.Value { return &stringValue{s.content, len(s.content)} }

// write puts data at an offset, after zeros if that lies past the end.
func (s *stringValue) write(offset int, data []byte) {
	if offset < s.frozen {
		s.content, s.frozen = bytes.Clone(s.content), 0
	}
	if missing := offset + len(data) - len(s.content); missing > 0 {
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
