package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/hashicorp/raft"
)

var flips = flag.Int("flips", 40, "bits to flip in each file")

// populate makes a closed directory with something in every store.
func populate(t *testing.T) (path string, want contents) {
	d := open(t, t.TempDir())
	must(t, d.SaveIdentity(Identity{Node: d.Identity().Node, Cluster: 9, Founders: []Member{{1, "a:1"}}}))
	must(t, d.Stable().SetUint64([]byte("CurrentTerm"), 2))
	must(t, d.Stable().SetUint64([]byte(voteTermKey), 2))
	must(t, d.Stable().Set([]byte(voteCandidateKey), []byte("a:1")))
	must(t, d.Log().StoreLogs(entries(1, 62, 1)))
	must(t, d.Log().DeleteRange(61, 62)) // closes a segment
	saveSnapshot(t, d, 20, 1)
	must(t, d.Log().DeleteRange(1, 10))
	must(t, d.Log().StoreLogs(entries(61, 70, 2)))
	want = contentsOf(t, d)
	must(t, d.Close())
	return d.path, want
}

type contents struct {
	identity Identity
	stable   map[string]string
	log      []*raft.Log
	snapshot raft.SnapshotMeta
	state    []byte
}

func contentsOf(t *testing.T, d *Dir) contents {
	t.Helper()
	all := contents{identity: d.Identity(), stable: map[string]string{}, log: readLog(t, d.Log())}
	for _, key := range []string{"CurrentTerm", voteTermKey, voteCandidateKey} {
		value, err := d.Stable().Get([]byte(key))
		must(t, err)
		all.stable[key] = string(value)
	}
	listed, err := d.Snapshots().List()
	must(t, err)
	meta, source, err := d.Snapshots().Open(listed[0].ID)
	must(t, err)
	all.snapshot = *meta
	all.state, err = io.ReadAll(source)
	must(t, errors.Join(err, source.Close()))
	return all
}

// readTree returns every file's content, without the unused end of the log's and bbolt's files.
func readTree(t *testing.T, path string) map[string][]byte {
	tree := map[string][]byte{}
	must(t, fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			tree[name] = readFile(t, filepath.Join(path, name))
			if ext := filepath.Ext(name); ext == ".db" || ext == ".wal" {
				tree[name] = tree[name][:min(len(tree[name]), 16*boltPageBytes)]
			}
		}
		return err
	}))
	return tree
}

// spoilings lists damaged versions of a file. Nil stands for its deletion.
func spoilings(content []byte, random *rand.Rand) map[string][]byte {
	spoiled := map[string][]byte{"deleted": nil, "zeroed": make([]byte, len(content))}
	for _, size := range []int{0, 1, len(content) / 8, len(content) / 4, len(content) / 2, len(content) - 1} {
		spoiled[fmt.Sprint("cut to ", size)] = content[:size]
	}
	for i := range *flips {
		at, bit := random.IntN(len(bytes.TrimRight(content, "\x00"))), random.IntN(8)
		if i%2 == 0 && len(content) > boltPageBytes {
			at = at/boltPageBytes*boltPageBytes + at%96 // the structure is at the start of a page
		}
		flipped := bytes.Clone(content)
		flipped[at] ^= 1 << bit
		spoiled[fmt.Sprintf("bit %d of byte %d", bit, at)] = flipped
	}
	return spoiled
}

func TestAnyDamageIsRefusedOrHarmless(t *testing.T) {
	path, want := populate(t)
	tree := readTree(t, path)
	for file, content := range tree {
		blamed := filepath.Base(file)
		if filepath.Dir(file) == walFolder {
			blamed = walFolder + " is damaged"
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			for name, spoiled := range spoilings(content, rand.New(rand.NewPCG(3, 4))) {
				for other, original := range tree {
					must(t, os.WriteFile(filepath.Join(path, other), original, 0o600))
				}
				must(t, os.Remove(filepath.Join(path, file)))
				if spoiled != nil {
					must(t, os.WriteFile(filepath.Join(path, file), spoiled, 0o600))
				}
				d, err := Open(path, Options{})
				if err != nil {
					wantDamage(t, fmt.Errorf("%s: %w", name, err), blamed)
					wantRefused(t, path, blamed)
					continue
				}
				got := contentsOf(t, d)
				must(t, d.Close())
				if !reflect.DeepEqual(got, want) {
					t.Fatalf("%s went unnoticed", name)
				}
			}
		})
	}
}

func TestRolledBackFileIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		file   string
		change func(*Dir) error
	}{
		"identity": {identityFile, func(d *Dir) error { return d.SaveIdentity(Identity{Node: d.Identity().Node, Removed: true}) }},
		"term":     {stableFile, func(d *Dir) error { return d.Stable().SetUint64([]byte("CurrentTerm"), 3) }},
		"append":   {tested.file(), func(d *Dir) error { return d.Log().StoreLogs(entries(71, 71, 2)) }},
		"replaced tail": {tested.file(), func(d *Dir) error {
			return errors.Join(d.Log().DeleteRange(70, 70), d.Log().StoreLogs(entries(70, 70, 3)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := populate(t)
			d := open(t, path)
			before := readTree(t, path)
			must(t, c.change(d))
			// Copied while open, which is what a killed process leaves.
			killed := t.TempDir()
			must(t, os.CopyFS(killed, os.DirFS(path)))
			must(t, os.RemoveAll(filepath.Join(killed, c.file)))
			for file, content := range before {
				if file == c.file || filepath.Dir(file) == c.file {
					must(t, os.MkdirAll(filepath.Dir(filepath.Join(killed, file)), 0o700))
					must(t, os.WriteFile(filepath.Join(killed, file), content, 0o600))
				}
			}
			wantRefused(t, killed, c.file)
		})
	}
}

func TestDamageWhileRunningIsFatal(t *testing.T) {
	flip := func(path string) error {
		data := entries(65, 65, 2)[0].Data
		content := bytes.ReplaceAll(readFile(t, path), data, append([]byte{data[0] ^ 1}, data[1:]...))
		return os.WriteFile(path, content, 0o600)
	}
	cut := func(path string) error { return os.Truncate(path, 0) }
	read := func(log *Log) error { return log.GetLog(65, &raft.Log{}) }
	write := func(log *Log) error { return log.StoreLogs(entries(71, 71, 2)) }
	cases := []struct {
		spoil func(string) error
		use   func(*Log) error
	}{{flip, read}, {cut, read}, {cut, write}}
	if tested == WAL {
		cases = cases[:2] // it reads nothing to append
	}
	for _, c := range cases {
		path, _ := populate(t)
		var fatal error
		d := openWith(t, path, func(err error) { fatal = err })
		must(t, c.spoil(d.guard.path(newestLogFile(t, path))))
		wantDamage(t, c.use(d.Log()), tested.file())
		wantDamage(t, fatal, tested.file())
		must(t, d.Close())
	}
}

// bbolt's own walk of such a file ends the process.
func TestPageThatPointsAtItselfIsRefused(t *testing.T) {
	only(t, Bolt)
	path, _ := populate(t)
	content := readFile(t, filepath.Join(path, boltLogFile))
	for id := 2; id < 16; id++ {
		if page := content[id*boltPageBytes:]; page[8] == branchPage {
			copy(page[pageHeaderBytes+8:], page[:8])
		}
	}
	must(t, os.WriteFile(filepath.Join(path, boltLogFile), content, 0o600))
	wantRefused(t, path, boltLogFile)
}
