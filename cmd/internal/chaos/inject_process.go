package chaos

import (
	"fmt"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

func kill(choose choice) func(*injection) error {
	return func(in *injection) error {
		in.beginDisabling(choose(in))
		if err := in.kill(in.victims...); err != nil {
			return err
		}
		in.noteEvidence("killed with SIGKILL")
		in.waitOut()
		return in.start(in.victims...)
	}
}

func freeze(choose choice) func(*injection) error {
	return func(in *injection) error {
		victim := in.beginDisabling(choose(in))
		if err := victim.Freeze(); err != nil {
			return err
		}
		in.waitOutUnanswered(victim)
		return victim.Thaw()
	}
}

func rollingRestart(in *injection) error {
	in.begin(everyNode(in))
	for _, n := range in.shuffled(in.Nodes) {
		if err := in.terminate(n); err != nil {
			return err
		}
		pause.For(in.ctx, in.hold/clusterSize)
		if err := in.start(n); err != nil {
			return err
		}
		if err := in.settle(in.ctx); err != nil {
			return violation{err}
		}
	}
	in.noteEvidence("each node exited with status 0")
	return nil
}

// stepClocks steps every clock, so that the leader's is wrong whoever leads.
func stepClocks(in *injection) error {
	in.begin(everyNode(in))
	for _, n := range in.Nodes {
		offset := between(in.random, time.Minute, 24*time.Hour) * time.Duration(1-2*in.random.IntN(2))
		if err := in.SetClock(n, offset); err != nil {
			return err
		}
	}
	if reply, err := respclient.Once(in.ctx, in.leader.Addr, "TIME"); err == nil && len(reply.Items) == 2 {
		var seconds int64
		_, err := fmt.Sscan(reply.Items[0].String(), &seconds)
		if off := time.Until(time.Unix(seconds, 0)); err == nil && off.Abs() > time.Minute/2 {
			in.noteEvidence("TIME was off by %s", prose.Duration(off.Abs()))
		}
	}
	in.waitOut()
	for _, n := range in.Nodes {
		if err := in.SetClock(n, 0); err != nil {
			return err
		}
	}
	return nil
}
