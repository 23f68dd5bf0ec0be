package write

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"

	"raftlist/fsm/entry"
	"raftlist/node/link"
	"raftlist/node/write/outbox"
)

// recordingConn keeps what is sent over it.
type recordingConn struct {
	link.Conn
	sent [][]byte
}

func (c *recordingConn) Send(_ byte, payload []byte) error {
	c.sent = append(c.sent, payload)
	return nil
}

// The simulation in package route calls Resume and Flush itself, so it does not cover Run.
func TestEachLinkGetsTheBatchInFlightOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box := outbox.New(1, 1, entry.Profile{})
		for _, name := range []string{"first", "second"} {
			ctx, breakLink := context.WithCancel(t.Context())
			leader := &recordingConn{}
			go Forwarder{Outbox: box, Leader: leader}.Run(ctx)
			synctest.Wait()
			breakLink()
			synctest.Wait()
			if len(leader.sent) != 1 || !bytes.Equal(leader.sent[0], box.InFlight()[0]) {
				t.Errorf("the %s link got %q, want only %q", name, leader.sent, box.InFlight())
			}
		}
	})
}
