package localcluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"raftlist/cmd/internal/respclient"
)

const pollInterval = 10 * time.Millisecond

// WaitServing waits until a write succeeds at addr, where this process is to
// listen. It fails at once if the process ends.
func (p *Process) WaitServing(ctx context.Context, addr string) error {
	return p.waitServing(ctx, addr, "")
}

func (p *Process) waitServing(ctx context.Context, addr, password string) error {
	for {
		// Deleting a key that nobody has goes through the log and changes nothing.
		_, err := once(ctx, addr, password, "DEL", "raftlist:ready:"+rand.Text())
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("the process %s", p.ending())
		case <-ctx.Done():
			return fmt.Errorf("not ready (%v): %w; its log ends: %s", err, context.Cause(ctx), p.LastLine())
		case <-time.After(pollInterval):
		}
	}
}

// Do runs one command on a connection of its own, with the node's password.
func (n *Node) Do(ctx context.Context, args ...string) (respclient.Reply, error) {
	return once(ctx, n.Addr, n.Password, args...)
}

func once(ctx context.Context, addr, password string, args ...string) (respclient.Reply, error) {
	if password == "" {
		return respclient.Once(ctx, addr, args...)
	}
	conn, err := respclient.Dial(ctx, addr)
	if err != nil {
		return respclient.Reply{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if reply, err := conn.Do("AUTH", password); err != nil {
		return reply, err
	}
	return conn.Do(args...)
}

// ending says how the process ended, with its last words if it failed by itself.
func (p *Process) ending() string {
	state := p.Wait()
	switch {
	case state.Success():
		return "stopped"
	case state.Exited():
		return fmt.Sprintf("died (%s): %s", state, p.LastLine())
	default:
		return fmt.Sprintf("died (%s)", state)
	}
}
