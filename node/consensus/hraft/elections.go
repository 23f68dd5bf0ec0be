package hraft

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/raft"
)

// Position is where a log ends. It is part of the peer protocol.
type Position struct {
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
}

// Compare orders logs as an election does.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Term, other.Term), cmp.Compare(p.Index, other.Index))
}

// LastPosition reads Raft's statistics, the one place where it shows the last entry's term.
func (i *Instance) LastPosition() Position {
	stats := i.Stats()
	read := func(of string) (p Position) {
		p.Term, _ = strconv.ParseUint(stats[of+"_term"], 10, 64)
		p.Index, _ = strconv.ParseUint(stats[of+"_index"], 10, 64)
		return p
	}
	return slices.MaxFunc([]Position{read("last_log"), read("last_snapshot")}, Position.Compare)
}

// Heard counts the calls that have come from leaders, however busy Raft's main loop is.
func (i *Instance) Heard() uint64 { return i.inbound.heard.Load() }

// SinceHeard is the time since the last of the calls that Heard counts.
func (i *Instance) SinceHeard() time.Duration {
	return time.Since(i.inbound.opened) - time.Duration(i.inbound.heardAt.Load())
}

// Campaign has Raft look at its heartbeat timer now, as it does whenever the
// timeout shrinks. Unlike StandForElection this goes through pre-vote and does
// nothing on a node that has heard from a leader. It works once.
func (i *Instance) Campaign() {
	settings := i.ReloadableConfig()
	settings.HeartbeatTimeout--
	if err := i.ReloadConfig(settings); err != nil {
		i.logger.Warn("cannot start the first election early", "error", err)
	}
}

// StandForElection has Raft start an election at once, if still holds when all earlier calls have finished.
// No call, such as another candidate's for a vote, can come between. There is no pre-vote, so it deposes any leader.
func (i *Instance) StandForElection(still func() bool) bool {
	return i.inbound.enterIf(still, unanswered(timeoutNow()))
}

// OrderElection has another node start an election at once. That too deposes any leader.
func (i *Instance) OrderElection(node uint64, address string) error {
	return i.outbound.TimeoutNow(ServerID(node), raft.ServerAddress(address), timeoutNow(), new(raft.TimeoutNowResponse))
}

func timeoutNow() *raft.TimeoutNowRequest {
	return &raft.TimeoutNowRequest{ProtocolVersion: raft.ProtocolVersionMax}
}
