//go:build external && linux

package deploytest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"raftlist/cmd/internal/localcluster"
)

// authorityFile is on every host, for the commands that an operator runs there.
const authorityFile = "/ca.crt"

// host runs a node much as a container does: in a network namespace, as another
// user, and in a root folder with only the binary, /etc/hosts, secrets and a volume.
type host struct {
	settings
	t                   *testing.T
	network             *network
	namespace, ip, root string
	name, clientPort    string // as advertised to clients
	password            string
	authority           *x509.CertPool
	client              *redis.Client
	process             *localcluster.Process
}

func newHosts(t *testing.T, nodes []settings) []*host {
	network := newNetwork(t)
	var hosts []*host
	var names []string
	hostsFile := "127.0.0.1 localhost\n"
	for _, s := range nodes {
		h := &host{settings: s, t: t, network: network, root: filepath.Join(t.TempDir(), "root"), authority: x509.NewCertPool()}
		h.namespace, h.ip = network.addHost(t)
		h.name, h.clientPort, _ = strings.Cut(s.env["RAFTLIST_ADVERTISE"], ":")
		peerName, _, _ := strings.Cut(s.env["RAFTLIST_PEER_ADVERTISE"], ":")
		hostsFile += fmt.Sprintln(h.ip, h.name, peerName)
		hosts, names = append(hosts, h), append(names, h.name)
	}
	secrets := makeSecrets(t, names...)
	for _, h := range hosts {
		write(t, h.path("/etc/hosts"), hostsFile, 0o644)
		write(t, h.path(h.program), read(t, binary), 0o755)
		for path, file := range h.secrets {
			write(t, h.path(path), read(t, filepath.Join(secrets, file)), 0o644)
		}
		must(t, os.MkdirAll(h.path(h.volume), 0o755))
		run(t, "chown", h.user, h.path(h.volume))
		h.password = strings.TrimSpace(read(t, filepath.Join(secrets, "password")))
		write(t, h.path(authorityFile), read(t, filepath.Join(secrets, "ca.crt")), 0o644)
		h.authority.AppendCertsFromPEM([]byte(read(t, h.path(authorityFile))))
	}
	return hosts
}

// path is where a file of the host lies outside it.
func (h *host) path(inside string) string { return filepath.Join(h.root, inside) }

func (h *host) dataDir() string { return h.path(h.env["RAFTLIST_DATA"]) }

// command runs raftlist on the host, with some variables changed.
func (h *host) command(changed map[string]string, args ...string) *exec.Cmd {
	return h.beside(changed, append([]string{"chroot", "--userspec=" + h.user, h.root, h.program}, args...)...)
}

// beside runs a program of this machine with the host's network and variables.
func (h *host) beside(changed map[string]string, command ...string) *exec.Cmd {
	cmd := inNamespace(h.namespace, command...)
	env := maps.Clone(h.env)
	maps.Copy(env, changed)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (h *host) raftlist(args ...string) string {
	h.t.Helper()
	output, err := attempt(h.command(nil, args...))
	must(h.t, err)
	return output
}

func (h *host) start(changed map[string]string) {
	h.process = start(h.t, h.command(changed, h.args...))
	h.client = h.connect(h.password, h.dialTLS)
}

func (h *host) stop() {
	h.t.Helper()
	must(h.t, h.process.Signal(syscall.SIGTERM))
	if state := h.process.Wait(); !state.Success() {
		h.t.Fatalf("%s stopped with %s", h.name, state)
	}
}

func (h *host) wipe() {
	h.process.Kill()
	must(h.t, os.RemoveAll(h.dataDir()))
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (h *host) dialPlain(ctx context.Context, _, address string) (net.Conn, error) {
	return h.network.dial(ctx, address)
}

func (h *host) dialTLS(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := h.network.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return tls.Client(conn, &tls.Config{RootCAs: h.authority, ServerName: h.name}), nil
}

// connect makes a client that never sends a command twice.
func (h *host) connect(password string, dial dialer) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: net.JoinHostPort(h.ip, h.clientPort), Password: password, Dialer: dial,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: patience})
	h.t.Cleanup(func() { _ = client.Close() })
	return client
}

func (h *host) get(p probe) error {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DialContext: h.dialPlain, DialTLSContext: h.dialTLS, DisableKeepAlives: true}}
	response, err := client.Get(p.scheme + "://" + net.JoinHostPort(h.ip, p.port) + p.path)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", p.path, response.Status, body)
	}
	return err
}

func (h *host) awaitHealth(healthy bool) {
	h.t.Helper()
	for _, check := range h.healthChecks {
		eventually(h.t, "a health check of "+h.name, func() error {
			_, err := attempt(h.beside(nil, check...))
			switch {
			case healthy:
				return err
			case err == nil:
				return fmt.Errorf("%q passes", check)
			}
			return nil
		})
	}
}

func (h *host) awaitReady() {
	h.t.Helper()
	_, port, _ := strings.Cut(h.env["RAFTLIST_HTTP"], ":")
	eventually(h.t, h.name+" to be ready", func() error {
		if !h.process.Running() {
			h.t.Fatalf("%s has ended: %s", h.name, h.process.LastLine())
		}
		return h.get(probe{"https", port, "/readyz"})
	})
}

func (h *host) raftInfo(field string) string {
	return h.client.InfoMap(h.t.Context(), "raft").Item("Raft", field)
}

func startAll(hosts []*host) {
	for _, h := range hosts {
		h.start(nil)
	}
	for _, h := range hosts {
		h.awaitReady()
	}
}

func leaderOf(t *testing.T, hosts []*host) (leader *host) {
	t.Helper()
	eventually(t, "a leader of all hosts", func() error {
		for _, leader = range hosts {
			if leader.raftInfo("raft_state") == "leader" && leader.raftInfo("raft_voters") == fmt.Sprint(len(hosts)) {
				return nil
			}
		}
		return fmt.Errorf("none leads %d voters", len(hosts))
	})
	return leader
}
