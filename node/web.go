package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/resp"
	"raftlist/transport/web"
)

const (
	// surveySteps bounds the search for deep queues in one overview. The next goes on where it stopped.
	surveySteps = 10
	// A node with more committed entries than this still to apply is catching up.
	maxReadyBacklog = 256
)

// serveWeb starts the HTTP server, if the node has an address for it.
func serveWeb(config Config, front *frontend, clients *resp.Server, fatal func(error)) (stop func(), err error) {
	if config.HTTP == "" {
		return func() {}, nil
	}
	timings, err := timeRaft()
	if err != nil {
		return nil, err
	}
	listener, err := listen(config.HTTP, "--http")
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if config.TLS != nil {
		scheme, listener = "https", tls.NewListener(listener, config.TLS)
	}
	server := web.NewServer(&monitor{front: front, clients: clients}, web.Config{Password: config.Password, Timings: timings,
		Addresses: []string{config.HTTP, config.Advertise, config.PeerAdvertise}, Logger: config.Logger})
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fatal(fmt.Errorf("serving HTTP: %w", err))
		}
	}()
	config.Logger.Info("serving the status page", "url", scheme+"://"+listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

// monitor is the node as HTTP clients see it.
type monitor struct {
	front   *frontend
	clients *resp.Server
	survey  queue.Survey
	// surveyed stands in while a slow command holds the machine.
	surveyed []web.Queue
}

// Obstacles implements web.Node.
func (m *monitor) Obstacles() (obstacles []string) {
	if m.clients.Stopping() {
		obstacles = append(obstacles, "stopping: finishing the commands under way")
	}
	member, r := m.front.member.Load(), m.front.replica
	if member == nil {
		return append(obstacles, "no cluster yet: waiting for the other nodes")
	}
	switch view := member.View(); {
	case !m.clients.CutOff(): // An election is no obstacle, since commands are held through it.
	case view.Leader == 0:
		obstacles = append(obstacles, "no leader: most members must run and reach each other")
	default:
		obstacles = append(obstacles, "no link to the leader: commands cannot be forwarded to "+view.LeaderAddress)
	}
	votes := func(s raft.Server) bool { return s.ID == hraft.ServerID(r.self) && s.Suffrage == raft.Voter }
	if !slices.ContainsFunc(member.Raft.GetConfiguration().Configuration().Servers, votes) {
		obstacles = append(obstacles, "not a voter yet: a new member votes once it has caught up")
	}
	if behind := backlog(member.Raft, r); behind != "" {
		obstacles = append(obstacles, "catching up: "+behind)
	}
	return obstacles
}

// backlog says how a replica is behind, if it is.
func backlog(log *raft.Raft, r *replica) string {
	shown := r.figures()
	applied, boot := shown.Index, shown.Member(r.self).Last.Boot
	switch commit := log.CommitIndex(); {
	case r.restoring.Load():
		return "loading a snapshot"
	// A node sends a batch when it starts, so with that it has applied all that happened while it was away.
	case boot != r.dir.Boot():
		return fmt.Sprintf("at entry %d, which is from before this node started", applied)
	// Elections add entries that the machine never sees, so the gap alone proves nothing.
	case commit > applied+maxReadyBacklog && log.Stats()["fsm_pending"] != "0":
		return fmt.Sprintf("at entry %d of %d", applied, commit)
	}
	return ""
}

// Overview implements web.Node.
func (m *monitor) Overview(ctx context.Context) web.Overview {
	f, r := m.front, m.front.replica
	o := web.Overview{Name: f.name, Version: f.version, ClusterVersion: f.upgrade.versions().Cluster, SupportedVersion: entry.Newest}
	for _, member := range f.members(ctx) {
		o.Members = append(o.Members, web.Member{Name: member.Name, Address: member.ClientAddress, PeerAddress: member.PeerAddress,
			Role: member.Role, Up: member.Reachable, Lag: member.Lag, Supports: member.Supports})
	}
	o.Queues, o.UnixMilli = m.queues(), r.wallClock().UnixMilli()
	o.Obstacles, o.LeaderChanges, o.SnapshotIndex = m.Obstacles(), r.leaderChanges.Load(), r.dir.SnapshotIndex()
	o.Clients, o.BlockedClients = m.clients.Clients()
	shown := r.figures()
	o.AppliedIndex, o.UsedBytes, o.MaxBytes = shown.Index, shown.Stats.UsedBytes, shown.Stats.MaxBytes
	for _, db := range shown.Stats.Databases {
		o.Keys += db.Keys
	}
	if member := f.member.Load(); member != nil {
		view := member.View()
		o.HasLeader, o.Leading, o.Term, o.CommitIndex = view.Leader != 0, view.Leading, view.Term, member.Raft.CommitIndex()
	}
	return o
}

func (m *monitor) queues() []web.Queue {
	r := m.front.replica
	var deepest []queue.Stats
	for step, finished := 0, false; step < surveySteps && !finished; step++ {
		if !r.glance(func(machine *fsm.Machine) { deepest, finished = m.survey.Step(machine, web.MaxQueues) }) {
			return m.surveyed
		}
		runtime.Gosched() // Lets a waiting apply have the lock.
	}
	if r.glance(func(machine *fsm.Machine) { deepest = append(deepest, m.survey.Troubled(machine)...) }) {
		m.surveyed = nil
		for _, stats := range deepest {
			m.surveyed = append(m.surveyed, web.NewQueue(stats))
		}
	}
	return m.surveyed
}
