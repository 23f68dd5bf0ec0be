package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	// patience outlasts the time for which a running node holds a command.
	patience = 3 * time.Second
	// lastCallGrace lets calls under way finish when a run ends, so that they need not count as unknown.
	lastCallGrace = 300 * time.Millisecond
	redialPause   = 20 * time.Millisecond
	// returnHomeAfter is how long a client stays on another node before it tries its own again.
	returnHomeAfter = 500 * time.Millisecond
)

// request is one command or one transaction. The reply to its last command is its result.
type request struct {
	commands [][]string
	blocks   bool
}

func command(args ...string) request { return request{commands: [][]string{args}} }

func blocking(args ...string) request { return request{commands: [][]string{args}, blocks: true} }

func transaction(commands ...[]string) request {
	return request{commands: append(append([][]string{{"MULTI"}}, commands...), []string{"EXEC"})}
}

func requestFor(op check.Op) request { return request{commands: op.Commands, blocks: op.Blocks} }

// result is how a request ended. An error other than the two of the cluster is an answer like any other.
type result struct {
	Sample
	reply  respclient.Reply
	hungUp bool   // the connection ended before the reply
	runID  string // of the process that was asked
}

// failed reports an error as the reply, or within that of a transaction.
func (r result) failed() bool {
	isError := func(reply respclient.Reply) bool { return reply.Kind == respclient.Error }
	return isError(r.reply) || slices.ContainsFunc(r.reply.Items, isError)
}

// client never resends. It moves to the next node when its own fails it.
type client struct {
	env        Env
	home, node int
	pinned     bool // it never moves to another node
	conn       *respclient.Conn
	dialed     time.Time
	dials      int
	runID      string
}

func newClient(env Env, home int) *client {
	home %= len(env.Addrs)
	return &client{env: env, home: home, node: home}
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

func (c *client) moveOn() {
	c.close()
	if !c.pinned {
		c.node = (c.node + 1) % len(c.env.Addrs)
	}
}

// connect fails only when ctx has ended.
func (c *client) connect(ctx context.Context) bool {
	if c.conn != nil && c.node != c.home && time.Since(c.dialed) > returnHomeAfter {
		c.close()
		c.node = c.home
	}
	for c.conn == nil && ctx.Err() == nil {
		if conn, runID, err := dialAwake(ctx, c.env.Addrs[c.node]); err == nil {
			c.conn, c.runID, c.dialed = conn, runID, time.Now()
			c.dials++
		} else if c.moveOn(); c.node == c.home {
			pause.For(ctx, redialPause)
		}
	}
	return ctx.Err() == nil
}

// dialAwake connects to a node that is awake. The kernel accepts connections for a frozen one too.
func dialAwake(ctx context.Context, addr string) (conn *respclient.Conn, runID string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	if conn, err = respclient.Dial(ctx, addr); err != nil {
		return nil, "", err
	}
	info, err := conn.Do("INFO", "server")
	if err = errors.Join(err, conn.SetDeadline(time.Time{})); err != nil {
		_ = conn.Close()
		return nil, "", err
	}
	_, runID, _ = strings.Cut(info.String(), "run_id:")
	runID, _, _ = strings.Cut(runID, "\r")
	return conn, runID, nil
}

func (c *client) do(ctx context.Context, r request) result { return c.pipeline(ctx, r)[0] }

// pipeline sends the requests in one write, and returns a result for each.
func (c *client) pipeline(ctx context.Context, requests ...request) []result {
	results := make([]result, len(requests))
	if c.env.CallLock != nil {
		c.env.CallLock.RLock()
		defer c.env.CallLock.RUnlock()
	}
	if !c.connect(ctx) {
		for i := range results {
			results[i].Ending = NotRun
		}
		return results
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(lastCallGrace)) })()
	var encoded []byte
	for _, r := range requests {
		for _, args := range r.commands {
			encoded = respclient.AppendCommand(encoded, args...)
		}
	}
	start := time.Now()
	if ctx.Err() == nil {
		_ = conn.SetDeadline(start.Add(cmp.Or(c.env.Patience, patience)))
	}
	_, err := conn.Write(encoded)
	for i, r := range requests {
		var reply respclient.Reply
		if err == nil {
			reply, err = receiveLast(conn, len(r.commands))
		}
		sample := Sample{Start: start, End: time.Now(), Node: c.node, Ending: endingOf(reply, err)}
		results[i] = result{Sample: sample, reply: reply, hungUp: err != nil, runID: c.runID}
		if c.env.Observe != nil && ctx.Err() == nil && (!r.blocks || sample.Ending != OK) {
			c.env.Observe(sample)
		}
		if c.env.Failed != nil && ctx.Err() == nil && sample.Ending != OK {
			c.env.Failed(fmt.Sprintf("%s through node%d failed after %v: %v", r.commands[0][0], c.node+1,
				sample.End.Sub(start).Round(time.Millisecond), cmp.Or[error](err, respclient.ServerError(reply.Text))))
		}
	}
	if err != nil {
		c.moveOn()
	}
	return results
}

func receiveLast(conn *respclient.Conn, replies int) (reply respclient.Reply, err error) {
	for range replies {
		if reply, err = conn.Receive(); err != nil && !errors.As(err, new(respclient.ServerError)) {
			return respclient.Reply{}, err
		}
	}
	return reply, nil
}

func endingOf(reply respclient.Reply, err error) Ending {
	if err != nil {
		return Unknown
	}
	if reply.Kind == respclient.Error {
		switch respclient.ErrorCode(respclient.ServerError(reply.Text)) {
		case "CLUSTERDOWN", "EXECABORT":
			return NotRun
		case "UNCERTAIN":
			return Unknown
		}
	}
	return OK
}

// retry repeats requests that are safe to repeat until all are answered.
func (c *client) retry(ctx context.Context, requests ...request) ([]result, error) {
	for {
		results := c.pipeline(ctx, requests...)
		answered := true
		for _, r := range results {
			answered = answered && r.Ending == OK
		}
		if answered {
			return results, nil
		}
		if !pause.For(ctx, redialPause) {
			return nil, fmt.Errorf("the healed cluster does not answer: %w", ctx.Err())
		}
	}
}

// settle writes through every node, and returns their run ids. What a node still has to put back goes ahead of that write.
func settle(ctx context.Context, env Env) (runIDs []string, err error) {
	for _, addr := range env.Addrs {
		c := newClient(Env{Addrs: []string{addr}}, 0)
		_, err := c.retry(ctx, command("INCR", "settled"))
		c.close()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", addr, err)
		}
		runIDs = append(runIDs, c.runID)
	}
	return runIDs, nil
}
