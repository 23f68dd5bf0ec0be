package fsm

import (
	"io"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
)

// DataDigest summarises keys, queues and policies alone. Unlike the digest
// that Encode returns, it is the same in a cluster that was made from a backup.
func (s *Snapshot) DataDigest() uint64 {
	w := codec.NewWriter(io.Discard)
	s.encodeData(w)
	digest, _ := w.Finish() // Discard never fails.
	return digest
}

// EncodeBackup is Encode and DataDigest in one pass over the blocks.
func (s *Snapshot) EncodeBackup(sink io.Writer) (dataDigest uint64, err error) {
	_, err = s.encode(codec.NewWriter(sink), func(w *codec.Writer) { dataDigest = w.Section(s.encodeData) })
	return dataDigest, err
}

// Keys is the number of keys in all databases.
func (s *Snapshot) Keys() (count int) {
	for _, db := range s.keys {
		count += db.Len()
	}
	return count
}

// Cluster is the id of the cluster that the state belongs to.
func (m *Machine) Cluster() uint64 { return m.env.Cluster }

// ResetCluster makes this the state, at a log index, of a new cluster of one new node, at the newest version.
// The old members leave, which ends their waiters, watches, subscriptions and tied leases.
func (m *Machine) ResetCluster(index, cluster, node uint64) {
	m.SetMembers(index, []uint64{node})
	m.setVersion(entry.Newest)
	m.env.Cluster = cluster
	m.lines.Reset()
	m.watches.Reset()
}
