package workload

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	idleWaiters  = 3
	pingInterval = 25 * time.Millisecond
	// silenceBefore is short, so that the bait is laid before the leader marks the node absent.
	silenceBefore = 60 * time.Millisecond
	// silenceAfter tells a dead or frozen node from one that is only slow.
	silenceAfter = 250 * time.Millisecond
)

// watchWaiters keeps idle blocked clients on a node, and feeds their list through another whenever it falls silent.
func watchWaiters(ctx context.Context, env Env, node int) (baits []check.Bait) {
	for round := 0; pause.For(ctx, pingInterval); round++ {
		v := vigil{bait: check.Bait{Node: node, Key: fmt.Sprintf("idle%d.%d", node+1, round)}}
		if v.keep(ctx, env) {
			baits = append(baits, v.bait)
		}
	}
	return baits
}

// vigil is one set of idle waiters, and a connection that pings their node.
type vigil struct {
	bait  check.Bait
	heard atomic.Int64 // replies on any of the connections
	// dismissed says that a waiter was answered, so the set is no longer whole.
	dismissed atomic.Bool
}

// keep reports whether the bait was laid and read with no sign of life from the node.
func (v *vigil) keep(ctx context.Context, env Env) bool {
	var listeners sync.WaitGroup
	defer listeners.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for i := range idleWaiters + 1 {
		conn, _, err := greet(ctx, env.Addrs[v.bait.Node])
		if err != nil {
			return false
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if i < idleWaiters {
			listeners.Go(func() { v.wait(conn) })
		} else {
			listeners.Go(func() { v.ping(ctx, conn) })
		}
	}
	heard := int64(-1)
	for heard != v.heard.Load() {
		if heard = v.heard.Load(); !pause.For(ctx, silenceBefore) || v.dismissed.Load() {
			return false
		}
	}
	return v.layBait(ctx, env) && pause.For(ctx, silenceAfter) && heard == v.heard.Load()
}

func (v *vigil) wait(conn *respclient.Conn) {
	if reply, err := conn.Do("BLPOP", v.bait.Key, "0"); err == nil || reply.Kind == respclient.Error {
		v.heard.Add(1)
		v.dismissed.Store(true)
	}
}

func (v *vigil) ping(ctx context.Context, conn *respclient.Conn) {
	for pause.For(ctx, pingInterval) {
		if _, err := conn.Do("PING"); err != nil {
			return
		}
		v.heard.Add(1)
	}
}

func (v *vigil) layBait(ctx context.Context, env Env) bool {
	env.Observe = nil
	c := newClient(env, v.bait.Node+1)
	defer c.close()
	for range idleWaiters {
		if c.do(ctx, command("RPUSH", v.bait.Key, "bait")).Ending != OK {
			return false
		}
		length := c.do(ctx, command("LLEN", v.bait.Key))
		if length.Ending != OK {
			return false
		}
		v.bait.Lengths = append(v.bait.Lengths, int(length.reply.Int))
	}
	return true
}
