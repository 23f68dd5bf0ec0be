package reply

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestALargeReplyIsNotRegrown(t *testing.T) {
	var w Writer
	var before, after runtime.MemStats
	element := make([]byte, 100)
	runtime.ReadMemStats(&before)
	for range 400_000 {
		w.Bulk(element)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(w.Size())*5/4 {
		t.Errorf("rendering %d bytes allocated %d", w.Size(), allocated)
	}
}

func TestPiecesReadAsOneBuffer(t *testing.T) {
	source := make([]byte, 2*pieceBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	tails := 0
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var w Writer
		var whole []byte
		marks, lengths := []Mark{{}}, []int{0}
		for range 60 {
			at := random.IntN(len(marks))
			switch random.IntN(12) {
			case 0:
				w.Rewind(marks[at])
				whole, marks, lengths = whole[:lengths[at]], marks[:at+1], lengths[:at+1]
			case 1:
				if !bytes.Equal(w.Bytes(), whole) {
					t.Fatalf("seed %d: the bytes differ", seed)
				}
			case 2, 3:
				least := random.IntN(2 * pieceBytes)
				head, tail := w.Split(marks[at], least)
				if want := whole[lengths[at]:]; !bytes.Equal(tail.Behind(head), want) || !bytes.Equal(w.Since(marks[at]), want) || tail != nil && len(head) < least {
					t.Fatalf("seed %d: %d and %d bytes are not the %d since the mark", seed, len(head), tail.Len(), len(want))
				}
				tails += min(len(tail), 1)
			default:
				item := source[:random.IntN(len(source))>>random.IntN(4)]
				w.Bulk(item)
				whole = append(append(fmt.Appendf(whole, "$%d\r\n", len(item)), item...), "\r\n"...)
				marks, lengths = append(marks, w.Mark()), append(lengths, len(whole))
			}
		}
	}
	if tails == 0 {
		t.Error("no reply had a tail, so this test shows nothing")
	}
}

func TestAWriterKeepsNothingPastItsCeiling(t *testing.T) {
	w, counter := Writer{Ceiling: 1000}, Writer{Discard: true}
	for range 1000 {
		w.BulkString("element")
		counter.BulkString("element")
	}
	if !w.Discard || len(w.Bytes()) > 3*w.Ceiling || w.Size() != counter.Size() {
		t.Errorf("it kept %d bytes, and counted %d of %d", len(w.Bytes()), w.Size(), counter.Size())
	}
}

func TestSmallRepliesBetweenLargeOnesNeitherTakeNorLoseTheirRoom(t *testing.T) {
	expected, element := 0, make([]byte, 1000)
	render := func(elements int) (buffers, room int) {
		w := Writer{Expected: expected}
		for range elements {
			if w.Bulk(element); cap(w.buffer) != room {
				buffers, room = buffers+1, cap(w.buffer)
			}
		}
		expected = w.NextExpected()
		return buffers, room
	}
	render(900)
	if _, room := render(1); room > 2*smallBytes {
		t.Errorf("one element took %d bytes", room)
	}
	if buffers, _ := render(900); buffers > 2 {
		t.Errorf("the large reply took %d buffers", buffers)
	}
}
