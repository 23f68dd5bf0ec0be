package node

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/node/replica"
	"raftlist/node/store"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
)

// wiredNode is a node that does not listen for clients, so that a test can reach its parts.
type wiredNode struct {
	*parts
	raft *consensus.Module
	// stopRouting leaves the node in Raft, with no link to the leader.
	stopRouting func()
	conns       uint64
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// wireTrio returns three nodes that have each had a write answered, the leader first.
func wireTrio(t *testing.T) []*wiredNode {
	var listeners []net.Listener
	var peers []string
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		listeners, peers = append(listeners, listener), append(peers, listener.Addr().String())
	}
	nodes, failures := make([]*wiredNode, 3), make(chan error, 3)
	for i, listener := range listeners {
		logger := slog.New(slog.DiscardHandler)
		dir, err := store.Open(t.TempDir(), store.Options{Logger: logger, Fatal: func(error) {}})
		check(t, err)
		t.Cleanup(func() { _ = dir.Close() })
		nodes[i] = &wiredNode{parts: assemble(t.Context(), Config{Logger: logger}, dir, entry.Profile{MemoryBytes: 1 << 30}, func(error) {})}
		go func() {
			failures <- nodes[i].join(t, consensus.Config{Dir: dir, Listener: listener, Peers: peers, Address: peers[i], FSM: nodes[i].replica, Logger: logger, Fatal: func(error) {}})
		}()
	}
	for range nodes {
		check(t, <-failures)
	}
	for _, n := range nodes {
		t.Cleanup(func() { _ = n.raft.Close() })
		waitUntil(t, "a write is answered", func() bool { return (<-n.send("SET ready 1")).Done == 1 })
	}
	waitUntil(t, "one leads", func() bool {
		leader := slices.IndexFunc(nodes, func(n *wiredNode) bool { return n.raft.View().Leading })
		nodes[0], nodes[max(leader, 0)] = nodes[max(leader, 0)], nodes[0]
		return leader >= 0
	})
	return nodes
}

func (n *wiredNode) join(t *testing.T, config consensus.Config) (err error) {
	if n.raft, err = consensus.Start(t.Context(), config); err != nil {
		return err
	}
	routing, stop := context.WithCancel(t.Context())
	n.stopRouting = stop
	n.start(routing, n.raft)
	return nil
}

// send runs a command as a connection of its own would: as a read if that works, or else through the log.
func (n *wiredNode) send(line string) <-chan session.Result {
	var args [][]byte
	for word := range strings.FieldsSeq(line) {
		args = append(args, []byte(word))
	}
	ops := entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{Args: args}}})
	n.conns++
	opened, results := n.Open(n.conns), make(chan session.Result, 1)
	go func() {
		var result session.Result
		if fsm.Commands().Find(args[0]).Is(command.ReadOnly) {
			result = opened.Query(ops)
		}
		if result.Done == 0 {
			opened.Submit(ops)
			result = <-opened.Results()
		}
		results <- result
	}()
	return results
}

// occupy keeps the nodes' machines as a slow command does, at no cost in processor time.
func occupy(t *testing.T, nodes ...*wiredNode) (release func()) {
	var states []replica.State
	for _, n := range nodes {
		states = append(states, n.replica.Lock())
	}
	release = sync.OnceFunc(func() {
		for _, state := range states {
			state.Unlock()
		}
	})
	t.Cleanup(release)
	return release
}

func received[T any](t *testing.T, what string, c <-chan T) T {
	t.Helper()
	waitUntil(t, what, func() bool { return len(c) > 0 })
	return <-c
}

func sendEverywhere(nodes []*wiredNode) (results []<-chan session.Result) {
	for _, n := range nodes {
		results = append(results, n.send("INCR n"), n.send("GET ready"))
	}
	return results
}

func expectAnswers(t *testing.T, results ...<-chan session.Result) {
	t.Helper()
	for i, result := range results {
		if got := received(t, "a command ends", result); got.Done != 1 {
			t.Errorf("command %d has ending %d, and no reply", i, got.Ending)
		}
	}
}

func expectErrors(t *testing.T, results ...<-chan session.Result) {
	t.Helper()
	for i, result := range results {
		if got := received(t, "a command fails", result); got.Ending != session.NotRun && got.Ending != session.Uncertain {
			t.Errorf("command %d got %q", i, got.Replies)
		}
	}
}

func TestABusyMachine(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T, []*wiredNode){
		"only makes clients wait": func(t *testing.T, nodes []*wiredNode) {
			term, release := nodes[0].raft.View().Term, occupy(t, nodes...)
			results := sendEverywhere(nodes)
			time.Sleep(outbox.HoldTime + time.Second)
			release()
			expectAnswers(t, results...)
			if now := nodes[0].raft.View().Term; now != term {
				t.Errorf("the term went from %d to %d", term, now)
			}
		},
		"stops Raft's main loop on the followers without an election": func(t *testing.T, nodes []*wiredNode) {
			term, release := nodes[0].raft.View().Term, occupy(t, nodes[1:]...)
			full := func(n *wiredNode) bool { return n.raft.Raft.Stats()["fsm_pending"] == "128" }
			write := nodes[0].send("INCR n")
			writeOn := func() {
				if len(write) > 0 {
					expectAnswers(t, write)
					write = nodes[0].send("INCR n")
				}
			}
			waitUntil(t, "the followers' queues are full", func() bool { writeOn(); return full(nodes[1]) || full(nodes[2]) })
			var others []<-chan session.Result
			for stuck := time.Now(); time.Since(stuck) < outbox.HoldTime+time.Second/2; time.Sleep(time.Millisecond) {
				if len(write) > 0 {
					stuck = time.Now()
				} else if others == nil && time.Since(stuck) > time.Second/4 {
					others = sendEverywhere(nodes)
				}
				writeOn()
			}
			release()
			expectAnswers(t, append(others, write)...)
			expectAnswers(t, sendEverywhere(nodes)...)
			if now := nodes[0].raft.View().Term; now != term {
				t.Errorf("the term went from %d to %d", term, now)
			}
		},
		"does not hold up reports": func(t *testing.T, nodes []*wiredNode) {
			occupy(t, nodes...)
			status := make(chan commands.Status, 1)
			go func() { status <- nodes[0].Status() }()
			if got := received(t, "the status comes", status); got.Data.Databases[0].Keys != 1 || got.AppliedIndex == 0 {
				t.Errorf("the status is %+v", got)
			}
		},
		"does not hide a lost majority": func(t *testing.T, nodes []*wiredNode) {
			occupy(t, nodes[0])
			results := sendEverywhere(nodes[:1])
			check(t, nodes[1].raft.Close())
			check(t, nodes[2].raft.Close())
			expectErrors(t, results...)
		},
		"does not hide a broken link": func(t *testing.T, nodes []*wiredNode) {
			release := occupy(t, nodes...)
			others, cutOff := sendEverywhere(nodes[:2]), sendEverywhere(nodes[2:])
			nodes[2].stopRouting()
			expectErrors(t, cutOff...)
			release()
			expectAnswers(t, others...)
		},
		"does not keep a deposed leader from following": func(t *testing.T, nodes []*wiredNode) {
			occupy(t, nodes[0])
			results := sendEverywhere(nodes[:1])
			waitUntil(t, "another node leads", func() bool {
				_ = nodes[0].raft.Raft.LeadershipTransfer().Error() // The views show whether it worked.
				return nodes[1].raft.View().Leading || nodes[2].raft.View().Leading
			})
			expectAnswers(t, results...)
			expectAnswers(t, sendEverywhere(nodes[:1])...)
		},
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, wireTrio(t)) }) })
	}
	running.Wait()
}
