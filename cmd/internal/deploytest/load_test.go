//go:build external && linux

package deploytest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const writersPerHost = 2

// A writer pushes rising numbers to a list of its own through one host.
type writer struct {
	key      string
	outcomes []error // by number
	answered atomic.Int64
}

type load struct {
	writers []*writer
	stop    func()
}

func startLoad(t *testing.T, hosts []*host) *load {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	l := &load{stop: func() { cancel(); running.Wait() }}
	t.Cleanup(l.stop)
	for _, h := range hosts {
		for i := range writersPerHost {
			w, client := &writer{key: fmt.Sprint(h.name, ":", i)}, h.connect(h.password, h.dialTLS)
			l.writers = append(l.writers, w)
			running.Go(func() { w.push(ctx, client) })
		}
	}
	return l
}

func (w *writer) push(ctx context.Context, client *redis.Client) {
	for ctx.Err() == nil {
		err := client.RPush(ctx, w.key, len(w.outcomes)).Err()
		w.outcomes = append(w.outcomes, err)
		if err == nil {
			w.answered.Add(1)
		} else {
			time.Sleep(10 * time.Millisecond) // its host is down
		}
	}
}

func (l *load) awaitProgress(t *testing.T) {
	t.Helper()
	for _, w := range l.writers {
		goal := w.answered.Load() + 50
		eventually(t, "pushes to "+w.key, func() error {
			if w.answered.Load() < goal {
				return errors.New("too few were answered")
			}
			return nil
		})
	}
}

// check wants each answered push stored once and in order, a refused one never, and any other at most once.
func (l *load) check(t *testing.T, h *host) {
	t.Helper()
	for _, w := range l.writers {
		var numbers []int
		must(t, h.client.LRange(t.Context(), w.key, 0, -1).ScanSlice(&numbers))
		stored, lastAnswered := make([]bool, len(w.outcomes)), -1
		for _, n := range numbers {
			if n >= len(stored) || stored[n] || redis.HasErrorPrefix(w.outcomes[n], "CLUSTERDOWN") {
				t.Fatalf("%s on %s holds %d, which is doubled, refused or never sent", w.key, h.name, n)
			}
			stored[n] = true
			if w.outcomes[n] == nil {
				if n < lastAnswered {
					t.Fatalf("%s on %s holds %d after %d", w.key, h.name, n, lastAnswered)
				}
				lastAnswered = n
			}
		}
		for n, err := range w.outcomes {
			if err == nil && !stored[n] {
				t.Fatalf("%s on %s has lost %d", w.key, h.name, n)
			}
		}
	}
}
