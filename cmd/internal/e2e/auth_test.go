package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/localcluster"
)

// issueCertificate writes a new self-signed certificate for 127.0.0.1, and its key.
func issueCertificate(t *testing.T, certFile, keyFile string) {
	certificate, key, err := localcluster.SelfSign()
	must(t, err)
	must(t, os.WriteFile(certFile, certificate, 0o600))
	must(t, os.WriteFile(keyFile, key, 0o600))
}

func TestAuthAndTLSLetOnlyTheRightClientIn(t *testing.T) {
	t.Parallel()
	dir, port := t.TempDir(), freePorts(t, 1)
	cert, key, password, wrong := filepath.Join(dir, "cert"), filepath.Join(dir, "key"), filepath.Join(dir, "password"), filepath.Join(dir, "wrong")
	issueCertificate(t, cert, key)
	must(t, os.WriteFile(password, []byte("open sesame\r\n"), 0o600))
	must(t, os.WriteFile(wrong, []byte("shut sesame"), 0o600))
	server := start(t, serveOn(t, port, "--http=off", "--password-file", password, "--tls-cert", cert, "--tls-key", key))
	push := func(flags commandline.Cluster) error {
		flags.Addr = commandline.Address(localcluster.Loopback(port))
		conn, err := flags.Dial(patient(t))
		if err == nil {
			defer func() { _ = conn.Close() }()
			_, err = conn.Do("RPUSH", "k", "a")
		}
		return err
	}
	right := commandline.Cluster{PasswordFile: password, TLSCA: cert}
	eventually(t, func() error { return push(right) })
	for fix, flags := range map[string]commandline.Cluster{
		"needs a password":     {TLSCA: cert},
		"refused the password": {PasswordFile: wrong, TLSCA: cert},
		"add --tls":            {PasswordFile: password},
		"with --tls-ca":        {PasswordFile: password, TLS: true},
	} {
		if err := push(flags); err == nil || !strings.Contains(err.Error(), fix) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, fix)
		}
	}
	// From here on the client trusts only the renewed certificate.
	issueCertificate(t, cert, key)
	eventually(t, func() error { return push(right) })
	if strings.Contains(server.Output(), "sesame") {
		t.Error("the log shows a password")
	}
}

func TestAuthIsRequiredBeyondLoopback(t *testing.T) {
	t.Parallel()
	const password, secret = "RAFTLIST_PASSWORD=sesame", "RAFTLIST_SECRET=0123456789abcdef"
	port := freePorts(t, 1)
	for _, c := range []struct {
		flag string
		env  []string
		want string
	}{
		{"--listen=0.0.0.0:0", nil, "RAFTLIST_PASSWORD) and a secret"},
		{"--peer-listen=[::]:0", []string{password}, "so set a secret"},
		{"--http=:0", []string{secret}, "so set a password"},
		{"--advertise=0.0.0.0:6379", nil, "give --advertise"},
		{"--cluster-listen=0.0.0.0:0", nil, "--cluster-listen 0.0.0.0:0 is open to other machines"},
		{"--peer-listen=:0", []string{password, secret}, "give --peer-advertise"},
	} {
		cmd := serveOn(t, port, "--http=off", c.flag)
		cmd.Env = append(cmd.Env, c.env...)
		start(t, cmd).expectExit(1, c.want)
	}
}
