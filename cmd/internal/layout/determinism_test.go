package layout

import (
	"go/ast"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// pure are the packages that the state machine may use. They have no clock, I/O or randomness of their own.
var pure = strings.Fields(`
	bufio bytes cmp container/list crypto/sha1 encoding/binary encoding/hex errors io iter maps
	math math/big math/bits regexp slices sort strconv strings unicode/utf16 unicode/utf8 unsafe
	github.com/cespare/xxhash/v2 github.com/tidwall/btree github.com/zeebo/xxh3
	github.com/yuin/gopher-lua/ast github.com/yuin/gopher-lua/parse`)

// partlyPure has the names that it may use from other packages.
var partlyPure = map[string][]string{
	"fmt":                       {"Append", "Appendf", "Errorf", "Fprintf", "Sprint", "Sprintf", "Sscanf"},
	"math/rand/v2":              {"New", "NewPCG", "PCG", "Rand"}, // The seed comes from the log.
	"github.com/tidwall/redcon": {"AppendArray", "AppendBulk", "AppendBulkString", "AppendError", "AppendInt", "AppendNull", "AppendString"},
	"runtime":                   {"Gosched"},
}

// impurities lists what could make replicas differ. It cannot see a dependence on the order of a map.
func impurities(files []sourceFile) (found []string) {
	for _, file := range files {
		if !matches("fsm/...", file.pkg) {
			continue
		}
		for _, imported := range file.paths {
			if !strings.HasPrefix(imported, module) && !slices.Contains(pure, imported) && partlyPure[imported] == nil {
				found = append(found, file.name+" imports "+imported)
			}
		}
		for node := range ast.Preorder(file.syntax) {
			switch node := node.(type) {
			case *ast.GoStmt:
				found = append(found, file.name+" starts a goroutine")
			case *ast.SelectorExpr:
				if pkg, ok := node.X.(*ast.Ident); ok {
					if names := partlyPure[file.imports[pkg.Name]]; names != nil && !slices.Contains(names, node.Sel.Name) {
						found = append(found, file.name+" uses "+pkg.Name+"."+node.Sel.Name)
					}
				}
			}
		}
	}
	return found
}

func TestTheStateMachineHasNoClockIOOrRandomness(t *testing.T) {
	for _, impurity := range impurities(readSource(t, checkout)) {
		t.Errorf("%s, which is not known to give the same result on every node", impurity)
	}
}

func TestImpuritiesAreFound(t *testing.T) {
	const source = `package p
		import ("fmt"; dice "math/rand/v2"; "strings"; "time")
		func f() { go fmt.Println(fmt.Sprint(dice.New(nil), dice.Int())) }`
	got := impurities(readSource(t, fstest.MapFS{"fsm/p/a.go": {Data: []byte(source)}, "node/a.go": {Data: []byte(source)}}))
	want := []string{"fsm/p/a.go imports time", "fsm/p/a.go starts a goroutine", "fsm/p/a.go uses fmt.Println", "fsm/p/a.go uses dice.Int"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
