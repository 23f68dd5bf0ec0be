package chaos

import (
	"fmt"
	"strings"

	"raftlist/transport/pause"
)

const removedWords = "was removed from its cluster"

// removeAndReadd removes a member, dead or alive, and kills the leader while it comes back empty.
func removeAndReadd(choose choice, dead bool) func(*injection) error {
	return func(in *injection) error {
		victim := in.begin(choose(in))
		others := in.Except(victim)
		if dead {
			if err := in.kill(victim); err != nil {
				return err
			}
		}
		if err := in.remove(victim, others); err != nil {
			return err
		}
		if dead {
			if err := in.start(victim); err != nil {
				return err
			}
		}
		if err := in.awaitRefusal(victim, removedWords); err != nil {
			return err
		}
		in.noteEvidence("it was removed, stopped by itself and rejoined empty")
		in.waitOut()
		if err := in.startEmpty(victim); err != nil {
			return err
		}
		return in.restartLeader()
	}
}

// growAndShrink goes to five nodes and back, and kills the leader during each half.
func growAndShrink(in *injection) error {
	original := in.Nodes
	in.begin(original)
	for range 2 {
		extra, err := in.Add()
		if err == nil {
			err = in.start(extra)
		}
		if err != nil {
			return err
		}
	}
	added := in.Except(original...)
	if err := in.restartLeader(); err != nil {
		return err
	}
	if err := in.settle(in.ctx); err != nil {
		return violation{err}
	}
	in.waitOut()
	for _, extra := range added {
		if err := in.remove(extra, original); err != nil {
			return err
		}
		if err := in.awaitRefusal(extra, removedWords); err != nil {
			return err
		}
		in.Drop(extra)
		if err := in.restartLeader(); err != nil {
			return err
		}
	}
	in.noteEvidence("five nodes voted; then %s were removed", strings.Join(names(added), " and "))
	return nil
}

// restartLeader kills and restarts the leader, at a random point of the change under way.
func (in *injection) restartLeader() error {
	pause.For(in.ctx, between(in.random, 0, 2*shortestCalm))
	leader, err := in.WaitLeader(in.ctx)
	if err != nil {
		return violation{err}
	}
	if err := in.kill(leader); err != nil {
		return err
	}
	return in.start(leader)
}

// remove asks until it is done, as an operator would: during an election a removal may be refused or unconfirmed.
func (in *injection) remove(victim node, through []node) error {
	var last error
	err := poll(in.ctx, func() bool {
		unconfirmed := last != nil
		_, last = in.shuffled(through)[0].Do(in.ctx, "RAFTLIST", "MEMBER", "REMOVE", victim.PeerAdvertise)
		return last == nil || unconfirmed && strings.Contains(last.Error(), "no member has")
	})
	if err != nil {
		return violation{fmt.Errorf("%s could not be removed (%v): %w", victim.Name, last, err)}
	}
	return nil
}
