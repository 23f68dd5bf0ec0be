package hraft

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

func plainExample(t *testing.T) (*raft.AppendEntriesRequest, []byte) {
	request := &raft.AppendEntriesRequest{ProtocolVersion: 3, ID: []byte("id"), Addr: []byte("address"), Term: 4, PrevLogEntry: 5, PrevLogTerm: 2, LeaderCommitIndex: 6,
		Entries: []*raft.Log{
			{Index: 6, Term: 3, Type: raft.LogConfiguration, Data: bytes.Repeat([]byte("data"), 10), Extensions: []byte("more"), AppendedAt: time.Unix(1e9, 7).UTC()},
			{Index: 7, Term: 4, Type: raft.LogNoop},
		}}
	var encoded bytes.Buffer
	must(t, plainWriter{bufio.NewWriterSize(&encoded, 16)}.request(request))
	return request, encoded.Bytes()
}

func readPlain(encoded []byte) (*raft.AppendEntriesRequest, error) {
	return readPlainRequest(bufio.NewReader(bytes.NewReader(encoded)))
}

func TestPlainAppendsAndAnswersArriveAsSent(t *testing.T) {
	request, encoded := plainExample(t)
	if got, err := readPlain(encoded); err != nil || !reflect.DeepEqual(got, request) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, response := range []raft.AppendEntriesResponse{{ProtocolVersion: 3, Term: 4, LastLog: 5, Success: true}, {NoRetryBackoff: true}} {
		var wire bytes.Buffer
		must(t, plainWriter{bufio.NewWriter(&wire)}.response(&response))
		got := raft.AppendEntriesResponse{Success: true, LastLog: 9}
		if err := readPlainResponse(bufio.NewReader(&wire), &got); err != nil || !reflect.DeepEqual(got, response) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

// A new version of the library could add a field that the plain format would drop.
func TestThePlainFormatKnowsEveryField(t *testing.T) {
	for kind, fields := range map[reflect.Type]int{reflect.TypeFor[raft.RPCHeader](): 3, reflect.TypeFor[raft.AppendEntriesRequest](): 7,
		reflect.TypeFor[raft.AppendEntriesResponse](): 5, reflect.TypeFor[raft.Log](): 6} {
		if kind.NumField() != fields {
			t.Errorf("%v has %d fields", kind, kind.NumField())
		}
	}
}

func TestAPlainAppendThatIsCutShortOrOversizedIsRefused(t *testing.T) {
	request, encoded := plainExample(t)
	for size := range len(encoded) {
		if _, err := readPlain(encoded[:size]); err == nil {
			t.Fatalf("%d of %d bytes passed", size, len(encoded))
		}
	}
	const numberBytes = 8
	firstEntry := 1 + 8*numberBytes + len(request.ID) + len(request.Addr)
	for what, at := range map[string]int{"id": 1 + 5*numberBytes, "count": 1 + 7*numberBytes, "data": firstEntry + 5*numberBytes} {
		changed := bytes.Clone(encoded)
		binary.BigEndian.PutUint64(changed[at:], maxMessageBytes+1)
		if _, err := readPlain(changed); !errors.Is(err, errPlainAppend) {
			t.Errorf("a huge %s: %v", what, err)
		}
	}
}
