package replica

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestASnapshotRestsBetweenStintsAndEndsWithItsNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		life, stop := context.WithCancel(t.Context())
		var disk bytes.Buffer
		w, stint := &restingWriter{life: life, to: &disk, resumed: time.Now()}, make([]byte, snapshotStintBytes)
		for _, step := range []struct{ work, rest time.Duration }{{0, 0}, {3 * time.Millisecond, 6 * time.Millisecond}, {time.Second, maxSnapshotRest}} {
			time.Sleep(step.work)
			began := time.Now()
			if _, err := w.Write(stint); err != nil || time.Since(began) != step.rest {
				t.Fatalf("after %v of work it rested %v: %v", step.work, time.Since(began), err)
			}
		}
		stop()
		if _, err := w.Write(stint); !errors.Is(err, context.Canceled) || disk.Len() != 3*len(stint) {
			t.Fatalf("%d bytes were written, and then: %v", disk.Len(), err)
		}
	})
}
