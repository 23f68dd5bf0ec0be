package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"raftlist/cmd/internal/localcluster"
)

const (
	devPollInterval = 200 * time.Millisecond
	devHelp         = `Type "kill 2" or "kill leader" to kill -9 a node, Enter to bring dead nodes back,
"start 2" to bring back one, "status" for the table, "quit" or Ctrl-C to stop.`
)

// devConsole tells the user what happens to the cluster and carries out what they type.
type devConsole struct {
	cluster *localcluster.Cluster
	leader  *localcluster.Node // the last one announced
}

func (c *devConsole) greet(ctx context.Context, port int, dir string, temporary bool, noClusterPorts error) {
	fmt.Printf("raftlist dev (pid %d) is ready.\n\n", os.Getpid())
	c.printStatus(ctx)
	if temporary {
		dir += " (removed at exit)"
	}
	clusterMode := fmt.Sprintf("redis-cli -c -p %d CLUSTER NODES", port+localcluster.ClusterPortOffset)
	if noClusterPorts != nil {
		clusterMode = fmt.Sprintf("off (%v); free that port, or choose another --port", noClusterPorts)
	}
	fmt.Printf("\nData and logs: %s\nTry any node:  redis-cli -p %d RPUSH jobs hello\nCluster mode:  %s\n\n%s\n", dir, port, clusterMode, devHelp)
}

func (c *devConsole) run(ctx context.Context, exits <-chan localcluster.Exit, lines <-chan string) {
	poll := time.NewTicker(devPollInterval)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case exit := <-exits:
			c.announceExit(exit)
		case <-poll.C:
			c.announceLeader(ctx)
		case line := <-lines:
			if quit := c.obey(ctx, line); quit {
				return
			}
		}
	}
}

func (c *devConsole) announceLeader(ctx context.Context) {
	// A leader that has lost its majority takes a moment to notice.
	if leader := c.cluster.Leader(ctx); leader != nil && leader != c.leader && c.majorityUp() {
		c.leader = leader
		fmt.Printf("%s is now the leader.\n", leader.Name)
	}
}

func (c *devConsole) majorityUp() bool { return 2*len(c.dead()) < len(c.cluster.Nodes) }

func (c *devConsole) announceExit(exit localcluster.Exit) {
	fmt.Printf("%v. Press Enter to bring it back.\n", exit)
	majorityUp := c.majorityUp()
	if total := len(c.cluster.Nodes); !majorityUp {
		fmt.Printf("%d of %d nodes are up; commands need %d.\n", total-len(c.dead()), total, total/2+1)
	}
	if !majorityUp || exit.Node == c.leader {
		c.leader = nil // the next one is news even if it is the same node
	}
}

func (c *devConsole) obey(ctx context.Context, line string) (quit bool) {
	verb, name, _ := strings.Cut(strings.Join(strings.Fields(strings.ToLower(line)), " "), " ")
	switch {
	case verb == "quit" || verb == "exit":
		return true
	case verb == "status":
		c.printStatus(ctx)
	case verb == "kill":
		if node := c.find(ctx, name); node != nil {
			c.kill(node)
		}
	case verb == "start" && name != "":
		if node := c.find(ctx, name); node != nil {
			c.start(node)
		}
	case verb == "" || verb == "start":
		dead := c.dead()
		if len(dead) == 0 {
			fmt.Println("Every node is running.")
		}
		for _, node := range dead {
			c.start(node)
		}
	default:
		fmt.Println(devHelp + "\nRedis commands go to redis-cli, in another terminal.")
	}
	return false
}

// find returns the node that the user means, or tells them why there is none.
func (c *devConsole) find(ctx context.Context, name string) *localcluster.Node {
	if name == "leader" {
		leader := c.cluster.Leader(ctx)
		if leader == nil {
			fmt.Println("There is no leader just now.")
		}
		return leader
	}
	for _, node := range c.cluster.Nodes {
		if node.Name == name || node.Name == "node"+name {
			return node
		}
	}
	fmt.Printf("No node is called %q; give a number from 1 to %d, or \"leader\".\n", name, len(c.cluster.Nodes))
	return nil
}

func (c *devConsole) kill(node *localcluster.Node) {
	if !node.Running() {
		fmt.Printf("%s is already down.\n", node.Name)
	}
	node.Kill()
}

func (c *devConsole) start(node *localcluster.Node) {
	if err := node.Start(); err != nil {
		fmt.Printf("%v.\n", err)
		return
	}
	fmt.Printf("%s started again on %s (pid %d).\n", node.Name, node.Addr, node.Process().Pid())
}

func (c *devConsole) dead() []*localcluster.Node {
	var dead []*localcluster.Node
	for _, node := range c.cluster.Nodes {
		if !node.Running() {
			dead = append(dead, node)
		}
	}
	return dead
}

func (c *devConsole) printStatus(ctx context.Context) {
	for i, status := range c.cluster.Statuses(ctx) {
		node := c.cluster.Nodes[i]
		state := "down"
		if node.Running() {
			state = fmt.Sprintf("%-9s  pid %-7d  http://%s/", cmp.Or(status.State, "no answer"), node.Process().Pid(), node.HTTP)
		}
		if status.State == "leader" && c.leader == nil {
			c.leader = node
		}
		fmt.Printf("  %s  %s  %s\n", node.Name, node.Addr, state)
	}
}

// typedLines delivers the lines of input. At its end the channel only falls
// silent, so that dev keeps running without a terminal.
func typedLines(input io.Reader) <-chan string {
	// A background job that reads its terminal is stopped. With the signal
	// ignored the read fails with EIO instead, until the job is in the foreground.
	signal.Ignore(syscall.SIGTTIN)
	lines := make(chan string)
	go func() {
		for {
			scanner := bufio.NewScanner(input)
			for scanner.Scan() {
				lines <- scanner.Text()
			}
			if !errors.Is(scanner.Err(), syscall.EIO) {
				return
			}
			time.Sleep(devPollInterval)
		}
	}()
	return lines
}
