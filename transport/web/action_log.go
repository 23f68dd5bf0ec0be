package web

import (
	"sync"

	"raftlist/transport/web/api"
)

const rememberedActions = 1024

// actionLog keeps an action from running twice. A browser resends a request by itself if a kept connection closes before the answer.
type actionLog struct {
	mu       sync.Mutex
	outcomes map[string]func() api.Outcome
	order    []string
}

// once runs an action, unless one with its id has begun. Either way it returns the outcome of the first.
func (l *actionLog) once(id string, run func() api.Outcome) api.Outcome {
	l.mu.Lock()
	outcome := l.outcomes[id]
	if outcome == nil {
		if l.outcomes == nil {
			l.outcomes = map[string]func() api.Outcome{}
		}
		outcome = sync.OnceValue(run)
		l.outcomes[id], l.order = outcome, append(l.order, id)
		if len(l.order) > rememberedActions {
			delete(l.outcomes, l.order[0])
			l.order = l.order[1:]
		}
	}
	l.mu.Unlock()
	return outcome()
}
