package admin

import (
	"context"
	"fmt"
	"runtime"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/fsm/types/stream"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/web"
)

const (
	// surveySteps bounds the search for deep queues and long streams in one overview. The next goes on where it stopped.
	surveySteps = 10
	// A node with more committed entries than this still to apply is catching up.
	maxReadyBacklog = 256
)

// Clients are the node's connections.
type Clients interface {
	Clients() (connected, blocked int)
	Stopping() bool
	// CutOff says that the node has had no quorum for longer than an election takes.
	CutOff() bool
}

// Monitor returns what the HTTP server shows.
func (a *Admin) Monitor(clients Clients) web.Node {
	m := &monitor{admin: a, clients: clients, streamSurvey: stream.Survey{MaxStreams: web.MaxStreams, MaxGroups: web.MaxGroups}}
	m.queueSurvey.Others = m.streamSurvey.Note
	return m
}

// monitor is the node as HTTP clients see it.
type monitor struct {
	admin        *Admin
	clients      Clients
	queueSurvey  queue.Survey
	streamSurvey stream.Survey
	// queues and streams are from the last survey that got the machine, which a slow command can hold.
	queues  []web.Queue
	streams []web.Stream
}

// Obstacles implements web.Node.
func (m *monitor) Obstacles() (obstacles []string) {
	if m.clients.Stopping() {
		obstacles = append(obstacles, "stopping: finishing the commands under way")
	}
	cluster := m.admin.cluster.Load()
	if cluster == nil {
		return append(obstacles, "no cluster yet: waiting for the other nodes")
	}
	switch view := cluster.View(); {
	case !m.clients.CutOff(): // An election is no obstacle, since commands are held through it.
	case view.Leader == 0:
		obstacles = append(obstacles, "no leader: most members must run and reach each other")
	default:
		obstacles = append(obstacles, "no link to the leader: commands cannot be forwarded to "+view.LeaderAddress)
	}
	if !cluster.Raft.IsVoter(m.admin.config.Self) {
		obstacles = append(obstacles, "not a voter yet: a new member votes once it has caught up")
	}
	if behind := m.backlog(cluster.Raft); behind != "" {
		obstacles = append(obstacles, "catching up: "+behind)
	}
	return obstacles
}

// backlog says how the replica is behind, if it is.
func (m *monitor) backlog(log *hraft.Instance) string {
	c := &m.admin.config
	shown := c.Replica.Summary()
	applied, boot := shown.Index, shown.Member(c.Self).Last.Boot
	switch commit := log.CommitIndex(); {
	case c.Replica.Restoring():
		return "loading a snapshot"
	// A node sends a batch when it starts, so with that it has applied all that happened while it was away.
	case boot != c.Dir.Boot():
		return fmt.Sprintf("at entry %d, which is from before this node started", applied)
	// Elections add entries that the machine never sees, so the gap alone proves nothing.
	case commit > applied+maxReadyBacklog && log.HasQueuedEntries():
		return fmt.Sprintf("at entry %d of %d", applied, commit)
	}
	return ""
}

// Overview implements web.Node.
func (m *monitor) Overview(ctx context.Context) web.Overview {
	m.survey()
	o := m.Cluster(ctx)
	o.Queues, o.Streams = m.queues, m.streams
	return o
}

// Cluster implements web.Node.
func (m *monitor) Cluster(ctx context.Context) web.Overview {
	c := &m.admin.config
	o := web.Overview{Name: c.Profile.Name, Version: c.Release, ClusterVersion: c.Dir.Version(), SupportedVersion: entry.Newest}
	for _, member := range m.admin.members(ctx) {
		o.Members = append(o.Members, web.Member{Name: member.Name, Address: member.ClientAddress, PeerAddress: member.PeerAddress,
			Role: member.Role, Up: member.Reachable, Voter: member.Voter, Lag: member.Lag, Supports: member.Supports})
	}
	o.UnixMilli = c.Replica.WallClock().UnixMilli()
	o.Obstacles, o.SnapshotIndex = m.Obstacles(), c.Dir.SnapshotIndex()
	o.Blocks, o.FirstLogIndex = c.Dir.Blocks().Usage(), c.Dir.FirstLogIndex()
	o.Clients, o.BlockedClients = m.clients.Clients()
	shown := c.Replica.Summary()
	o.AppliedIndex, o.UsedBytes, o.MaxBytes = shown.Index, shown.Stats.UsedBytes, shown.Stats.MaxBytes
	o.BacklogBytes, o.MaxBacklogBytes = shown.Stats.BacklogBytes, shown.Stats.MaxBacklogBytes
	for _, db := range shown.Stats.Databases {
		o.Keys += db.Keys
	}
	if cluster := m.admin.cluster.Load(); cluster != nil {
		o.LeaderChanges = cluster.router.LeaderChanges()
		view := cluster.View()
		o.HasLeader, o.Leading, o.Term, o.CommitIndex = view.Leader != 0, view.Leading, view.Term, cluster.Raft.CommitIndex()
	}
	return o
}

func (m *monitor) survey() {
	r := m.admin.config.Replica
	var deepest []queue.Stats
	for step, finished := 0, false; step < surveySteps && !finished; step++ {
		if !peek(r, func(machine *fsm.Machine) {
			deepest, finished = m.queueSurvey.Step(presentQueues(r, machine), web.MaxQueues)
		}) {
			return
		}
		runtime.Gosched() // Lets a waiting apply have the lock.
	}
	var longest []stream.Stats
	if !peek(r, func(machine *fsm.Machine) {
		deepest = append(deepest, m.queueSurvey.Failing(presentQueues(r, machine))...)
		longest = m.streamSurvey.Figures(machine.Streams())
	}) {
		return
	}
	m.queues, m.streams = nil, nil
	for _, stats := range deepest {
		m.queues = append(m.queues, web.NewQueue(stats))
	}
	for _, stats := range longest {
		m.streams = append(m.streams, web.NewStream(stats))
	}
}
