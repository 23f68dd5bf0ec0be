package hashtable_test

import (
	"maps"
	"strconv"
	"testing"

	"raftlist/fsm/hashtable"
)

func numbered(count int) *hashtable.Map[int] {
	m := hashtable.New[int]()
	for i := range count {
		m.Set(strconv.Itoa(i), i)
	}
	return m
}

func TestScanSeesEachLastingItemOnceDespiteChanges(t *testing.T) {
	const lasting = 2000
	m, seen := numbered(2*lasting), map[string]int{}
	for cursor, round := uint64(0), 0; round == 0 || cursor != 0; round++ {
		visited := 0
		cursor = m.Scan(cursor, 7, func(name string, _ int) { seen[name]++; visited++ })
		if cursor != 0 && visited != 7 {
			t.Fatalf("a step visited %d items", visited)
		}
		m.Delete(strconv.Itoa(lasting + round))
		m.Set("new"+strconv.Itoa(round), 0)
	}
	for i := range lasting {
		if times := seen[strconv.Itoa(i)]; times != 1 {
			t.Fatalf("item %d was seen %d times", i, times)
		}
	}
}

func TestOriginalCanBeReadWhileItsCloneChanges(t *testing.T) {
	original := numbered(2000)
	want, read := maps.Collect(original.All), make(chan map[string]int)
	go func() { read <- maps.Collect(original.All) }()
	clone := original.Clone()
	for i := range 1000 {
		clone.Delete(strconv.Itoa(i))
		clone.Set(strconv.Itoa(1000+i), -1)
	}
	if !maps.Equal(<-read, want) || !maps.Equal(maps.Collect(original.All), want) {
		t.Error("the original changed")
	}
	if value, _ := clone.Get("1500"); value != -1 || clone.Len() != 1000 {
		t.Errorf("the clone has %d items and the value %d", clone.Len(), value)
	}
}

func TestOrderDependsOnContentAlone(t *testing.T) {
	forward, backward := numbered(500), hashtable.New[int]()
	for i := 499; i >= 0; i-- {
		backward.Set(strconv.Itoa(i), i)
	}
	index := 0
	for want := range forward.All {
		if got, _ := backward.At(index); got != want {
			t.Fatalf("item %d is %q, not %q", index, got, want)
		}
		index++
	}
}
