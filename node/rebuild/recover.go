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
	if err != nil {
		return nil, advise(err)
	}
	s := &Survivor{dir: dir, machine: fsm.New()}
	s.machine.SealInto(dir.Blocks())
	if err := dir.Try(func() error { return s.read(path, progress) }); err != nil {
		return nil, errors.Join(advise(err), dir.Close())
	}
	return s, nil
}

// advise replaces the advice for a damaged member of a working cluster.
func advise(err error) error {
	if damage, ok := errors.AsType[*store.DamageError](err); ok {
		return fmt.Errorf("%s in %s is damaged: %w; recover from another node, or restore a backup", damage.File, damage.Dir, damage.Cause)
	}
	return err
}

func (s *Survivor) read(path string, progress Progress) error {
	if err := s.loadSnapshot(progress("loading")); err != nil {
		return err
	}
	if err := s.replay(progress("replaying the log")); err != nil {
		return err
	}
	if s.machine.Cluster() == 0 {
		return fmt.Errorf("%s never received a cluster's data; recover from another node, or restore a backup", path)
	}
	// This reads every block, so no new cluster begins with a damaged one.
	state, last := s.machine.Snapshot(), s.Index
	digest, err := state.EncodeBackup(progress("checking"))
	s.Summary = summarise(state, s.machine.Now().Wall, digest)
	s.Index = last // The machine never hears of Raft's own entries.
	return err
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
	s.machine, err = s.dir.Blocks().Load(io.TeeReader(data, watcher))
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
	return advise(s.dir.Replace(copyPath, func(dir *store.Dir) error {
		err := found(dir, s.machine, s.dir.Blocks(), progress)
		if err == nil {
			progress("copying")
		}
		return err
	}))
}

// Close releases the directory.
func (s *Survivor) Close() error { return s.dir.Close() }
