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
	waitersPerList = 3
	pingInterval   = 25 * time.Millisecond
	// silenceBefore is short, so that the list is fed before the leader marks the node absent.
	silenceBefore = 60 * time.Millisecond
	// silenceAfter tells a dead or frozen node from one that is only slow.
	silenceAfter = 250 * time.Millisecond
)

// watchWaiters keeps idle blocked clients on a node, and feeds their list through another whenever it falls silent.
func watchWaiters(ctx context.Context, env Env, node int) (fedLists []check.FedList) {
	for round := 0; pause.For(ctx, pingInterval); round++ {
		w := idleWaiters{list: check.FedList{Node: node, Key: fmt.Sprintf("idle%d.%d", node+1, round)}}
		if w.watch(ctx, env) {
			fedLists = append(fedLists, w.list)
		}
	}
	return fedLists
}

// idleWaiters is one set of blocked clients, and a connection that pings their node.
type idleWaiters struct {
	list  check.FedList
	heard atomic.Int64 // replies on any of the connections
	// dismissed says that a waiter was answered, so the set is no longer whole.
	dismissed atomic.Bool
}

// watch reports whether the list was fed and read with no sign of life from the node.
func (w *idleWaiters) watch(ctx context.Context, env Env) bool {
	var listeners sync.WaitGroup
	defer listeners.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for i := range waitersPerList + 1 {
		conn, _, err := dialAwake(ctx, env.Addrs[w.list.Node])
		if err != nil {
			return false
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if i < waitersPerList {
			listeners.Go(func() { w.wait(conn) })
		} else {
			listeners.Go(func() { w.ping(ctx, conn) })
		}
	}
	heard := int64(-1)
	for heard != w.heard.Load() {
		if heard = w.heard.Load(); !pause.For(ctx, silenceBefore) || w.dismissed.Load() {
			return false
		}
	}
	return w.feed(ctx, env) && pause.For(ctx, silenceAfter) && heard == w.heard.Load()
}

func (w *idleWaiters) wait(conn *respclient.Conn) {
	if reply, err := conn.Do("BLPOP", w.list.Key, "0"); err == nil || reply.Kind == respclient.Error {
		w.heard.Add(1)
		w.dismissed.Store(true)
	}
}

func (w *idleWaiters) ping(ctx context.Context, conn *respclient.Conn) {
	for pause.For(ctx, pingInterval) {
		if _, err := conn.Do("PING"); err != nil {
			return
		}
		w.heard.Add(1)
	}
}

func (w *idleWaiters) feed(ctx context.Context, env Env) bool {
	env.Observe = nil
	c := newClient(env, w.list.Node+1)
	defer c.close()
	for range waitersPerList {
		if c.do(ctx, command("RPUSH", w.list.Key, "bait")).Ending != OK {
			return false
		}
		length := c.do(ctx, command("LLEN", w.list.Key))
		if length.Ending != OK {
			return false
		}
		w.list.Lengths = append(w.list.Lengths, int(length.reply.Int))
	}
	return true
}
