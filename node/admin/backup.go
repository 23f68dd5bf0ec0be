package admin

import (
	"context"
	"errors"
	"math"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/rebuild"
	"raftlist/node/replica"
	"raftlist/transport/pause"
	"raftlist/transport/resp/session"
)

const (
	// maxBackups bounds the old states that slow readers keep in memory.
	maxBackups       = 2
	backupPieceBytes = 256 << 10
	catchUpTime      = 30 * time.Second
	catchUpPause     = 5 * time.Millisecond
)

// backups answers RAFTLIST BACKUP with the file's bytes as bulk strings, and then OK.
type backups struct {
	self    uint64
	outbox  Outbox
	replica Replica
	// free has a connection id, which no client will reach, for each backup that may start.
	free chan uint64
}

func newBackups(self uint64, outbox Outbox, replica Replica) backups {
	b := backups{self, outbox, replica, make(chan uint64, maxBackups)}
	for i := range uint64(maxBackups) {
		b.free <- math.MaxInt64 - i
	}
	return b
}

func (b backups) stream(ctx context.Context, _ [][]byte, out *reply.Writer, flush func() error) error {
	var conn uint64
	select {
	case conn = <-b.free:
		defer func() { b.free <- conn }()
	default:
		return errors.New("this node is busy with other backups; wait for them, or use another node")
	}
	locked, err := b.currentState(ctx, conn)
	if err != nil {
		return err
	}
	millis := locked.Machine.Now().Wall
	state, release := locked.Snapshot()
	locked.Unlock()
	defer release()
	if err := rebuild.WriteBackup(bulkStream{ctx, out, flush}, state, millis); err != nil {
		return err
	}
	out.OK()
	return nil
}

// currentState is locked, and holds every write acknowledged so far: it passes a command
// through the log, and waits until this node has applied that command.
func (b backups) currentState(ctx context.Context, conn uint64) (replica.State, error) {
	opened := b.outbox.Open(conn)
	defer opened.Close()
	ops := entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("time")}}}})
	for result := (session.Result{}); result.Done == 0; {
		opened.Submit(ops)
		if result = <-opened.Results(); result.Ending != session.Answered {
			return replica.State{}, errors.New("this node cannot reach a majority, so its data may be out of date; try again, or use another node")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	for ; ctx.Err() == nil; pause.For(ctx, catchUpPause) {
		locked := b.replica.Lock()
		if opened.CaughtUp(locked.Machine.Member(b.self).Last) {
			return locked, nil
		}
		locked.Unlock()
	}
	return replica.State{}, errors.New("this node is stopping or has not caught up; try again, or use another node")
}

// bulkStream sends what is written to it as replies, at the client's pace.
type bulkStream struct {
	ctx   context.Context
	out   *reply.Writer
	flush func() error
}

func (s bulkStream) Write(data []byte) (written int, err error) {
	for written < len(data) {
		if s.ctx.Err() != nil {
			return written, errors.New("this node is stopping; use another node")
		}
		piece := data[written:min(len(data), written+backupPieceBytes)]
		s.out.Bulk(piece)
		if err := s.flush(); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}
