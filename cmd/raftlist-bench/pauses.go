package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// repliesAfter is how many more replies show that a client is back at work.
const repliesAfter = 10

// pauseClient repeats one command and keeps the longest time between two replies.
type pauseClient struct {
	node    *localcluster.Node
	command []string
	replies atomic.Int64
	longest time.Duration
}

// run returns when the connection fails or ctx ends.
func (c *pauseClient) run(ctx context.Context) error {
	conn, err := respclient.Dial(ctx, c.node.Addr)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for last := time.Now(); ; c.replies.Add(1) {
		reply, err := conn.Do(c.command...)
		if err != nil {
			return err
		}
		if !traffic.IsPositive(&reply, "") && len(reply.Items) != 2 {
			return traffic.WrongReply(c.command[0], reply)
		}
		now := time.Now()
		c.longest, last = max(c.longest, now.Sub(last)), now
	}
}

// longestPause runs a producer and two blocked consumers on each survivor while the fault
// happens, and fails if one gets an error. Consumers on the victim stand in the same line.
func longestPause(ctx context.Context, victim *localcluster.Node, survivors []*localcluster.Node, fault func(context.Context) error) (longest time.Duration, err error) {
	list := "raftlist-bench:" + rand.Text()
	push, pop := []string{"RPUSH", list, "x"}, []string{"BLPOP", list, "0"}
	var measured []*pauseClient
	for _, node := range survivors {
		for _, command := range [][]string{push, pop, pop} {
			measured = append(measured, &pauseClient{node: node, command: command})
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	for _, client := range measured {
		running.Go(func() { fail(fmt.Errorf("a client of %s: %w", client.node.Name, client.run(ctx))) })
	}
	for range 2 {
		running.Go(func() { _ = (&pauseClient{node: victim, command: pop}).run(ctx) }) // It may well fail.
	}
	if err := fault(ctx); err != nil {
		fail(err)
	}
	for _, client := range measured {
		goal := client.replies.Load() + repliesAfter
		err = rig.Poll(ctx, func() bool { return client.replies.Load() >= goal })
	}
	fail(nil)
	running.Wait()
	for _, client := range measured {
		longest = max(longest, client.longest)
	}
	return longest, err
}
