package deque

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"raftlist/fsm/codec"
)

func job(n int) []byte { return fmt.Appendf(nil, "%0100d", n) }

func filled(end End, count int, value []byte) *Deque {
	d := &Deque{}
	for range count {
		d.Push(end, value, 0)
	}
	return d
}

func ignore(uint64) {}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryFollowsContent(t *testing.T) {
	const total, noise = 16 << 20, 64 << 10
	for size, percent := range map[int]int64{100: 110, 1000: 120, 3000: 120, 5000: 120} {
		for _, end := range []End{Left, Right} {
			before := heapBytes()
			d := filled(end, total/size, make([]byte, size))
			if used := heapBytes() - before; used > total*percent/100 {
				t.Errorf("%d bytes in elements of %d take %d", total, size, used)
			}
			for d.Len() > 1 {
				d.Pop(Left)
			}
			if used := heapBytes() - before; used > noise {
				t.Errorf("the last element of %d bytes takes %d", size, used)
			}
			runtime.KeepAlive(d)
		}
	}
}

func TestThinningOutReturnsMemory(t *testing.T) {
	before, d, common := heapBytes(), &Deque{}, job(0)
	for n := range 100_000 {
		d.Push(Right, job(n%50/49), 0)
	}
	d.RemoveEqual(Left, 0, &Sought{Value: common}, d.Len(), ignore)
	if used := heapBytes() - before; used > 3*d.Bytes() {
		t.Errorf("%d bytes take %d", d.Bytes(), used)
	}
}

func TestAFlowingQueueAllocatesNothing(t *testing.T) {
	value := job(0)
	for _, length := range []int{1, 30, 60, 10_000} {
		for _, end := range []End{Left, Right} {
			d := filled(end, length, value)
			flow := func() {
				for range 50_000 {
					d.Push(end, value, 0)
					d.Pop(1 - end)
				}
			}
			flow()
			if allocations := dequeAllocations(flow); allocations > 0 {
				t.Errorf("length %d: %v allocations", length, allocations)
			}
		}
	}
	if dequeAllocations(func() { filled(Right, 1000, value) }) == 0 {
		t.Error("a growing deque's allocations were not seen")
	}
}

// dequeAllocations counts by call stack, since testing.AllocsPerRun also counts the runtime's own goroutines.
func dequeAllocations(work func()) int64 {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	inDeque := func(pc uintptr) bool { return strings.Contains(runtime.FuncForPC(pc-1).Name(), "(*Deque)") }
	total := func() (objects int64) {
		runtime.GC()
		records := make([]runtime.MemProfileRecord, 4096)
		n, _ := runtime.MemProfile(records, true)
		for _, record := range records[:n] {
			if slices.ContainsFunc(record.Stack(), inDeque) {
				objects += record.AllocObjects
			}
		}
		return objects
	}
	before := total()
	work()
	return total() - before
}

func TestALargeValueIsCopiedOnlyWhenPushed(t *testing.T) {
	d := filled(Right, 1, make([]byte, 1<<20))
	stored, _ := d.At(0)
	d = d.Clone()
	d.Push(Left, job(1), 0)
	d.Push(Right, job(2), 0)
	d.Insert(Left, 1, job(3), 0)
	d.Insert(Right, 1, job(4), 0)
	if value, _ := d.Remove(2); &value[0] != &stored[0] {
		t.Error("the value was copied")
	}
}

// The race detector makes this test strict.
func TestTheOriginalIsReadWhileItsCloneChanges(t *testing.T) {
	original := &Deque{}
	for n := range 2000 {
		original.Push(Right, job(n), uint64(n%3*n))
	}
	want := encode(t, original)
	var changing sync.WaitGroup
	changing.Go(func() {
		for n, d := 0, original.Clone(); n < 500; n++ {
			d.Pop(End(n % 2))
			d.Push(End(n/2%2), job(n), 1)
			d.Set(n, job(0))
			d.Remove(d.Len() / 2)
		}
	})
	during := encode(t, original)
	if changing.Wait(); !bytes.Equal(during, want) || !bytes.Equal(encode(t, original), want) {
		t.Error("the original changed")
	}
}

func BenchmarkPushAndPop(b *testing.B) {
	for _, length := range []int{0, 10, 1_000_000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			value := job(0)
			d := filled(Right, length, value)
			for b.Loop() {
				d.Push(Right, value, 0)
				d.Pop(Left)
			}
		})
	}
}

func BenchmarkAcknowledge(b *testing.B) {
	d, jobs := filled(Right, 1_000_000, job(0)), [][]byte{job(1), job(2), job(3), job(4)}
	for _, value := range jobs {
		d.Push(Left, value, 0)
	}
	for n := 0; b.Loop(); n++ {
		value := jobs[n%len(jobs)]
		index, _ := d.Find(Left, &Sought{Value: value})
		d.RemoveEqual(Left, index, &Sought{Value: value}, 1, ignore)
		d.Push(Left, value, 0)
	}
}

func BenchmarkTenMillion(b *testing.B) {
	value := job(0)
	d := filled(Right, 10_000_000, value)
	for name, run := range map[string]func(index int){
		"At":     func(index int) { d.At(index) },
		"Set":    func(index int) { d.Set(index, value) },
		"Clone":  func(int) { d.Clone() },
		"Encode": func(int) { d.Encode(codec.NewWriter(io.Discard)) },
	} {
		b.Run(name, func(b *testing.B) {
			for index := 0; b.Loop(); index = (index + 1_234_567) % d.Len() {
				run(index)
			}
		})
	}
}
