package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
)

const module = "raftlist/"

var checkout = os.DirFS("../../..")

// sourceFile is a Go file that is not a test.
type sourceFile struct {
	name string
	// pkg is its package's import path.
	pkg string
	// imports has the import paths by the names that the file uses for them, and paths has them all.
	imports map[string]string
	paths   []string
	syntax  *ast.File
}

func readSource(t *testing.T, tree fs.FS) (files []sourceFile) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "vendor" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parseFile(tree, name)
		files = append(files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func parseFile(tree fs.FS, name string) (sourceFile, error) {
	file := sourceFile{name: name, pkg: module + path.Dir(name), imports: map[string]string{}}
	text, err := fs.ReadFile(tree, name)
	if err != nil {
		return file, err
	}
	if file.syntax, err = parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution); err != nil {
		return file, err
	}
	for _, spec := range file.syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
		local := path.Base(strings.TrimSuffix(imported, "/v2"))
		if spec.Name != nil {
			local = spec.Name.Name
		}
		file.imports[local], file.paths = imported, append(file.paths, imported)
	}
	return file, nil
}
