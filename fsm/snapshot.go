package fsm

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

const snapshotMagic = "raftlist snapshot"

// Snapshot is the state at one index. It may be used while the machine goes on.
type Snapshot struct {
	Index uint64

	// version is the cluster's and also the format's, so every member can read it.
	version       entry.Version
	now           entry.Time
	settings      settings
	members       []member
	waiters       []*waiter
	stalled       []lineKey
	watches       map[client]watch
	keys          keyspace.Frozen
	queues        frozenQueues
	cluster       uint64
	scripts       frozenScripts
	subscriptions frozenSubscriptions
}

// Snapshot takes time in proportion to the connections that wait or watch, not to the data.
func (m *Machine) Snapshot() *Snapshot {
	s := &Snapshot{Index: m.index, version: m.Version(), now: m.now, settings: m.settings, stalled: slices.Clone(m.lines.stalled),
		watches: map[client]watch{}, keys: m.keys.Freeze(), queues: m.queues.freeze(), cluster: m.cluster,
		scripts: m.scripts.freeze(), subscriptions: m.subscriptions.freeze()}
	for _, each := range m.members {
		s.members = append(s.members, member{Member: each.Member, absent: each.absent, absentSince: each.absentSince, pops: each.pops.freeze()})
		s.waiters = slices.AppendSeq(s.waiters, maps.Values(each.waiters))
	}
	slices.SortFunc(s.waiters, byTicket)
	for who, w := range m.watches.byClient {
		s.watches[who] = *w
	}
	return s
}

// Encode writes the snapshot and returns its checksum. Equal states give
// equal bytes, so the checksum is also a digest by which to compare nodes.
func (s *Snapshot) Encode(sink io.Writer) (digest uint64, err error) {
	w := codec.NewWriter(sink)
	w.Text(snapshotMagic)
	w.Uint(uint64(s.version))
	w.Uint(s.Index)
	w.Int(s.now.Wall)
	w.Int(s.now.Cluster)
	s.settings.encode(w, s.version)
	s.encodeData(w)
	w.Uint(s.cluster)
	s.encodeMembers(w)
	s.encodeLines(w)
	s.encodeWatches(w)
	s.scripts.encode(w)
	s.subscriptions.encode(w)
	return w.Finish()
}

func (s *Snapshot) encodeData(w *codec.Writer) {
	s.keys.Encode(w)
	s.queues.encode(w)
}

// Restore builds a new machine from what Snapshot.Encode wrote.
func Restore(source io.Reader) (*Machine, error) {
	r := codec.NewReader(source)
	r.Require(r.Text() == snapshotMagic, "header")
	version := entry.Version(r.Uint())
	if version > entry.Newest {
		return nil, fmt.Errorf("the snapshot has format version %d and this raftlist reads up to %d: upgrade this node", version, entry.Newest)
	}
	m := New()
	if r.Require(version >= entry.Oldest, "version") {
		m.rules = rulesByVersion[version]
	}
	m.index, m.now = r.Uint(), entry.Time{Wall: r.Int(), Cluster: r.Int()}
	m.settings = decodeSettings(r, version)
	m.keys.Decode(r, decodeValue)
	m.queues.decode(r)
	m.cluster = r.Uint()
	m.decodeMembers(r)
	m.decodeLines(r)
	m.decodeWatches(r)
	m.scripts.decode(r)
	m.subscriptions.decode(r)
	if err := r.Finish(); err != nil {
		return nil, fmt.Errorf("reading a snapshot: %w", err)
	}
	return m, nil
}

func decodeValue(kind keyspace.Kind, r *codec.Reader) keyspace.Value {
	switch kind {
	case keyspace.String:
		return decodeString(r)
	case keyspace.List:
		return decodeList(r)
	case keyspace.Hash:
		return decodeHash(r)
	case keyspace.Set:
		return decodeSet(r)
	case keyspace.SortedSet:
		return decodeSortedSet(r)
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
		m.members = append(m.members, member)
	}
}

// encodeLines leaves tickets out: only their order matters.
func (s *Snapshot) encodeLines(w *codec.Writer) {
	w.Count(len(s.waiters))
	for _, each := range s.waiters {
		w.Uint(each.client.node)
		w.Uint(each.client.conn)
		w.Bool(each.resp3)
		w.Count(each.need)
		w.Count(each.command.DB)
		w.Count(len(each.command.Args))
		for _, arg := range each.command.Args {
			w.Bytes(arg)
		}
		encodeLineKeys(w, each.keys)
	}
	encodeLineKeys(w, s.stalled)
}

func (m *Machine) decodeLines(r *codec.Reader) {
	for range r.Each {
		w := &waiter{client: client{r.Uint(), r.Uint()}, resp3: r.Bool(), need: int(r.Int())}
		w.member, w.command.DB = m.members.find(w.client.node), r.Below(entry.Databases)
		for range r.Each {
			w.command.Args = append(w.command.Args, bytes.Clone(r.Bytes()))
		}
		w.keys = decodeLineKeys(r)
		if r.Require(w.member != nil && len(w.command.Args) > 0, "waiter") {
			m.lines.join(w)
		}
	}
	for _, key := range decodeLineKeys(r) {
		m.lines.stall(key)
	}
}

func encodeLineKeys(w *codec.Writer, keys []lineKey) {
	w.Count(len(keys))
	for _, key := range keys {
		encodeKey(w, key.Key)
		w.Uint(uint64(key.kind))
	}
}

func decodeLineKeys(r *codec.Reader) (keys []lineKey) {
	for range r.Each {
		keys = append(keys, lineKey{decodeKey(r), keyspace.Kind(r.Below(256))})
	}
	return keys
}

func (s *Snapshot) encodeWatches(w *codec.Writer) {
	w.Count(len(s.watches))
	for _, who := range slices.SortedFunc(maps.Keys(s.watches), compareClients) {
		w.Uint(who.node)
		w.Uint(who.conn)
		w.Bool(s.watches[who].broken)
		w.Count(len(s.watches[who].keys))
		for _, key := range s.watches[who].keys {
			encodeKey(w, key)
		}
	}
}

func (m *Machine) decodeWatches(r *codec.Reader) {
	for range r.Each {
		who, w := client{r.Uint(), r.Uint()}, &watch{broken: r.Bool()}
		m.watches.byClient[who] = w
		for range r.Each {
			m.watches.add(w, decodeKey(r))
		}
	}
}

func compareClients(a, b client) int {
	return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.conn, b.conn))
}

func encodeKey(w *codec.Writer, key keyspace.Key) {
	w.Count(key.DB)
	w.Text(key.Name)
}

func decodeKey(r *codec.Reader) keyspace.Key {
	return keyspace.Key{DB: r.Below(entry.Databases), Name: r.Text()}
}
