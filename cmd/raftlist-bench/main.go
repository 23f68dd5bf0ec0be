// Raftlist-bench puts load on servers that speak Redis's protocol, and compares
// a raftlist cluster with an equally durable Redis.
package main

import (
	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/raftlist-bench/internal/backlog"
	"raftlist/cmd/raftlist-bench/internal/targets"
)

type commands struct {
	Speed    benchCommand    `cmd:"" default:"withargs" help:"Measure a raftlist cluster and a Redis in turns, or the servers at --addr (the default)."`
	Failover failoverCommand `cmd:"" help:"Measure how long clients pause when the leader is lost."`
	Soak     soakCommand     `cmd:"" help:"Count elections under full load with snapshots and 16 MiB elements."`
	Leases   leasesCommand   `cmd:"" help:"Measure what many leases cost: to take, when they end at once, and to plain lists."`
	Types    typesCommand    `cmd:"" help:"Measure how the cost of hashes, sets, sorted sets, streams, databases, BITFIELD and EVALSHA grows with their size."`
	Goals    goalsCommand    `cmd:"" help:"Measure the main speed and memory figures, each against a baseline."`
	Sweep    sweepCommand    `cmd:"" help:"Vary one thing at a time in short measurements beside Redis."`
	Console  consoleCommand  `cmd:"" help:"Measure what an open web console costs a loaded cluster with very many queues."`
	Backlog  backlog.Command `cmd:"" help:"Fill a backlog larger than memory; measure its memory, disk, speed, restart, catch-up and backup."`
	Targets  targets.Command `cmd:"" help:"Measure with distance, slow syncs, idle workers, frameworks and scripts, beside Redis and NATS."`
}

func main() {
	faults.RunIfChild()
	commandline.Main("raftlist-bench", "Measure the speed and the failover of raftlist.", &commands{})
}
