package peer

import (
	"errors"
	"log/slog"
	"sync"
	"time"
)

// A mismatch is a setting in which two nodes differ. It needs an operator.
type mismatch string

func (m mismatch) Error() string { return string(m) }

const (
	errWrongSecret   mismatch = "the other node has a different secret; give every node the same one, or with none, the same password"
	errNoSecretThere mismatch = "this node has a secret and the other has none; give every node the same one, or with none, the same password and release"
	errNoSecretHere  mismatch = "the other node has a secret and this one has none; set RAFTLIST_SECRET or --secret-file, or if no node has one, the same password"
	ErrOutdated      mismatch = "the cluster has moved on to a version that the calling node does not support; run a newer raftlist on it"
	ErrOtherCluster  mismatch = "the other node belongs to another cluster; correct --peers, or start the newcomer with an empty data directory"
)

// IsMismatch reports whether a node answered, but has another secret or cluster.
func IsMismatch(err error) bool { return errors.As(err, new(mismatch)) }

const (
	mismatchLogInterval = time.Minute
	maxLoggedMismatches = 32 // in one interval
)

type remoteMismatch struct {
	remote string
	cause  mismatch
}

// mismatchLog logs each mismatch with each remote once an interval, however often it is met.
type mismatchLog struct {
	logger *slog.Logger

	mu     sync.Mutex
	since  time.Time
	logged map[remoteMismatch]bool
}

func (l *mismatchLog) note(message, remote string, err error) {
	about := remoteMismatch{remote: remote}
	if errors.As(err, &about.cause) && l.isNews(about) {
		l.logger.Warn(message, "remote", remote, "reason", about.cause)
	}
}

func (l *mismatchLog) isNews(about remoteMismatch) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > mismatchLogInterval {
		l.since, l.logged = time.Now(), map[remoteMismatch]bool{}
	}
	if l.logged[about] || len(l.logged) == maxLoggedMismatches {
		return false
	}
	l.logged[about] = true
	return true
}
