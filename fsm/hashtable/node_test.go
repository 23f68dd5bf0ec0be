package hashtable

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// spreads give the hash of item n, as honest names or chosen ones would.
var spreads = map[string]func(n int) uint64{
	"even":         func(n int) uint64 { return keyOf(strconv.Itoa(n)).hash },
	"one prefix":   func(n int) uint64 { return 0xabcde<<44 | keyOf(strconv.Itoa(n)).hash>>20 },
	"lowest":       func(n int) uint64 { return uint64(n) << unusedBits },
	"highest":      func(n int) uint64 { return math.MaxUint64 - uint64(n)<<unusedBits },
	"small groups": func(n int) uint64 { return keyOf(strconv.Itoa(n / 20)).hash },
	"two crowds":   func(n int) uint64 { return uint64(n%2) * math.MaxUint64 },
}

func chosenKey(spread func(int) uint64, n int) key {
	return key{spread(n)>>unusedBits<<unusedBits | 1, strconv.Itoa(n)}
}

type model map[key]int

func (m model) inOrder() []key {
	return slices.SortedFunc(maps.Keys(m), func(a, b key) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.name, b.name)) })
}

func expectContent(t *testing.T, m *Map[int], want model) {
	t.Helper()
	var names, scanned []string
	for i, k := range want.inOrder() {
		names = append(names, k.name)
		if value, found := m.root.get(k); !found || value != want[k] {
			t.Fatalf("%s has %d (%v), not %d", k.name, value, found, want[k])
		}
		if name, _ := m.At(i); name != k.name {
			t.Fatalf("item %d is %s, not %s", i, name, k.name)
		}
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		cursor = m.Scan(cursor, 5, func(name string, _ int) { scanned = append(scanned, name) })
	}
	if m.Len() != len(want) || !slices.Equal(scanned, names) {
		t.Fatalf("%d items, of which a scan saw %d, differ from the model's %d", m.Len(), len(scanned), len(want))
	}
	if slots := slotsOf(t, &m.root); slots > 3*len(want)+16 {
		t.Fatalf("%d items have %d slots", len(want), slots)
	}
}

func slotsOf(t *testing.T, n *node[int]) (slots int) {
	t.Helper()
	if n.branches != nil {
		for i := range n.branches {
			slots += slotsOf(t, &n.branches[i])
		}
	} else if n.crowd == nil && n.count > pageItems {
		t.Fatalf("a page has %d items", n.count)
	}
	return slots + len(n.page.slots)
}

func change(t *testing.T, m *Map[int], want model, k key, value int, add bool) {
	t.Helper()
	wantOld, wantFound := want[k]
	var old slot[int]
	var found bool
	if add {
		old.value, found = m.root.set(k, value)
		want[k] = value
	} else {
		old, found = m.root.delete(k)
		delete(want, k)
	}
	if old.value != wantOld || found != wantFound {
		t.Fatalf("%s had %d (%v), not %d (%v)", k.name, old.value, found, wantOld, wantFound)
	}
}

func TestAMapFollowsItsModelHoweverHashesAreSpread(t *testing.T) {
	const names = 1500
	for name, spread := range spreads {
		t.Run(name, func(t *testing.T) {
			random, m, want := rand.New(rand.NewPCG(1, 2)), New[int](), model{}
			for round, addPercent := range []int{2, 20, 95, 100, 50, 5, 0, 0, 0, 90, 0} {
				// Either of the two may be the one that changes.
				still, stillWant, read := m.Clone(), maps.Clone(want), make(chan map[string]int, 1)
				if round%2 == 0 {
					still, m = m, still
				}
				go func() { read <- maps.Collect(still.All) }()
				for range 2 * names {
					change(t, m, want, chosenKey(spread, random.IntN(names)), random.Int(), random.IntN(100) < addPercent)
				}
				if got := len(<-read); got != len(stillWant) {
					t.Fatalf("a reader saw %d items of %d", got, len(stillWant))
				}
				expectContent(t, still, stillWant)
				expectContent(t, m, want)
			}
		})
	}
}

func TestItemsMayComeAndGoInTheirOwnOrder(t *testing.T) {
	all := model{}
	for n := range 10_000 {
		all[chosenKey(spreads["even"], n)] = n
	}
	m, want, keys := New[int](), model{}, all.inOrder()
	for _, add := range []bool{true, false} {
		for i, k := range keys {
			if change(t, m, want, k, i, add); i%2500 == 2499 {
				expectContent(t, m, want)
			}
		}
	}
}

func TestItemsLieNearTheirHomes(t *testing.T) {
	m, distance := New[int](), 0
	for n := range 30_000 {
		m.Set(strconv.Itoa(n), n)
	}
	for name := range m.All {
		k := keyOf(name)
		p := &m.root.leaf(k.hash).page
		index, _ := p.find(k)
		distance += index - p.home(k.hash)
	}
	if mean := float64(distance) / float64(m.Len()); mean > 2 {
		t.Errorf("items lie %.1f slots from home on average", mean)
	}
}

func TestACursorPastAllHashesEndsAScan(t *testing.T) {
	m := New[int]()
	m.Set("a", 1)
	for _, cursor := range []uint64{1 << hashBits, math.MaxUint64} {
		if next := m.Scan(cursor, 10, func(string, int) { t.Errorf("cursor %d found an item", cursor) }); next != 0 {
			t.Errorf("cursor %d led to %d", cursor, next)
		}
	}
}
