package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"raftlist/node/store/disk"
)

// The first three names are raft.FileSnapshotStore's.
const (
	unfinishedSuffix = ".tmp"
	snapshotMetaFile = "meta.json"
	snapshotDataFile = "state.bin"
	snapshotSealFile = "meta.sealed"
)

// position names a log entry. The zero value comes before all.
type position struct{ term, index uint64 }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.term, other.term), cmp.Compare(p.index, other.index))
}

// snapshotName is a snapshot's folder.
type snapshotName struct {
	position
	id string
}

// compare orders snapshots as raft.FileSnapshotStore does when it deletes old ones.
func (n snapshotName) compare(other snapshotName) int {
	return cmp.Or(n.position.compare(other.position), cmp.Compare(n.id, other.id))
}

// snapshotStore is the raft.SnapshotStore. It decides for itself which snapshot
// is the newest, because the file store passes over one that it cannot read.
type snapshotStore struct {
	guard  *guard
	files  *raft.FileSnapshotStore
	blocks *Blocks

	creating sync.Mutex
	closing  sync.Mutex // held from a sink's last look at whether it is overtaken until it is kept

	mu     sync.Mutex // held while a finished snapshot replaces the one before
	mark   *mark
	newest raft.SnapshotMeta // without an ID if there is none
	index  atomic.Uint64     // newest.Index
}

func openSnapshots(g *guard, mark *mark, blocks *Blocks) (*snapshotStore, error) {
	finished, _, err := listSnapshots(g.path(snapshotsFolder))
	if err != nil {
		return nil, g.damage(snapshotsFolder, err)
	}
	files, err := raft.NewFileSnapshotStoreWithLogger(g.dir, 1, hclog.NewNullLogger())
	if err == nil {
		// A killed process may have renamed the newest into place but not synced. The one before it is about to lose its blocks.
		err = disk.Sync(g.path(snapshotsFolder))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", g.path(snapshotsFolder), err)
	}
	s := &snapshotStore{guard: g, files: files, blocks: blocks, mark: mark}
	if len(finished) > 0 {
		meta, data, err := s.openVerified(slices.MaxFunc(finished, snapshotName.compare).id)
		if err != nil {
			return nil, err
		}
		table, _, err := readTable(data)
		_ = data.Close()
		if err != nil {
			return nil, g.damage(filepath.Join(snapshotsFolder, meta.ID, snapshotDataFile), err)
		}
		blocks.holds.keep(table)
		s.setNewest(*meta)
	}
	if s.position().compare(position{mark.value.term, mark.value.last}) < 0 {
		return nil, g.damage(snapshotsFolder, fmt.Errorf("the snapshot up to entry %d is missing", mark.value.last))
	}
	return s, nil
}

func listSnapshots(path string) (finished []snapshotName, unfinished []string, err error) {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := snapshotName{id: entry.Name()}
		if strings.HasSuffix(name.id, unfinishedSuffix) {
			unfinished = append(unfinished, name.id)
		} else if _, err := fmt.Sscanf(name.id, "%d-%d-", &name.term, &name.index); err == nil {
			finished = append(finished, name)
		}
	}
	return finished, unfinished, err
}

// resume removes the unfinished and outdated snapshots that a crash left.
func (s *snapshotStore) resume() error {
	return s.guard.write(snapshotsFolder, func() error {
		path := s.guard.path(snapshotsFolder)
		finished, unwanted, err := listSnapshots(path)
		if err != nil {
			return err
		}
		for _, name := range finished {
			if name.id != s.newest.ID {
				unwanted = append(unwanted, name.id)
			}
		}
		if err := disk.RemoveAll(path, unwanted); err != nil {
			return err
		}
		return s.mark.set(markValue{last: s.newest.Index, term: s.newest.Term})
	})
}

func (s *snapshotStore) setNewest(meta raft.SnapshotMeta) {
	s.newest = meta
	s.index.Store(meta.Index)
}

func nameOf(meta raft.SnapshotMeta) snapshotName {
	return snapshotName{position{meta.Term, meta.Index}, meta.ID}
}

func (s *snapshotStore) current() raft.SnapshotMeta {
	s.mu.Lock()
	defer s.mu.Unlock()
	meta := s.newest
	meta.Configuration = meta.Configuration.Clone()
	return meta
}

func (s *snapshotStore) position() position { return nameOf(s.current()).position }

func (s *snapshotStore) newestID() string { return s.current().ID }

// List returns the newest snapshot, if there is one.
func (s *snapshotStore) List() ([]*raft.SnapshotMeta, error) {
	meta := s.current()
	if meta.ID == "" {
		return nil, nil
	}
	return []*raft.SnapshotMeta{&meta}, nil
}

// Open verifies the whole snapshot before it returns any of it.
func (s *snapshotStore) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, data, err := s.openVerified(id)
	if err == nil {
		return meta, &snapshotFile{data, s, id, meta.Size}, nil
	}
	if id == "" || id != s.newestID() {
		return nil, nil, fmt.Errorf("snapshot %q is no longer kept", id)
	}
	return nil, nil, s.guard.fail(err)
}

func (s *snapshotStore) openVerified(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	folder := filepath.Join(snapshotsFolder, id)
	meta, err := s.readMeta(folder)
	if err != nil {
		return nil, nil, err
	}
	if meta.ID != id {
		return nil, nil, s.guard.damage(folder, fmt.Errorf("it was saved as %s", meta.ID))
	}
	_, data, err := s.files.Open(id)
	if err != nil {
		return nil, nil, s.guard.damage(filepath.Join(folder, snapshotDataFile), fmt.Errorf("checking it against %s: %w", snapshotMetaFile, err))
	}
	return meta, data, nil
}

// readMeta checks the file store's metadata against our checksummed copy.
func (s *snapshotStore) readMeta(folder string) (*raft.SnapshotMeta, error) {
	sealFile, metaFile := filepath.Join(folder, snapshotSealFile), filepath.Join(folder, snapshotMetaFile)
	want, err := os.ReadFile(s.guard.path(sealFile))
	if err == nil {
		want, err = disk.Unseal(want)
	}
	if err != nil {
		return nil, s.guard.damage(sealFile, err)
	}
	var meta raft.SnapshotMeta
	content, err := os.ReadFile(s.guard.path(metaFile))
	if err == nil {
		err = json.Unmarshal(content, &meta)
	}
	if err == nil {
		content, err = encodeMeta(meta)
	}
	if err == nil && !bytes.Equal(content, want) {
		err = disk.ErrChecksum
	}
	if err != nil {
		return nil, s.guard.damage(metaFile, err)
	}
	var checked raft.SnapshotMeta
	return &checked, json.Unmarshal(want, &checked)
}

// encodeMeta leaves out the list of peers, which only older protocols read.
func encodeMeta(meta raft.SnapshotMeta) ([]byte, error) {
	return json.Marshal(raft.SnapshotMeta{
		Version: meta.Version, ID: meta.ID, Index: meta.Index, Term: meta.Term, Size: meta.Size,
		Configuration: meta.Configuration.Clone(), ConfigurationIndex: meta.ConfigurationIndex,
	})
}

// Create starts a snapshot. It replaces the kept one when its sink is closed.
func (s *snapshotStore) Create(version raft.SnapshotVersion, index, term uint64,
	configuration raft.Configuration, configurationIndex uint64, transport raft.Transport) (raft.SnapshotSink, error) {
	// Names differ only by the millisecond when a snapshot is taken or sent twice.
	s.creating.Lock()
	defer s.creating.Unlock()
	time.Sleep(time.Millisecond)

	var sink *snapshotSink
	err := s.guard.write(snapshotsFolder, func() error {
		files, err := s.files.Create(version, index, term, configuration, configurationIndex, transport)
		if err != nil {
			return err
		}
		sink = newSnapshotSink(s, files, raft.SnapshotMeta{
			Version: version, Index: index, Term: term,
			Configuration: configuration.Clone(), ConfigurationIndex: configurationIndex,
		})
		return errors.Join(
			os.Chmod(sink.path(""), disk.FolderMode),
			os.Chmod(sink.path(snapshotMetaFile), disk.FileMode),
			os.Chmod(sink.path(snapshotDataFile), disk.FileMode),
		)
	})
	if err != nil {
		return nil, err
	}
	return sink, nil
}

// commit moves a snapshot into place, upon which the file store deletes all but the newest.
func (s *snapshotStore) commit(sink *snapshotSink) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Going by damaged metadata, it could delete the new one instead.
	if s.newest.ID != "" {
		if _, err := s.readMeta(filepath.Join(snapshotsFolder, s.newest.ID)); err != nil {
			return err
		}
	}
	if err := sink.file.files.Close(); err != nil {
		return err
	}
	if nameOf(sink.meta).compare(nameOf(s.newest)) > 0 {
		s.setNewest(sink.meta)
		sink.kept(&s.blocks.holds)
	}
	return s.mark.setSynced(markValue{last: s.newest.Index, term: s.newest.Term})
}
