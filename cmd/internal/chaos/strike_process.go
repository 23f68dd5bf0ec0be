package chaos

import (
	"fmt"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

func kill(choose choice) func(*strike) error {
	return func(s *strike) error {
		s.seize(choose(s))
		if err := s.kill(s.victims...); err != nil {
			return err
		}
		s.saw("died of SIGKILL")
		s.linger()
		return s.start(s.victims...)
	}
}

func freeze(choose choice) func(*strike) error {
	return func(s *strike) error {
		victim := s.seize(choose(s))
		if err := victim.Freeze(); err != nil {
			return err
		}
		s.lingerUnanswered(victim)
		return victim.Thaw()
	}
}

func rollingRestart(s *strike) error {
	s.hit(everyNode(s))
	for _, n := range s.shuffled(s.Nodes) {
		if err := s.terminate(n); err != nil {
			return err
		}
		pause.For(s.ctx, s.hold/clusterSize)
		if err := s.start(n); err != nil {
			return err
		}
		if err := s.settle(s.ctx); err != nil {
			return violation{err}
		}
	}
	s.saw("each node exited with status 0")
	return nil
}

// stepClocks steps every clock, so that the leader's is wrong whoever leads.
func stepClocks(s *strike) error {
	s.hit(everyNode(s))
	for _, n := range s.Nodes {
		offset := between(s.random, time.Minute, 24*time.Hour) * time.Duration(1-2*s.random.IntN(2))
		if err := s.SetClock(n, offset); err != nil {
			return err
		}
	}
	if reply, err := respclient.Once(s.ctx, s.leader.Addr, "TIME"); err == nil && len(reply.Items) == 2 {
		var seconds int64
		_, err := fmt.Sscan(reply.Items[0].String(), &seconds)
		if off := time.Until(time.Unix(seconds, 0)); err == nil && off.Abs() > time.Minute/2 {
			s.saw("TIME was off by %v", off.Round(time.Second))
		}
	}
	s.linger()
	for _, n := range s.Nodes {
		if err := s.SetClock(n, 0); err != nil {
			return err
		}
	}
	return nil
}
