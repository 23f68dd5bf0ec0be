// Package compare sends the same random commands to raftlist and to the
// redis-server on PATH, which should be 8.8, and requires the same bytes back.
//
//	go test -tags external ./cmd/internal/compare [-seed N] [-duration 1m]
//
// A new command needs one line in grammar_test.go.
package compare
