package rebuild

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
)

const (
	// A new cluster begins with a snapshot and no log, so every node that joins is sent the snapshot.
	firstIndex, firstTerm = 1, 1
	// unknownAddress stands for the first node's address, which is unknown until
	// it runs. It then corrects the address as any member that has moved does.
	unknownAddress = "rebuilt"
)

// Progress announces a step, and returns a writer that is shown
// the bytes which the step handles. An error from that ends the job.
type Progress func(step string) io.Writer

// Restore makes the data directory of a new cluster's first node from a backup.
func Restore(backupPath, dataPath string, progress Progress) (Summary, error) {
	file, err := os.Open(backupPath)
	if err != nil {
		return Summary{}, err
	}
	defer func() { _ = file.Close() }()
	backup, err := Check(file, progress("checking"))
	if err != nil {
		return Summary{}, fmt.Errorf("cannot restore %s: %w", backupPath, err)
	}
	return backup.Summary, store.Create(dataPath, func(dir *store.Dir) error {
		if err := dir.RaiseVersion(entry.Newest); err != nil {
			return err
		}
		// The backlog is about as large as the file, however little of it has been read.
		policy := store.DefaultSealPolicy(math.MaxInt64)
		dir.Blocks().SealBy(func(valueBytes, _ int64) int { return policy(valueBytes, backup.snapshot.Size()) })
		machine, err := dir.Blocks().Load(io.TeeReader(backup.snapshot, progress("loading")))
		if err != nil {
			return fmt.Errorf("cannot restore %s: %w", backupPath, err)
		}
		return found(dir, machine, dir.Blocks(), progress)
	})
}

// found makes dir the only member of a new cluster with the machine's data. Having
// a cluster id is what makes empty peers join it, and keeps them from founding one.
func found(dir *store.Dir, machine *fsm.Machine, blocks *store.Blocks, progress Progress) error {
	identity := dir.Identity()
	identity.Cluster = 1 + rand.Uint64N(math.MaxUint64)
	identity.Version = entry.Newest
	identity.Founders = []store.Member{{ID: identity.Node, Address: unknownAddress}}
	machine.ResetCluster(firstIndex, identity.Cluster, identity.Node)

	members := raft.Configuration{Servers: []raft.Server{{Suffrage: raft.Voter, ID: hraft.ServerID(identity.Node), Address: unknownAddress}}}
	_, addressEncoder := raft.NewInmemTransport("")
	sink, err := dir.Snapshots().Create(raft.SnapshotVersionMax, firstIndex, firstTerm, members, firstIndex, addressEncoder)
	if err != nil {
		return err
	}
	if err := blocks.Freeze(machine).Save(sink, io.MultiWriter(sink, progress("writing"))); err != nil {
		_ = sink.Cancel()
		return err
	}
	if err := sink.Close(); err != nil {
		return err
	}
	if err := dir.Stable().SetUint64([]byte("CurrentTerm"), firstTerm); err != nil {
		return err
	}
	return dir.SaveIdentity(identity)
}
