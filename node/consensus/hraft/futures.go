package hraft

import (
	"context"
	"reflect"

	"github.com/hashicorp/raft"
)

// until makes a future fail once over is closed. Raft never answers one that was queued for the state
// machine at its shutdown. Its futures have a channel for that, which it sets only for its own use.
func until(over chan struct{}, future raft.Future) raft.Future {
	if value := reflect.ValueOf(future); value.Kind() == reflect.Pointer { // The others have failed already, or are ours.
		value.Elem().FieldByName("ShutdownCh").Set(reflect.ValueOf(over))
	}
	return future
}

// Await starts an operation and waits for it no longer than ctx, even if starting it blocks.
func Await(ctx context.Context, start func() raft.Future) error {
	done, over := make(chan error, 1), make(chan struct{})
	defer close(over)
	go func() { done <- until(over, start()).Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
