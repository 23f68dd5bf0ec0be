package lua

import "math"

// These are the functions that Rules.Complete adds or replaces.

func completeBase(library *Table) *Table {
	return Extend(library, map[string]Native{
		"load": loadPieces, "collectgarbage": collectGarbage,
		"gcinfo": func(t *Thread, _ Args) { t.Push(Number(t.bytes >> 10)) },
	}, nil)
}

func completeString(library *Table) *Table {
	return Extend(library, map[string]Native{"gfind": matchEach}, nil)
}

func completeTable(library *Table) *Table {
	return Extend(library, map[string]Native{
		"sort": sortInPlace, "foreach": forEachPair, "foreachi": forEachItem,
		"setn": func(t *Thread, a Args) { a.table(0); t.Fail("'setn' is obsolete") },
	}, nil)
}

func completeMath(library *Table) *Table {
	return Extend(library, map[string]Native{
		"mod": remainder, "modf": splitFraction, "randomseed": seedAsRedis,
		"sinh": unary(sinh, seriesOperations), "cosh": unary(cosh, seriesOperations), "tanh": unary(tanh, 2*seriesOperations),
	}, nil)
}

// loadPieces compiles the source that a function gives piece by piece.
func loadPieces(t *Thread, a Args) {
	name, reader, source := a.textOr(1, "=(load)"), a.callback(0), Builder{Thread: t}
	failure := t.Try(func() {
		for source.size <= MaxSourceBytes {
			piece := t.Call(reader)
			text, ok := t.ToString(piece)
			if !ok && piece != nil {
				t.Fail("reader function must return a string")
			} else if text == "" {
				return
			}
			source.Add(text)
		}
	})
	if failure != nil {
		t.Push(nil, failure.Value)
	} else {
		t.load(string(source.Value()), name)
	}
}

// collectGarbage collects nothing. Its count is the one that the limit on memory goes by.
func collectGarbage(t *Thread, a Args) {
	const count, step = 0, 1
	option := -1
	if a.At(0) != nil {
		option = a.Choice(0, "count", "step", "collect", "stop", "restart", "setpause", "setstepmul")
	}
	switch option {
	case count:
		t.Push(Number(t.bytes) / 1024)
	case step:
		t.Push(Bool(true))
	default:
		t.Push(Number(0))
	}
}

func forEachPair(t *Thread, a Args) {
	table, visit := a.table(0), a.callback(1)
	for key, value := t.Next(table, nil); key != nil; key, value = t.Next(table, key) {
		if result := t.Call(visit, key, value); result != nil {
			t.Push(result)
			return
		}
	}
}

func forEachItem(t *Thread, a Args) {
	table, visit := a.table(0), a.callback(1)
	for i := range t.tableLength(table) {
		key := Value(Number(i + 1))
		if result := t.Call(visit, key, t.Get(table, key)); result != nil {
			t.Push(result)
			return
		}
	}
}

func splitFraction(t *Thread, a Args) {
	whole, fraction := math.Modf(a.Float(0))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	t.Push(Number(whole), Number(fraction))
}

// seedAsRedis starts the sequence of POSIX's lrand48.
func seedAsRedis(t *Thread, a Args) {
	state := uint64(uint32(a.Int(0)))<<16 | 0x330e
	t.Overhead(2 * boxOverhead)
	t.seeded = func() float64 {
		state = (state*0x5deece66d + 11) & (1<<48 - 1)
		return float64(state>>17%math.MaxInt32) / math.MaxInt32
	}
}
