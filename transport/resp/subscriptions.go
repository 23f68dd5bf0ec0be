package resp

import (
	"slices"
	"time"

	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/hub"
)

// changes are the internal commands for each kind of subscription.
var changes = [pubsub.TopicKinds]struct{ add, remove string }{
	pubsub.ByChannel: {pubsub.AddChannels, pubsub.RemoveChannels},
	pubsub.ByPattern: {pubsub.AddPatterns, pubsub.RemovePatterns},
	pubsub.ByShard:   {pubsub.AddShards, pubsub.RemoveShards},
}

// subscriptions gives a connection's subscriptions their places in the log, and its messages theirs among the replies.
type subscriptions struct {
	// subscriber is nil without subscriptions.
	subscriber *hub.Subscriber

	hub      *hub.Hub
	handle   *handle
	out      *reply.Writer
	pipeline *pipeline
	catchUp  time.Duration
}

func (s *subscriptions) active() bool { return s.subscriber != nil }

// OnlyListens implements commands.Subscriptions, as do Add, Remove and Clear.
func (s *subscriptions) OnlyListens() bool { return s.subscriber.Total() > 0 && !s.out.RESP3 }

func (s *subscriptions) Add(kind pubsub.TopicKind, verb string, names []string) {
	if s.subscriber == nil {
		s.subscriber = s.hub.NewSubscriber(s.handle.id, s.handle)
		s.hold()
	}
	fresh, problem := s.subscriber.Reserve(kind, names)
	if problem != "" {
		s.out.Error(problem)
		return
	}
	if !s.join(kind, fresh) {
		s.subscriber.Cancel(kind, fresh)
		return
	}
	for _, name := range names {
		s.subscriber.Add(kind, name)
		s.confirm(kind, verb, name)
	}
}

func (s *subscriptions) Remove(kind pubsub.TopicKind, verb string, names []string) {
	if len(names) == 0 {
		names = s.subscriber.Names(kind)
	}
	if !s.leave(kind, names) {
		return
	}
	if len(names) == 0 {
		s.push(func(out *reply.Writer) {
			hub.StartPush(out, 3, verb)
			out.Null()
			out.Int(int64(s.subscriber.Confirmed(kind)))
		})
	}
	for _, name := range names {
		s.subscriber.Remove(kind, name)
		s.hold() // No message may follow the confirmation.
		s.confirm(kind, verb, name)
	}
	if s.active() && s.pipeline.committed {
		s.subscriber.DropUnwanted() // They could not be put ahead of the confirmation.
	}
}

func (s *subscriptions) Clear() bool {
	for kind := range pubsub.TopicKinds {
		if !s.leave(kind, s.subscriber.Names(kind)) {
			return false
		}
	}
	s.subscriber.RemoveAll()
	s.hold()
	return true
}

func (s *subscriptions) confirm(kind pubsub.TopicKind, verb, name string) {
	s.push(func(out *reply.Writer) {
		hub.StartPush(out, 3, verb)
		out.BulkString(name)
		out.Int(int64(s.subscriber.Confirmed(kind)))
	})
}

// push writes a confirmation or message. CLIENT REPLY does not turn those off.
func (s *subscriptions) push(render func(*reply.Writer)) {
	muted := s.out.Discard
	s.out.Discard = false
	render(s.out)
	s.out.Discard = muted
	s.pipeline.flushIfFull()
}

func replicatedNames(kind pubsub.TopicKind, names []string) (args [][]byte) {
	for _, name := range names {
		if hub.Replicated(kind, name) {
			args = append(args, []byte(name))
		}
	}
	return args
}

// join gives new subscriptions their place in the log. It reports false if it has answered with an error.
func (s *subscriptions) join(kind pubsub.TopicKind, names []string) bool {
	args := replicatedNames(kind, names)
	return len(args) == 0 || s.change(changes[kind].add, args)
}

// leave ends subscriptions in the log, and waits until the messages before that place are queued: the
// leader's answer can be ahead of this node. It reports false if it has answered with an error.
func (s *subscriptions) leave(kind pubsub.TopicKind, names []string) bool {
	args := replicatedNames(kind, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.subscriber.Has(kind, name) }))
	if len(args) == 0 {
		return true
	}
	if !s.change(changes[kind].remove, args) {
		return false
	}
	select {
	case <-s.subscriber.Left():
		return true
	case <-time.After(s.catchUp):
	case <-s.handle.Life().Done():
	}
	s.out.Error(errUncertain)
	s.handle.HangUpMidInput()
	return false
}

// change hangs up if the cluster does not answer. Clients tend to
// overlook a subscriber's errors, but they subscribe again after a disconnect.
func (s *subscriptions) change(command string, names [][]byte) bool {
	rendered := s.pipeline.Ask(command, names...)
	if string(rendered) == "+OK\r\n" {
		return true
	}
	s.out.Raw(rendered)
	if s.pipeline.failure.active() {
		s.handle.HangUpMidInput()
	}
	return false
}

// holdForRound puts the round's replies ahead of the messages that it publishes to its own
// connection, as Redis does. A round that can block must let messages pass.
func (s *subscriptions) holdForRound(r *round) {
	if s.active() && !slices.ContainsFunc(r.slots, slot.blocking) {
		s.subscriber.Hold()
	}
}

// hold keeps messages back until the end of the connection's step, and puts those so far
// ahead of the next reply. Those that would split a transaction's reply wait.
func (s *subscriptions) hold() {
	if !s.active() {
		return
	}
	if s.subscriber.Hold(); !s.pipeline.committed {
		for _, message := range s.subscriber.TakeAll() {
			s.push(message.Render)
		}
	}
}

// release sends the replies that later messages must follow.
func (s *subscriptions) release() {
	subscriber := s.subscriber
	if !subscriber.Held() {
		return
	}
	if s.pipeline.send(); s.handle.Closing() {
		subscriber.RemoveAll()
	}
	if subscriber.Total() == 0 {
		subscriber.TakeAll()
		s.subscriber = nil
	}
	subscriber.Release(s.out.RESP3)
}
