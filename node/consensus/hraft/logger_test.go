package hraft

import (
	"log/slog"
	"strings"
	"testing"

	"raftlist/node/consensus/internal/rafttest"
)

func TestRepeatedComplaintsAreLoggedOnce(t *testing.T) {
	var log rafttest.Buffer
	logger := newRaftLogger(slog.New(slog.NewTextHandler(&log, nil)))
	for range 100 {
		logger.Error("failed to heartbeat to", "peer", "b:1")
	}
	if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "peer=b:1") {
		t.Fatalf("logged:\n%s", text)
	}
}
