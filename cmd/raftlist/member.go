package main

import (
	"context"
	"fmt"
	"time"

	"raftlist/cmd/internal/commandline"
	"raftlist/node/admin"
)

const (
	joinPollInterval     = 100 * time.Millisecond
	joinProgressInterval = 2 * time.Second
)

type memberCommand struct {
	List   memberListCommand   `cmd:"" default:"withargs" help:"List the members."`
	Add    memberAddCommand    `cmd:"" help:"Check a newly started node, and wait until it votes."`
	Remove memberRemoveCommand `cmd:"" help:"Remove a member for good, running or not."`
}

type memberListCommand struct {
	commandline.Cluster `embed:""`
	JSON                bool `name:"json" help:"Print JSON."`
}

func (c *memberListCommand) Run(ctx context.Context) error {
	status, err := fetchStatus(ctx, &c.Cluster)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(status.Members)
	}
	fmt.Print(memberTable(status.Members))
	return nil
}

type memberAddCommand struct {
	commandline.Cluster `embed:""`
	Member              string        `arg:"" help:"The new node's peer address."`
	Wait                time.Duration `default:"10m" help:"How long to wait for it to catch up (default: ${default})."`
}

func (c *memberAddCommand) Run(ctx context.Context) error {
	for began, shown := time.Now(), time.Now(); ; time.Sleep(joinPollInterval) {
		reply, err := askCluster(ctx, &c.Cluster, "MEMBER", "ADD", c.Member)
		switch {
		case err != nil:
			return err
		case reply.String() != admin.Joining:
			fmt.Printf("%s is a voting member.\n", printable(c.Member))
			return nil
		case time.Since(began) > c.Wait:
			return fmt.Errorf("%s does not vote after %v; it goes on trying, and its log says what it waits for", printable(c.Member), c.Wait)
		case time.Since(shown) > joinProgressInterval:
			shown = time.Now()
			c.showProgress(ctx)
		}
	}
}

func (c *memberAddCommand) showProgress(ctx context.Context) {
	status, _ := fetchStatus(ctx, &c.Cluster) // the next poll reports a failure
	if m, err := admin.FindMember(status.Members, c.Member); err == nil && m.Reachable {
		fmt.Printf("%s is catching up, %d entries behind.\n", printable(m.Name), m.Lag)
	} else {
		fmt.Printf("%s is not admitted yet; its log says what it waits for.\n", printable(c.Member))
	}
}

type memberRemoveCommand struct {
	commandline.Cluster `embed:""`
	Member              string `arg:"" help:"Its name, peer address or id."`
}

func (c *memberRemoveCommand) Run(ctx context.Context) error {
	if _, err := askCluster(ctx, &c.Cluster, "MEMBER", "REMOVE", c.Member); err != nil {
		return err
	}
	fmt.Printf("Removed %s. If it is running, it stops by itself. It can come back only with an empty data directory.\n", printable(c.Member))
	return nil
}
