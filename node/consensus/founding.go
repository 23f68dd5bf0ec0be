package consensus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

// discover returns the node's identity once it has a cluster, saved. It notes in disks what the peers tell of theirs.
func discover(ctx context.Context, config Config, port *peer.Port, disks map[uint64]int64) (store.Identity, error) {
	identity := config.Dir.Identity()
	if identity.Cluster != 0 {
		return identity, nil
	}
	for waiting := newWait(config.Logger, "waiting to found or join a cluster"); ; {
		reports := []report{{asked: config.Address, Node: identity.Node, Address: config.Address, Supports: entry.Newest}}
		if len(config.Peers) > 0 {
			reports = askAll(ctx, port, config.Peers)
		}
		for _, r := range reports {
			if r.err == nil && r.DiskBytes > 0 {
				disks[r.Node] = r.DiskBytes
			}
		}
		var obstacle error
		if identity.Cluster, identity.Founders, obstacle = chooseCluster(config, reports); obstacle == nil {
			identity.Version = startingVersion(reports)
			break
		}
		if !slices.Contains(config.Peers, config.Address) {
			return identity, errUnlisted(config, reports)
		}
		if !waiting.again(ctx, obstacle) {
			return identity, fmt.Errorf("%w while waiting for a cluster: %w", ctx.Err(), obstacle)
		}
	}
	if err := config.Dir.SaveIdentity(identity); err != nil {
		return identity, err
	}
	message := "joining a cluster"
	if isFounder(identity) {
		message = "founded a cluster"
	}
	config.Logger.Info(message, "cluster", fmt.Sprintf("%016x", identity.Cluster), "node", hraft.ServerID(identity.Node))
	return identity, nil
}

// errUnlisted stops a node that could only join and finds nothing to join. Most
// often its own address is misspelled, which no waiting would mend.
func errUnlisted(config Config, reports []report) error {
	err := fmt.Errorf("this node's peer address %s is not in --peers (%s), and they show no one cluster to join; "+
		"list every node there, this one too, spelled as its peer address is", config.Address, strings.Join(config.Peers, ","))
	for _, r := range reports {
		if peer.IsMismatch(r.err) {
			return fmt.Errorf("cannot join: %w", r.err)
		}
	}
	return err
}

// chooseCluster picks the cluster of any peer that has one. Failing that, the
// lowest address makes a new one, if every peer is known to be empty.
func chooseCluster(config Config, reports []report) (cluster uint64, founders []store.Member, obstacle error) {
	var found *report
	for _, r := range reports {
		if r.err != nil || r.Cluster == 0 {
			continue
		}
		if found != nil && found.Cluster != r.Cluster {
			return 0, nil, fmt.Errorf("%s and %s belong to different clusters; correct --peers", found.asked, r.asked)
		}
		found = &r
	}
	if found != nil {
		return found.Cluster, found.Founders, nil
	}
	var obstacles []string
	for _, r := range reports {
		switch {
		case peer.IsMismatch(r.err):
			obstacles = append(obstacles, r.err.Error())
		case r.err != nil:
			obstacles = append(obstacles, fmt.Sprintf("%s does not answer, and might hold data (%v)", r.asked, r.err))
		case r.Address != r.asked:
			obstacles = append(obstacles, fmt.Sprintf("%s calls itself %s; list each node once in --peers, by its own peer address", r.asked, r.Address))
		case !slices.Equal(r.Peers, config.Peers):
			obstacles = append(obstacles, fmt.Sprintf("%s has --peers %s; give every node the same list", r.asked, strings.Join(r.Peers, ",")))
		case slices.ContainsFunc(founders, func(m store.Member) bool { return m.ID == r.Node }):
			obstacles = append(obstacles, fmt.Sprintf("%s has a copy of another node's data directory; give it an empty one", r.asked))
		}
		founders = append(founders, store.Member{ID: r.Node, Address: r.asked})
	}
	if len(obstacles) > 0 {
		return 0, nil, errors.New(strings.Join(obstacles, "; "))
	}
	if lowest := reports[0].asked; lowest != config.Address {
		return 0, nil, fmt.Errorf("%s has the lowest address and has not founded the cluster yet", lowest)
	}
	return 1 + rand.Uint64N(math.MaxUint64), founders, nil
}

// startingVersion is that of the cluster which the reports show, or else the newest that all its founders support.
func startingVersion(reports []report) entry.Version {
	version := entry.Newest
	for _, r := range reports {
		if r.err == nil && r.Cluster != 0 {
			return r.Version
		}
		version = min(version, r.Supports)
	}
	return version
}

// isFounder relies on the founder standing first in the record.
func isFounder(identity store.Identity) bool {
	return len(identity.Founders) > 0 && identity.Founders[0].ID == identity.Node
}

// bootstrap gives the founder its first log entry, from the saved founding record.
func bootstrap(storage hraft.Storage, identity store.Identity) (written bool, err error) {
	if !isFounder(identity) {
		return false, nil
	}
	var members raft.Configuration
	for _, m := range identity.Founders {
		members.Servers = append(members.Servers, raft.Server{Suffrage: raft.Voter, ID: hraft.ServerID(m.ID), Address: raft.ServerAddress(m.Address)})
	}
	return hraft.Bootstrap(storage, members)
}

// awaitMajority reports whether most founders came to run Raft before the first
// election would have begun anyway.
func awaitMajority(ctx context.Context, port *peer.Port, identity store.Identity, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var addresses []string
	for _, m := range identity.Founders {
		addresses = append(addresses, m.Address)
	}
	for pause.For(ctx, minPollInterval) {
		running := slices.DeleteFunc(askAll(ctx, port, addresses), func(r report) bool { return !r.Running })
		if len(running) > len(addresses)/2 {
			return true
		}
	}
	return false
}

const (
	minPollInterval = 10 * time.Millisecond
	maxPollInterval = 200 * time.Millisecond
	firstNotice     = time.Second
	noticeInterval  = 10 * time.Second
)

// wait paces a polling loop, fast at first, and says now and then what holds it up.
type wait struct {
	logger        *slog.Logger
	message       string
	began, notice time.Time
}

func newWait(logger *slog.Logger, message string) *wait {
	now := time.Now()
	return &wait{logger: logger, message: message, began: now, notice: now.Add(firstNotice)}
}

// again reports whether to try again.
func (w *wait) again(ctx context.Context, obstacle error) bool {
	if now := time.Now(); now.After(w.notice) && ctx.Err() == nil {
		w.notice = now.Add(noticeInterval)
		w.logger.Warn(w.message, "reason", obstacle)
	}
	return pause.For(ctx, min(minPollInterval+time.Since(w.began)/20, maxPollInterval))
}
