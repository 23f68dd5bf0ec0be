package hraft

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

const repeatInterval = 30 * time.Second

// slogSink passes Raft's log lines to slog. While a peer is down Raft repeats
// itself many times a second, so repeats of a complaint drop to debug level.
type slogSink struct {
	logger *slog.Logger

	mu   sync.Mutex
	last map[string]time.Time // by message, of which Raft has a fixed set
}

func newRaftLogger(logger *slog.Logger) hclog.Logger {
	intercept := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	intercept.RegisterSink(&slogSink{logger: logger, last: make(map[string]time.Time)})
	return intercept
}

// Accept implements hclog.SinkAdapter.
func (l *slogSink) Accept(_ string, severity hclog.Level, message string, args ...any) {
	level := l.level(severity, message)
	if !l.logger.Enabled(context.Background(), level) {
		return
	}
	attrs := make([]slog.Attr, 0, len(args)/2)
	for i := 0; i+1 < len(args); i += 2 {
		value := args[i+1]
		if format, ok := value.(hclog.Format); ok && len(format) > 0 {
			value = fmt.Sprintf(fmt.Sprint(format[0]), format[1:]...)
		}
		attrs = append(attrs, slog.String(fmt.Sprint(args[i]), fmt.Sprint(value)))
	}
	l.logger.LogAttrs(context.Background(), level, "raft: "+message, attrs...)
}

func (l *slogSink) level(severity hclog.Level, message string) slog.Level {
	switch {
	case message == "election won" || strings.HasPrefix(message, "Installed"):
		return slog.LevelInfo
	case severity < hclog.Warn || isRoutine(message) || l.isRepeat(message):
		return slog.LevelDebug
	default:
		return slog.LevelWarn
	}
}

// isRoutine picks out warnings that every healthy start, catch-up or stop brings.
func isRoutine(message string) bool {
	switch message {
	case "heartbeat timeout reached, starting election", "no known peers, aborting election",
		"failed to get previous log", "appendEntries rejected, sending older logs",
		"failed to pipeline appendEntries", "failed to accept connection", "failed to decode incoming command":
		return true
	}
	return false
}

func (l *slogSink) isRepeat(message string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.last[message]) < repeatInterval {
		return true
	}
	l.last[message] = time.Now()
	return false
}
