package fsm

import (
	"fmt"
	"io"

	"raftlist/fsm/block"
	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/pubsub"
	"raftlist/fsm/quota"
	"raftlist/fsm/script"
	"raftlist/fsm/types/queue"
	"raftlist/fsm/wait"
	"raftlist/fsm/watch"
)

const snapshotMagic = "raftlist snapshot"

// Snapshot is the state at one index. It may be used while the machine goes on.
type Snapshot struct {
	Index uint64

	// version is the cluster's and also the format's, so every member can read it.
	version       entry.Version
	now           entry.Time
	settings      quota.Settings
	keys          keyspace.Frozen
	queues        queue.Frozen
	cluster       uint64
	members       []member
	lines         wait.Frozen
	watches       watch.Frozen
	scripts       script.Frozen
	subscriptions pubsub.Frozen
}

// Snapshot takes time in proportion to the connections that wait or watch, not to the data.
func (m *Machine) Snapshot() *Snapshot {
	s := &Snapshot{Index: m.index, version: m.Version(), now: m.now, settings: m.quota.Settings, cluster: m.env.Cluster,
		keys: m.keys.Freeze(), queues: m.queues.Freeze(), lines: m.lines.Freeze(), watches: m.watches.Freeze(),
		scripts: m.scripts.Freeze(), subscriptions: m.subscriptions.Freeze()}
	for _, each := range m.members {
		s.members = append(s.members, member{Member: each.Member, absent: each.absent, absentSince: each.absentSince, pops: each.pops.freeze()})
	}
	return s
}

// Encode writes the snapshot and returns its checksum. Equal states give
// equal bytes, so the checksum is also a digest by which to compare nodes.
func (s *Snapshot) Encode(sink io.Writer) (digest uint64, err error) {
	return s.encode(codec.NewWriter(sink), s.encodeData)
}

func (s *Snapshot) encode(w *codec.Writer, encodeData func(*codec.Writer)) (checksum uint64, err error) {
	w.Text(snapshotMagic)
	w.Uint(uint64(s.version))
	w.Uint(s.Index)
	w.Int(s.now.Wall)
	w.Int(s.now.Cluster)
	s.settings.Encode(w, s.version)
	encodeData(w)
	s.queues.EncodeSteering(w, &s.keys)
	w.Uint(s.cluster)
	s.encodeMembers(w)
	s.lines.Encode(w)
	s.watches.Encode(w)
	s.scripts.Encode(w)
	s.subscriptions.Encode(w)
	return w.Finish()
}

func (s *Snapshot) encodeData(w *codec.Writer) {
	w.Version = s.version
	s.keys.Encode(w)
	s.queues.Encode(w)
}

// Restore builds a new machine from what Snapshot.Encode wrote, or EncodeLocal with a table
// of the same blocks. The machine seals into the store, unless that is nil.
func Restore(source io.Reader, store block.Store, table []block.Ref) (*Machine, error) {
	r := codec.NewReader(source)
	r.Require(r.Text() == snapshotMagic, "header")
	version := entry.Version(r.Uint())
	if version > entry.Newest {
		return nil, fmt.Errorf("the snapshot has format version %d and this raftlist reads up to %d: upgrade this node", version, entry.Newest)
	}
	m := New()
	m.useBlocks(r, store, table)
	if r.Require(version >= entry.Oldest, "version") {
		m.setVersion(version)
		r.Version = version
	}
	m.index, m.now = r.Uint(), entry.Time{Wall: r.Int(), Cluster: r.Int()}
	m.quota.Decode(r, version)
	m.keys.Decode(r, m.decodeValue)
	m.queues.Decode(r)
	m.queues.DecodeSteering(r)
	m.env.Cluster = r.Uint()
	m.decodeMembers(r)
	m.lines.Decode(r, func(node uint64) wait.Member {
		if member := m.members.find(node); member != nil {
			return member
		}
		return nil
	})
	m.watches.Decode(r)
	m.scripts.Decode(r)
	m.subscriptions.Decode(r)
	if err := r.Finish(); err != nil {
		return nil, fmt.Errorf("reading a snapshot: %w", err)
	}
	return m, nil
}

func (m *Machine) decodeValue(kind keyspace.Kind, r *codec.Reader) keyspace.Value {
	if decode := m.decoders[kind]; decode != nil {
		return decode(r)
	}
	return nil
}

func (s *Snapshot) encodeMembers(w *codec.Writer) {
	w.Count(len(s.members))
	for _, m := range s.members {
		w.Uint(m.Last.Node)
		w.Uint(m.Last.Boot)
		w.Uint(m.Last.Seq)
		w.Text(m.Profile.Name)
		w.Text(m.Profile.Address)
		w.Int(m.Profile.MemoryBytes)
		w.Bool(m.absent)
		w.Int(m.absentSince)
		if rulesByVersion[s.version].lastPopBytes > 0 {
			m.pops.encode(w)
		}
		if s.version >= quota.DiskSince {
			w.Int(m.DiskBytes)
		}
	}
}

func (m *Machine) decodeMembers(r *codec.Reader) {
	for range r.Each {
		member := newMember(r.Uint())
		member.Last.Boot, member.Last.Seq = r.Uint(), r.Uint()
		member.Profile = entry.Profile{Name: r.Text(), Address: r.Text(), MemoryBytes: r.Int()}
		member.absent, member.absentSince = r.Bool(), r.Int()
		if m.rules.lastPopBytes > 0 {
			member.pops.decode(r)
		}
		if m.Version() >= quota.DiskSince {
			member.DiskBytes = r.Int()
		}
		m.members = append(m.members, member)
	}
	m.noteSmallest()
}
