package console

import (
	"math"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
	"raftlist/transport/web/api"
)

const (
	// The console's connection ids follow firstConn, which no client's will reach.
	firstConn = math.MaxInt64 / 2
	// An action on all dead letters stops after this long, so that it is answered before the request times out.
	actionTime = 20 * time.Second

	catchUpTime, catchUpPause = 3 * time.Second, 5 * time.Millisecond
)

// A verb is a command on a queue. One takes a job's handle, or a cursor that it returns with its count, or nothing more.
type verb struct {
	command             string
	takesJob, hasCursor bool
}

var verbs = map[string]verb{
	"pause":      {command: "q.pause"},
	"resume":     {command: "q.resume"},
	"purge":      {command: "q.purge"},
	"promote":    {command: "q.promote", takesJob: true},
	"cancel":     {command: "q.cancel", takesJob: true},
	"retry":      {command: "q.retry", takesJob: true},
	"delete":     {command: "q.discard", takesJob: true},
	"retry-all":  {command: "q.retryall", hasCursor: true},
	"delete-all": {command: "q.discardall", hasCursor: true},
}

// Session is a way through the log. See outbox.Session for CaughtUp.
type Session interface {
	Submit(entry.Ops)
	Results() <-chan session.Result
	CaughtUp(applied entry.BatchID) bool
	Close()
}

// actor sends actions through the log, as a client would.
type actor struct {
	open func(conn uint64) Session
	// applied is this node's last batch in its own copy.
	applied func() entry.BatchID
	conns   atomic.Uint64
}

func (a *actor) act(action api.Action) api.Outcome {
	v, found := verbs[action.Verb]
	if !found {
		return api.Outcome{Ending: api.Refused, Reason: api.ErrNoSuchOp.Error()}
	}
	opened := a.open(firstConn + a.conns.Add(1))
	defer opened.Close()
	defer a.catchUp(opened)
	args := []string{v.command, action.Key.Name}
	switch {
	case v.takesJob:
		args = append(args, action.Job)
	case v.hasCursor:
		args = append(args, "0")
	}
	var changed int64
	for began := time.Now(); time.Since(began) < actionTime; {
		items, outcome := run(opened, action.Key.DB, args)
		if outcome.Ending == api.Done {
			changed += items[len(items)-1].Number
		}
		if outcome.Count = changed; outcome.Ending != api.Done || !v.hasCursor || string(items[0].Text) == "0" {
			return outcome
		}
		args[2] = string(items[0].Text)
	}
	return api.Outcome{Ending: api.NotRun, Count: changed, Reason: "there are too many for one go; do it again"}
}

// catchUp lets the page's next request see what an action did. A follower can have the outcome before it applies the entry.
func (a *actor) catchUp(s Session) {
	for began := time.Now(); !s.CaughtUp(a.applied()) && time.Since(began) < catchUpTime; {
		time.Sleep(catchUpPause)
	}
}

// run never repeats a command that may have run.
func run(s Session, db int, args []string) ([]reply.Item, api.Outcome) {
	var result session.Result
	for ops := opOf(db, args); result.Done == 0; {
		s.Submit(ops)
		switch result = <-s.Results(); result.Ending {
		case session.Answered:
		case session.NotRun:
			return nil, api.Outcome{Ending: api.NotRun, Reason: "this node cannot reach a majority"}
		default:
			return nil, api.Outcome{Ending: api.Unknown, Reason: "this node lost touch with the majority"}
		}
	}
	items, err := itemsOf(result.Replies)
	if err != nil {
		return nil, api.Outcome{Ending: api.Refused, Reason: err.Error()}
	}
	return items, api.Outcome{Ending: api.Done}
}
