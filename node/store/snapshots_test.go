package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantOnlySnapshot(t *testing.T, d *Dir, id string) {
	t.Helper()
	listed, err := d.Snapshots().List()
	must(t, err)
	folders, err := os.ReadDir(d.guard.path(snapshotsFolder))
	must(t, err)
	if len(listed) != 1 || listed[0].ID != id || len(folders) != 1 || folders[0].Name() != id {
		t.Fatalf("listed %v with folders %v, want only %s", listed, folders, id)
	}
}

func TestOnlyTheNewestSnapshotIsKept(t *testing.T) {
	d := open(t, t.TempDir())
	replaced := saveSnapshot(t, d, 5, 1)
	overtaken := startSnapshot(t, d, 7, 1, "slow")
	saveSnapshot(t, d, 10, 1)
	newest := saveSnapshot(t, d, 10, 1)
	wantText(t, overtaken.Close(), "a newer snapshot")
	cancelled := startSnapshot(t, d, 11, 1, "cut off")
	must(t, cancelled.Cancel())
	must(t, cancelled.Close())
	wantOnlySnapshot(t, d, newest)
	_, _, err := d.Snapshots().Open(replaced)
	wantText(t, err, "no longer kept")
	wantOnlySnapshot(t, reopen(t, d), newest)
}

func TestLeftoversOfACrashAreRemoved(t *testing.T) {
	d := open(t, t.TempDir())
	newest := saveSnapshot(t, d, 10, 1)
	startSnapshot(t, d, 20, 1, "unfinished")
	must(t, os.Mkdir(d.guard.path(filepath.Join(snapshotsFolder, "1-9-1")), 0o700)) // half deleted
	wantOnlySnapshot(t, reopen(t, d), newest)
}

func TestLargeSnapshotComesBackWhole(t *testing.T) {
	d := open(t, t.TempDir())
	data := strings.Repeat("abc", snapshotSyncBytes/2)
	sink := startSnapshot(t, d, 5, 1, data)
	must(t, sink.Close())
	meta, source, err := d.Snapshots().Open(sink.ID())
	must(t, err)
	content, err := io.ReadAll(source)
	must(t, errors.Join(err, source.Close()))
	if string(content) != data || meta.Size != int64(len(data)) {
		t.Fatalf("read %d bytes of a stated %d, want %d", len(content), meta.Size, len(data))
	}
}

func TestDamagedSnapshotIsNeverOpenedNorPassedOver(t *testing.T) {
	for _, file := range []string{snapshotMetaFile, snapshotSealFile, snapshotDataFile} {
		var fatal error
		d := openWith(t, t.TempDir(), func(err error) { fatal = err })
		folder := func(id string) string { return d.guard.path(filepath.Join(snapshotsFolder, id)) }
		older, saved := saveSnapshot(t, d, 5, 1), t.TempDir()
		must(t, os.CopyFS(saved, os.DirFS(folder(older))))
		newest := saveSnapshot(t, d, 10, 1)
		must(t, os.CopyFS(folder(older), os.DirFS(saved)))
		must(t, os.Truncate(filepath.Join(folder(newest), file), 3))

		_, _, err := d.Snapshots().Open(newest)
		wantDamage(t, err, file)
		wantDamage(t, fatal, file)
		must(t, d.Close())
		wantRefused(t, d.path, file)
		must(t, os.RemoveAll(folder(newest)))
		wantRefused(t, d.path, snapshotsFolder)
	}
}

func TestAlteredMetadataCannotOutrankANewSnapshot(t *testing.T) {
	d := openWith(t, t.TempDir(), nil)
	path := d.guard.path(filepath.Join(snapshotsFolder, saveSnapshot(t, d, 5, 1), snapshotMetaFile))
	altered := strings.Replace(string(readFile(t, path)), `"Term":1`, `"Term":3`, 1)
	must(t, os.WriteFile(path, []byte(altered), 0o600))
	wantDamage(t, startSnapshot(t, d, 10, 1, "newer").Close(), snapshotMetaFile)
	must(t, d.Close())
	wantRefused(t, d.path, snapshotMetaFile)
}

func TestFailedSnapshotWriteIsFatal(t *testing.T) {
	var fatal error
	d := openWith(t, t.TempDir(), func(err error) { fatal = err })
	sink := startSnapshot(t, d, 5, 1, "the state")
	must(t, os.RemoveAll(d.guard.path(snapshotsFolder)))
	wantText(t, sink.Close(), "cannot write")
	wantText(t, fatal, "cannot write", snapshotsFolder)
}

func TestRejectedSnapshotIsNamed(t *testing.T) {
	d := open(t, t.TempDir())
	id := saveSnapshot(t, d, 5, 1)
	wantDamage(t, d.SnapshotDamage(errors.New("bad stream")), id+" is damaged: bad stream")
}
