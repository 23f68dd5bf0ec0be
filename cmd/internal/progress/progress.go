// Package progress tells a person that a long job is getting on.
package progress

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"raftlist/transport/pause"
)

const interval = 2 * time.Second

// Meter prints a line every few seconds, so a short job prints none.
type Meter struct {
	ctx context.Context
	// Stop ends the printing.
	Stop func()

	mu    sync.Mutex
	step  string
	bytes int64
}

// Start begins to print to out.
func Start(ctx context.Context, out io.Writer) *Meter {
	printing, cancel := context.WithCancel(ctx)
	var printer sync.WaitGroup
	m := &Meter{ctx: ctx, step: "starting", Stop: func() { cancel(); printer.Wait() }}
	printer.Go(func() {
		for pause.For(printing, interval) {
			_, _ = fmt.Fprintln(out, m.line())
		}
	})
	return m
}

func (m *Meter) line() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bytes == 0 {
		return m.step + "..."
	}
	return fmt.Sprintf("%s: %.1f MiB", m.step, float64(m.bytes)/(1<<20))
}

// Step names what happens next. The writer counts its bytes, and fails once the context has ended.
func (m *Meter) Step(name string) io.Writer {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.step, m.bytes = name, 0
	return m
}

func (m *Meter) Write(data []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += int64(len(data))
	return len(data), context.Cause(m.ctx)
}
