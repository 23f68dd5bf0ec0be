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
	return p.waitServing(ctx, addr, respclient.Dialer{})
}

func (p *Process) waitServing(ctx context.Context, addr string, dialer respclient.Dialer) error {
	for {
		// Deleting a key that nobody has goes through the log and changes nothing.
		_, err := dialer.Once(ctx, addr, "DEL", "raftlist:ready:"+rand.Text())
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
