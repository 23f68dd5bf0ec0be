package commands

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"raftlist/fsm/entry"
)

// redisVersion is the release whose behaviour clients may count on.
const redisVersion = "7.2.0"

// report is the text of INFO in the making.
type report struct {
	strings.Builder
	node   *Node
	status Status
	port   int
	mode   mode
}

type section struct {
	title string
	write func(*report)
	// onRequest sections are left out of the default report.
	onRequest bool
}

var sections = []section{
	{title: "Server", write: (*report).serverSection},
	{title: "Clients", write: (*report).clients},
	{title: "Memory", write: (*report).memory},
	{title: "Persistence", write: (*report).persistence},
	{title: "Stats", write: (*report).stats},
	{title: "Replication", write: (*report).replication},
	{title: "CPU", write: (*report).cpu},
	{title: "Raft", write: (*report).raft},
	{title: "Commandstats", write: (*report).commandStats, onRequest: true},
	{title: "Cluster", write: func(r *report) { r.line("cluster_enabled:%d", r.mode.enabled) }},
	{title: "Keyspace", write: (*report).keyspace},
}

func info(c *Call, args [][]byte) {
	named := func(word string) bool {
		return slices.ContainsFunc(args[1:], func(arg []byte) bool { return keyword(arg) == word })
	}
	all, usual := named("all") || named("everything"), len(args) == 1 || named("default")
	r := report{node: c.Node, status: c.Node.cluster.Status(), port: localPort(c), mode: modeOf(c)}
	for _, s := range sections {
		if all || usual && !s.onRequest || named(strings.ToLower(s.title)) {
			if r.Len() > 0 {
				r.line("")
			}
			r.line("# %s", s.title)
			s.write(&r)
		}
	}
	c.Out.Verbatim(r.String())
}

func localPort(c *Call) int { return c.Socket.LocalAddr().(*net.TCPAddr).Port }

func (r *report) line(format string, values ...any) {
	r.WriteString(fmt.Sprintf(format, values...) + "\r\n")
}

func (r *report) serverSection() {
	uptime := secondsSince(r.node.started)
	r.line("redis_version:%s", redisVersion)
	r.line("raftlist_version:%s", r.status.Version)
	versions := r.node.Versions()
	r.line("raftlist_cluster_version:%d", versions.Cluster)
	r.line("raftlist_supported_version:%d", entry.Newest)
	r.line("raftlist_to_upgrade:%s", strings.Join(versions.Outdated, ","))
	r.line("raftlist_name:%s", r.status.Name)
	r.line("redis_mode:%s", r.mode.name)
	r.line("os:%s %s", runtime.GOOS, runtime.GOARCH)
	r.line("arch_bits:%d", strconv.IntSize)
	r.line("process_id:%d", os.Getpid())
	r.line("run_id:%x", r.node.runID)
	r.line("tcp_port:%d", r.port)
	r.line("uptime_in_seconds:%d", uptime)
	r.line("uptime_in_days:%d", uptime/(24*60*60))
}

func (r *report) clients() {
	connected, blocked := r.node.clients.Count()
	r.line("connected_clients:%d", connected)
	r.line("maxclients:%d", r.node.clients.Max())
	r.line("blocked_clients:%d", blocked)
}

func (r *report) memory() {
	r.bytes("used_memory", r.status.Data.UsedBytes)
	r.bytes("used_memory_peak", r.node.Counters.notePeak(r.status.Data.UsedBytes))
	r.bytes("maxmemory", r.status.Data.MaxBytes)
	r.line("maxmemory_policy:noeviction")
	r.bytes("used_disk", r.status.Data.BacklogBytes)
	r.bytes("maxdisk", r.status.Data.MaxBacklogBytes)
	r.processMemory()
}

func (r *report) bytes(field string, n int64) {
	r.line("%s:%d", field, n)
	human, size := fmt.Sprintf("%dB", n), float64(n)
	for _, unit := range "KMGTP" {
		if size /= 1024; size >= 1 {
			human = fmt.Sprintf("%.2f%c", size, unit)
		}
	}
	r.line("%s_human:%s", field, human)
}

func (r *report) stats() {
	var calls int64
	for _, command := range r.node.public {
		calls += command.Stats.calls()
	}
	r.line("total_connections_received:%d", r.node.Counters.Connections.Load())
	r.line("total_commands_processed:%d", calls)
	r.line("rejected_connections:%d", r.node.Counters.RejectedConnections.Load())
	r.activity()
	r.line("evicted_keys:0")
	r.line("evicted_clients:%d", r.node.Counters.EvictedClients.Load())
}

func (r *report) replication() {
	r.line("role:master")
	r.line("connected_slaves:0")
	r.line("master_repl_offset:%d", r.status.AppliedIndex)
}

func (r *report) raft() {
	r.line("raft_state:%s", r.status.State)
	r.line("raft_leader:%s", r.status.Leader)
	r.line("raft_term:%d", r.status.Term)
	r.line("raft_voters:%d", r.status.Voters)
	r.line("raft_applied_index:%d", r.status.AppliedIndex)
}

func (r *report) commandStats() {
	for _, command := range r.node.public {
		s := &command.Stats
		if calls, rejected, micros := s.calls(), s.rejected.Load(), s.nanoseconds.Load()/1000; calls+rejected > 0 {
			r.line("cmdstat_%s:calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				command.Name, calls, micros, float64(micros)/float64(max(calls, 1)), rejected, s.failed.Load())
		}
	}
}

func (r *report) keyspace() {
	for db, counts := range r.status.Data.Databases {
		if counts.Keys > 0 {
			// Parsers expect avg_ttl, and 0 is Redis's value for not having an estimate.
			r.line("db%d:keys=%d,expires=%d,avg_ttl=0", db, counts.Keys, counts.Expiring)
		}
	}
}
