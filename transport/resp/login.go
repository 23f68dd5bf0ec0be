package resp

import "time"

// login gives a client little time and memory until it authenticates.
type login struct {
	required bool
	// deadline runs while the client has yet to authenticate.
	deadline *time.Timer

	handle   *handle
	input    *input
	pipeline *pipeline
	limits   *limits
}

// Authenticated implements commands.Login, as do LogIn and LogOut.
func (l *login) Authenticated() bool { return l.deadline == nil }

func (l *login) LogIn() {
	if l.deadline != nil {
		l.deadline.Stop()
		l.deadline = nil
	}
	l.applyLimits()
}

// LogOut is also how a connection starts.
func (l *login) LogOut() {
	if l.required && l.deadline == nil {
		l.deadline = time.AfterFunc(l.limits.admission, l.handle.Kill)
	}
	l.applyLimits()
}

func (l *login) applyLimits() {
	unsent, perRound := l.limits.unsentBytes, roundBytes
	if !l.Authenticated() {
		unsent, perRound = unauthenticatedBytes, unauthenticatedBytes
	}
	l.input.reader.Limits.Unauthenticated = !l.Authenticated()
	l.pipeline.maxReplyBytes = perRound
	l.handle.account.LimitUnsent(unsent)
}
