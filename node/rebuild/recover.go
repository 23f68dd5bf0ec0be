package rebuild

import (
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
)

// Survivor is a stopped node's directory, locked, with all of its log applied. That
// includes entries which were never committed: one node cannot tell them from the rest.
type Survivor struct {
	Summary
	// Term is that of the last entry. The best survivor has the highest, and then the highest Index.
	Term uint64

	dir     *store.Dir
	machine *fsm.Machine
}

// OpenSurvivor checks and reads a data directory. The node can still be started on it afterwards.
func OpenSurvivor(path string, progress Progress) (*Survivor, error) {
	dir, err := store.OpenExisting(path)
	if damage, ok := errors.AsType[*store.DamageError](err); ok {
		return nil, fmt.Errorf("%s in %s is damaged: %w; recover from another node, or restore a backup", damage.File, path, damage.Cause)
	} else if err != nil {
		return nil, err
	}
	s := &Survivor{dir: dir, machine: fsm.New()}
	if err = s.loadSnapshot(progress("loading")); err == nil {
		err = s.replay(progress("replaying the log"))
	}
	if err == nil && s.machine.Cluster() == 0 {
		err = fmt.Errorf("%s never received a cluster's data; recover from another node, or restore a backup", path)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	last := s.Index
	s.Summary = summarise(s.machine.Snapshot(), s.machine.Now().Wall)
	s.Index = last // The machine never hears of Raft's own entries.
	return s, nil
}

func (s *Survivor) loadSnapshot(watcher io.Writer) error {
	kept, err := s.dir.Snapshots().List()
	if err != nil || len(kept) == 0 {
		return err
	}
	meta, data, err := s.dir.Snapshots().Open(kept[0].ID)
	if err != nil {
		return err
	}
	s.Index, s.Term = meta.Index, meta.Term
	s.machine, err = fsm.Restore(io.TeeReader(data, watcher), nil, nil)
	return errors.Join(err, data.Close())
}

// replay runs under the old cluster id, without which the log's receipts would finish no lease.
func (s *Survivor) replay(watcher io.Writer) error {
	last, err := s.dir.Log().LastIndex()
	if err != nil {
		return err
	}
	for s.Index < last {
		var log raft.Log
		if err := s.dir.Log().GetLog(s.Index+1, &log); err != nil {
			return err
		}
		if err := s.apply(&log); err != nil {
			return fmt.Errorf("cannot apply log entry %d: %w", log.Index, err)
		}
		if _, err := watcher.Write(log.Data); err != nil {
			return err
		}
		s.Index, s.Term = log.Index, log.Term
	}
	return nil
}

func (s *Survivor) apply(log *raft.Log) error {
	switch log.Type {
	case raft.LogCommand:
		e, err := entry.Decode(log.Data)
		if err != nil {
			return err
		}
		s.machine.Apply(log.Index, e, func(entry.BatchID) bool { return false })
	case raft.LogConfiguration:
		var nodes []uint64
		for _, server := range raft.DecodeConfiguration(log.Data).Servers {
			nodes = append(nodes, hraft.NodeID(server.ID))
		}
		s.machine.SetMembers(log.Index, nodes)
	}
	return nil
}

// Recover copies the directory to copyPath, and then makes it that of a new cluster's first node.
func (s *Survivor) Recover(copyPath string, progress Progress) error {
	progress("copying")
	return s.dir.Replace(copyPath, func(dir *store.Dir) error { return found(dir, s.machine, progress) })
}

// Close releases the directory.
func (s *Survivor) Close() error { return s.dir.Close() }
