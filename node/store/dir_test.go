package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
	"go.uber.org/goleak"

	"raftlist/node/store/disk"
)

// What the tests know of the log stores' files, in order to damage them.
const (
	segmentListFile  = "segments"
	segmentBytes     = 16 << 20
	frameHeaderBytes = 8
	boltPageBytes    = 4096
	pageHeaderBytes  = 16
	branchPage       = 1
)

// tested is the log store of the directories that the tests make.
var tested LogStore

// eachStore runs all the tests once for each log store.
type eachStore struct{ *testing.M }

func (m eachStore) Run() (code int) {
	for _, tested = range []LogStore{WAL, Bolt} {
		if code = m.M.Run(); code != 0 {
			fmt.Println("with the log store", tested)
			break
		}
	}
	return code
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(eachStore{m}) }

func only(t *testing.T, logStore LogStore) {
	if tested != logStore {
		t.Skip("particular to", logStore)
	}
}

// newestLogFile names the file that takes appends, within the directory.
func newestLogFile(t *testing.T, path string) string {
	if tested == Bolt {
		return boltLogFile
	}
	content, err := disk.ReadSealed(filepath.Join(path, walFolder, segmentListFile))
	must(t, err)
	var list types.PersistentState
	must(t, json.Unmarshal(content, &list))
	return filepath.Join(walFolder, segment.FileName(list.Segments[len(list.Segments)-1]))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open fails the test if Fatal is ever called.
func open(t testing.TB, path string) *Dir {
	t.Helper()
	return openWith(t, path, func(err error) { t.Errorf("Fatal: %v", err) })
}

func openWith(t testing.TB, path string, fatal func(error)) *Dir {
	t.Helper()
	d, err := Open(path, Options{LogStore: tested, Fatal: fatal})
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func reopen(t *testing.T, d *Dir) *Dir {
	t.Helper()
	must(t, d.Close())
	return open(t, d.path)
}

func entries(from, to, term uint64) []*raft.Log {
	var made []*raft.Log
	for index := from; index <= to; index++ {
		made = append(made, &raft.Log{
			Index: index, Term: term, Type: raft.LogCommand,
			Data:       bytes.Repeat([]byte{byte(index), byte(term)}, 40),
			AppendedAt: time.Unix(int64(index), 7).UTC(),
		})
	}
	return made
}

func startSnapshot(t testing.TB, d *Dir, index, term uint64, data string) raft.SnapshotSink {
	t.Helper()
	_, transport := raft.NewInmemTransport("a")
	members := raft.Configuration{Servers: []raft.Server{{ID: "1", Address: "a:1"}}}
	sink, err := d.Snapshots().Create(1, index, term, members, 1, transport)
	must(t, err)
	_, err = io.WriteString(sink, data)
	must(t, err)
	return sink
}

func saveSnapshot(t testing.TB, d *Dir, index, term uint64) string {
	t.Helper()
	sink := startSnapshot(t, d, index, term, "the state")
	must(t, sink.Close())
	return sink.ID()
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func wantText(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error %v, want one containing %q", err, part)
		}
	}
}

func wantDamage(t *testing.T, err error, file string) {
	t.Helper()
	if _, ok := errors.AsType[*DamageError](err); !ok {
		t.Fatalf("error %v, want damage to %s", err, file)
	}
	wantText(t, err, file, "damaged", "aside", "same flags", "new member")
}

// wantRefused opens twice, since a refusal must not erase its own evidence.
func wantRefused(t *testing.T, path, file string) {
	t.Helper()
	for range 2 {
		_, err := Open(path, Options{})
		wantDamage(t, err, file)
	}
}

func TestIdentityAndBootSurviveReopening(t *testing.T) {
	d := open(t, filepath.Join(t.TempDir(), "new", "data"))
	identity := d.Identity()
	if identity.Node == 0 || identity.Cluster != 0 || d.Boot() == 0 {
		t.Fatalf("new directory has %+v, boot %d", identity, d.Boot())
	}
	if open(t, t.TempDir()).Identity().Node == identity.Node {
		t.Fatal("two directories share a node id")
	}
	identity.Cluster, identity.Removed, identity.Founders = 1<<63+1, true, []Member{{identity.Node, "a:1"}}
	must(t, d.SaveIdentity(identity))
	d.Identity().Founders[0].Address = "changed in a copy"
	wantText(t, d.SaveIdentity(Identity{}), "cannot become")
	if got := d.Identity(); !reflect.DeepEqual(got, identity) {
		t.Fatalf("identity %+v, want %+v", got, identity)
	}
	boot := d.Boot()
	d = reopen(t, d)
	if got := d.Identity(); !reflect.DeepEqual(got, identity) || d.Boot() <= boot {
		t.Fatalf("identity %+v at boot %d, want %+v after boot %d", got, d.Boot(), identity, boot)
	}
}

func TestDirectoryRemembersItsLogStore(t *testing.T) {
	d := open(t, t.TempDir())
	must(t, d.Log().StoreLogs(entries(1, 2, 1)))
	must(t, d.Close())
	other := map[LogStore]LogStore{WAL: Bolt, Bolt: WAL}[tested]
	_, err := Open(d.path, Options{LogStore: other})
	wantText(t, err, "made with --log-store "+string(tested), "leave the flag out")
	d, err = Open(d.path, Options{})
	must(t, err)
	wantLog(t, d, entries(1, 2, 1))
	must(t, d.Replace(filepath.Join(t.TempDir(), "copy"), func(*Dir) error { return nil }))
	must(t, d.Close())
	open(t, d.path)
}

func TestDirectoryInUseIsRefused(t *testing.T) {
	d := open(t, t.TempDir())
	_, err := Open(d.path, Options{})
	wantText(t, err, "in use", "--data")
}

func TestForeignDirectoryIsRefusedUntouched(t *testing.T) {
	path := t.TempDir()
	must(t, os.Mkdir(filepath.Join(path, "lost+found"), 0o700))
	must(t, os.WriteFile(filepath.Join(path, "notes"), nil, 0o600))
	_, err := Open(path, Options{})
	wantText(t, err, "not a raftlist data directory", "notes")
	if left, _ := os.ReadDir(path); len(left) != 2 {
		t.Fatalf("the directory now holds %v", left)
	}
	must(t, os.Remove(filepath.Join(path, "notes")))
	open(t, path)
}

func TestNewerDirectoryIsRefused(t *testing.T) {
	for record, want := range map[string]string{
		`{"Identity":"reshaped","Format":9}`: "format 9",
		`{"Format":1,"LogBackend":"other"}`:  `"other"`,
	} {
		path := t.TempDir()
		must(t, os.WriteFile(filepath.Join(path, identityFile), disk.Seal([]byte(record)), 0o600))
		_, err := Open(path, Options{})
		wantText(t, err, want, "newer raftlist")
	}
}

func TestInterruptedCreationOpens(t *testing.T) {
	path := t.TempDir()
	leftover := filepath.Join(path, ".identity123")
	must(t, os.WriteFile(leftover, []byte("{"), 0o600))
	open(t, path)
	if _, err := os.Stat(leftover); err == nil {
		t.Fatal("the temporary file is still there")
	}
	for count := range len(dataFiles(tested)) + 1 {
		path := t.TempDir()
		must(t, writeIdentity(path, newIdentityRecord(tested)))
		for _, name := range dataFiles(tested)[:count] {
			must(t, os.WriteFile(filepath.Join(path, name), []byte("torn"), 0o600))
		}
		reopen(t, open(t, path))
	}
}

func TestUsedDirectoryIsNeverCreatedAgain(t *testing.T) {
	d := open(t, t.TempDir())
	must(t, d.Close())
	must(t, writeIdentity(d.path, newIdentityRecord(tested)))
	wantRefused(t, d.path, identityFile)
}

func TestEverythingIsPrivate(t *testing.T) {
	path := t.TempDir()
	must(t, os.Chmod(path, 0o755))
	saveSnapshot(t, open(t, path), 5, 1)
	must(t, filepath.Walk(path, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestUseAfterCloseIsNotFatal(t *testing.T) {
	d := open(t, t.TempDir())
	must(t, d.Log().StoreLogs(entries(1, 2, 1)))
	d = reopen(t, d)
	must(t, d.Close())
	wantText(t, d.Log().StoreLogs(entries(3, 3, 1)), "closed")
	wantText(t, d.Log().GetLog(1, &raft.Log{}), "closed")
}

func TestVoteIsSavedWholeOrNotAtAll(t *testing.T) {
	d := open(t, t.TempDir())
	if _, err := d.Stable().GetUint64([]byte(voteTermKey)); err == nil || err.Error() != "not found" {
		t.Fatalf("unset key gives %v", err)
	}
	must(t, d.Stable().SetUint64([]byte("LastVoteTerm"), 3))
	must(t, d.Stable().Set([]byte("LastVoteCand"), []byte("a")))
	must(t, d.Stable().SetUint64([]byte("LastVoteTerm"), 4))
	must(t, d.Stable().SetUint64([]byte("CurrentTerm"), 4))
	d = reopen(t, d)
	term, err := d.Stable().GetUint64([]byte("LastVoteTerm"))
	must(t, err)
	candidate, err := d.Stable().Get([]byte("LastVoteCand"))
	must(t, err)
	if term != 3 || string(candidate) != "a" {
		t.Fatalf("vote for %q in term %d, want a in term 3", candidate, term)
	}
}
