package localcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"raftlist/cmd/internal/respclient"
)

// terminateGrace is how long a node may take to end after SIGTERM.
const terminateGrace = 10 * time.Second

// Node is one member, through all the processes that run it in turn. Its
// methods are safe for concurrent use.
type Node struct {
	Name          string
	Addr          string // for clients
	ClusterAddr   string // for cluster-mode clients, at the next Start; empty for none
	Password      string // what its probes give
	HTTP          string
	PeerListen    string
	PeerAdvertise string
	Peers         []string // its --peers at the next Start
	Binary        string   // what it runs at the next Start
	DataDir       string
	LogPath       string

	cluster *Cluster
	mu      sync.Mutex
	process *Process
}

// Start runs the node on the data it has. It does not wait until it is ready.
func (n *Node) Start() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process != nil && n.process.Running() {
		return fmt.Errorf("%s is already running", n.Name)
	}
	config := n.cluster.config
	cmd := exec.Command(n.Binary, "serve",
		"--name="+n.Name, "--data="+n.DataDir, "--listen="+n.Addr, "--peer-listen="+n.PeerListen,
		"--peer-advertise="+n.PeerAdvertise, "--peers="+strings.Join(n.Peers, ","))
	settings := []string{"RAFTLIST_HTTP=" + n.HTTP}
	if n.ClusterAddr != "" {
		settings = append(settings, "RAFTLIST_CLUSTER_LISTEN="+n.ClusterAddr)
	}
	if config.Password != "" {
		settings = append(settings, "RAFTLIST_PASSWORD="+config.Password)
	}
	if config.Secret != "" {
		settings = append(settings, "RAFTLIST_SECRET="+config.Secret)
	}
	cmd.Env = slices.Concat(CleanEnv(), settings, config.Env)
	if config.Wrap != nil {
		config.Wrap(n, cmd)
	}
	process, err := StartProcess(cmd, n.LogPath)
	if err != nil {
		return fmt.Errorf("start %s: %w", n.Name, err)
	}
	n.process = process
	if config.OnExit != nil {
		go func() {
			<-process.Done()
			config.OnExit(Exit{Node: n, Process: process})
		}()
	}
	return nil
}

// CleanEnv is this process's environment without the RAFTLIST_ variables,
// which were meant for it and would set flags in its children.
func CleanEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "RAFTLIST_")
	})
}

// Process is the node's latest process, which may have ended.
func (n *Node) Process() *Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process
}

// Running reports whether the node has a process, frozen or not.
func (n *Node) Running() bool { return n.Process().Running() }

// Kill is kill -9. It returns once the process is gone.
func (n *Node) Kill() { n.Process().Kill() }

// Freeze stops the process, leaving its connections open and silent.
func (n *Node) Freeze() error { return n.Process().Freeze() }

// Thaw lets a frozen process continue.
func (n *Node) Thaw() error { return n.Process().Signal(syscall.SIGCONT) }

// Terminate sends SIGTERM and waits. It fails unless the node ends cleanly,
// and kills one that does not end at all.
func (n *Node) Terminate() error {
	process := n.Process()
	if err := process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	if err := n.Thaw(); err != nil {
		return err
	}
	defer time.AfterFunc(terminateGrace, process.Kill).Stop()
	if !process.Wait().Success() {
		return Exit{Node: n, Process: process}
	}
	return nil
}

// Restart kills the node if it is running, and starts it on the same data.
func (n *Node) Restart() error {
	n.Kill()
	return n.Start()
}

// Wipe kills the node and deletes its data. Start brings it back empty.
func (n *Node) Wipe() error {
	n.Kill()
	return os.RemoveAll(n.DataDir)
}

// Snapshots names the finished snapshots in the node's directory, and tells whether another is being written.
func (n *Node) Snapshots() (finished []string, writing bool) {
	folders, _ := os.ReadDir(filepath.Join(n.DataDir, "snapshots")) // A new or wiped node has no such folder.
	for _, folder := range folders {
		if strings.HasSuffix(folder.Name(), ".tmp") {
			writing = true
		} else {
			finished = append(finished, folder.Name())
		}
	}
	return finished, writing
}

// WaitReady waits until a write commits through this node. It fails at once
// if the process ends.
func (n *Node) WaitReady(ctx context.Context) error {
	if err := n.Process().waitServing(ctx, n.Addr, n.dialer()); err != nil {
		return fmt.Errorf("%s: %w", n.Name, err)
	}
	return nil
}

// Do runs one command on a connection of its own, with the node's password.
func (n *Node) Do(ctx context.Context, args ...string) (respclient.Reply, error) {
	return n.dialer().Once(ctx, n.Addr, args...)
}

func (n *Node) dialer() respclient.Dialer { return respclient.Dialer{Password: n.Password} }

// Exit is the end of one of a node's processes.
type Exit struct {
	Node    *Node
	Process *Process
}

func (e Exit) Error() string {
	return fmt.Sprintf("%s (pid %d) %s", e.Node.Name, e.Process.Pid(), e.Process.ending())
}
