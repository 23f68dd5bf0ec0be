package chaos

import (
	"fmt"
	"strings"

	"raftlist/transport/pause"
)

const removedWords = "was removed from its cluster"

// removeAndReadd removes a member, dead or alive, and kills the leader while it comes back empty.
func removeAndReadd(choose choice, dead bool) func(*strike) error {
	return func(s *strike) error {
		victim := s.hit(choose(s))
		others := s.Except(victim)
		if dead {
			if err := s.kill(victim); err != nil {
				return err
			}
		}
		if err := s.remove(victim, others); err != nil {
			return err
		}
		if dead {
			if err := s.start(victim); err != nil {
				return err
			}
		}
		if err := s.awaitRefusal(victim, removedWords); err != nil {
			return err
		}
		s.saw("it was removed, stopped by itself and rejoined empty")
		s.linger()
		if err := s.startEmpty(victim); err != nil {
			return err
		}
		return s.bounceLeader()
	}
}

// growAndShrink goes to five nodes and back, and kills the leader during each half.
func growAndShrink(s *strike) error {
	regulars := s.Nodes
	s.hit(regulars)
	for range 2 {
		guest, err := s.Add()
		if err == nil {
			err = s.start(guest)
		}
		if err != nil {
			return err
		}
	}
	guests := s.Except(regulars...)
	if err := s.bounceLeader(); err != nil {
		return err
	}
	if err := s.settle(s.ctx); err != nil {
		return violation{err}
	}
	s.linger()
	for _, guest := range guests {
		if err := s.remove(guest, regulars); err != nil {
			return err
		}
		if err := s.awaitRefusal(guest, removedWords); err != nil {
			return err
		}
		s.Drop(guest)
		if err := s.bounceLeader(); err != nil {
			return err
		}
	}
	s.saw("five nodes voted; then %s were removed", strings.Join(names(guests), " and "))
	return nil
}

// bounceLeader kills and restarts the leader, at a random point of the change under way.
func (s *strike) bounceLeader() error {
	pause.For(s.ctx, between(s.random, 0, 2*shortestCalm))
	leader, err := s.WaitLeader(s.ctx)
	if err != nil {
		return violation{err}
	}
	if err := s.kill(leader); err != nil {
		return err
	}
	return s.start(leader)
}

// remove asks until it is done, as an operator would: during an election a removal may be refused or unconfirmed.
func (s *strike) remove(victim node, through []node) error {
	var last error
	err := poll(s.ctx, func() bool {
		unconfirmed := last != nil
		_, last = s.shuffled(through)[0].Do(s.ctx, "RAFTLIST", "MEMBER", "REMOVE", victim.PeerAdvertise)
		return last == nil || unconfirmed && strings.Contains(last.Error(), "no member has")
	})
	if err != nil {
		return violation{fmt.Errorf("%s could not be removed (%v): %w", victim.Name, last, err)}
	}
	return nil
}
