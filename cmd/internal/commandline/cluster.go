package commandline

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"raftlist/cmd/internal/respclient"
)

const dialTimeout = 5 * time.Second

// Cluster is the flags of a subcommand that talks to a cluster. Embed it.
type Cluster struct {
	Addr         Address `placeholder:"HOST:PORT" default:"127.0.0.1:6379" help:"Client address of any node (default: ${default})."`
	PasswordFile string  `placeholder:"FILE" help:"File with the cluster's password; or put the password in RAFTLIST_PASSWORD."`
	TLS          bool    `name:"tls" help:"Connect with TLS."`
	TLSCA        string  `name:"tls-ca" placeholder:"FILE" help:"Certificates to trust instead of the system's, in PEM; implies --tls."`
}

// Dial returns a connection to --addr that has been let in. A deadline of ctx becomes the connection's deadline.
func (c *Cluster) Dial(ctx context.Context) (*respclient.Conn, error) {
	dialer, err := c.Dialer()
	if err != nil {
		return nil, err
	}
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := dialer.Dial(dialing, string(c.Addr))
	if err != nil {
		return nil, c.explain(err)
	}
	if _, err := conn.Do("PING"); err != nil {
		_ = conn.Close()
		return nil, c.explain(err)
	}
	deadline, _ := ctx.Deadline()
	return conn, conn.SetDeadline(deadline)
}

// Dialer returns the password and TLS settings, for reaching other nodes than --addr.
func (c *Cluster) Dialer() (dialer respclient.Dialer, err error) {
	if dialer.Password, err = Password(c.PasswordFile); err != nil || !c.usesTLS() {
		return dialer, err
	}
	dialer.TLS = &tls.Config{}
	if c.TLSCA == "" {
		return dialer, nil
	}
	certificates, err := os.ReadFile(c.TLSCA)
	if err != nil {
		return dialer, fmt.Errorf("cannot read --tls-ca: %w", err)
	}
	if dialer.TLS.RootCAs = x509.NewCertPool(); !dialer.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return dialer, fmt.Errorf("--tls-ca %s holds no certificate; give a PEM file, which has a BEGIN CERTIFICATE line", c.TLSCA)
	}
	return dialer, nil
}

func (c *Cluster) usesTLS() bool { return c.TLS || c.TLSCA != "" }

func (c *Cluster) explain(err error) error {
	var refusal respclient.ServerError
	errors.As(err, &refusal)
	said := func(prefix string) bool { return strings.HasPrefix(string(refusal), prefix) }
	fix := "check that a node runs there, or give another node's client address with --addr"
	switch {
	case said("NOAUTH"):
		return fmt.Errorf("%s needs a password: give --password-file, or set RAFTLIST_PASSWORD", c.Addr)
	case said("WRONGPASS"):
		return fmt.Errorf("%s refused the password: check --password-file or RAFTLIST_PASSWORD", c.Addr)
	case said("ERR AUTH"):
		return fmt.Errorf("%s has no password: leave out --password-file, and unset RAFTLIST_PASSWORD", c.Addr)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		fix = "give the certificate of its authority with --tls-ca"
	case errors.As(err, new(x509.HostnameError)):
		fix = "use a name from its certificate in --addr"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		fix = "check the node's certificate, --tls-ca and this machine's clock"
	case c.usesTLS() && (errors.As(err, new(tls.RecordHeaderError)) || errors.Is(err, context.DeadlineExceeded)):
		fix = "if the node does not use TLS, leave out --tls and --tls-ca; otherwise " + fix
	case !c.usesTLS() && (said("ERR this port needs TLS") || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		fix = "if the node uses TLS, add --tls or --tls-ca"
	}
	return fmt.Errorf("cannot use %s: %w; %s", c.Addr, err, fix)
}
