package lua

import (
	"strings"
	"testing"

	"github.com/yuin/gopher-lua/ast"
)

func TestAPanicInTheCompilerIsAnError(t *testing.T) {
	// The parser makes no such tree today, but it is another project's.
	broken := []ast.Stmt{&ast.FuncDefStmt{}}
	if _, err := compileTree("test", broken, &Rules{}, 0); err == nil || !strings.Contains(err.Error(), "fault in the compiler") {
		t.Errorf("got %v", err)
	}
}

// FuzzCompile nests and repeats pieces of source, which changing bytes alone would seldom do.
func FuzzCompile(f *testing.F) {
	for _, seed := range [][3]string{
		{"{", "1", "}"}, {"f(", "...", ")"}, {"function(a) return ", "a", " end"}, {"a.b:c'd'..", "1e-9", "^-#x"},
		{"", "a", ".b"}, {"(function() if a then elseif b then repeat for k, v in ", "x", " do break end until [[z]] end end)"},
	} {
		f.Add("return ", seed[0], seed[1], seed[2], uint16(3))
		f.Add("local function a() end function a.b:c() end a, b.c = ", seed[0], seed[1], seed[2], uint16(300))
	}
	f.Fuzz(func(t *testing.T, start, open, middle, closing string, times uint16) {
		count := min(int(times), MaxSourceBytes/(1+len(open)+len(closing)))
		chunk, err := Compile("test", start+strings.Repeat(open, count)+middle+strings.Repeat(closing, count), &Rules{Complete: true})
		if err == nil && chunk.main == nil || err != nil && strings.HasSuffix(err.Error(), "please report it") {
			t.Errorf("got %v, %v", chunk, err)
		}
	})
}
