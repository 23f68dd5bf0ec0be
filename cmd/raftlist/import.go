package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/importer"
	"raftlist/cmd/internal/progress"
)

type importCommand struct {
	From                string         `placeholder:"URL" required:"" help:"The Redis to copy: HOST:PORT, or redis://[USER@]HOST[:PORT][/DB], or rediss:// for TLS."`
	FromPasswordFile    string         `placeholder:"FILE" help:"File with Redis's password; or put the password in RAFTLIST_FROM_PASSWORD."`
	FromTLSCA           string         `name:"from-tls-ca" placeholder:"FILE" help:"Certificates to trust for rediss:// instead of the system's, in PEM."`
	FromTLSCert         string         `name:"from-tls-cert" placeholder:"FILE" help:"Client certificate to show Redis, in PEM."`
	FromTLSKey          string         `name:"from-tls-key" placeholder:"FILE" help:"Its key, in PEM, unless that is in the same file."`
	Replace             bool           `env:"-" help:"Overwrite keys that the cluster already has."`
	Allow               []importer.Gap `env:"-" placeholder:"GAP" help:"Accept an incomplete copy: existing, field-expiries, functions, one-shard, other-databases, other-types, oversized, stale-replica, writes."`
	commandline.Cluster `embed:""`
}

func (c *importCommand) Validate() error {
	source, err := importer.ParseSource(c.From)
	switch {
	case err != nil:
		return err
	case c.FromTLSKey != "" && c.FromTLSCert == "":
		return errors.New("--from-tls-key needs --from-tls-cert")
	case source.TLS == nil && c.FromTLSCA+c.FromTLSCert != "":
		return fmt.Errorf("--from-tls-ca and --from-tls-cert need TLS: write --from as rediss://%s", source.Address)
	}
	return nil
}

func (c *importCommand) source() (importer.Source, error) {
	source, err := importer.ParseSource(c.From)
	if err != nil {
		return source, err
	}
	password, err := c.password()
	if source.Password = cmp.Or(password, source.Password); err != nil {
		return source, err
	}
	return source, c.loadCertificates(source.TLS)
}

func (c *importCommand) loadCertificates(config *tls.Config) error {
	if c.FromTLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.FromTLSCert, cmp.Or(c.FromTLSKey, c.FromTLSCert))
		if err != nil {
			return fmt.Errorf("%w; give --from-tls-cert a PEM certificate and --from-tls-key its unencrypted PEM key", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if c.FromTLSCA == "" {
		return nil
	}
	certificates, err := os.ReadFile(c.FromTLSCA)
	if err != nil {
		return fmt.Errorf("cannot read --from-tls-ca: %w", err)
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("--from-tls-ca %s holds no certificate; give a PEM file", c.FromTLSCA)
	}
	return nil
}

func (c *importCommand) password() (string, error) {
	if c.FromPasswordFile == "" {
		return strings.TrimSpace(os.Getenv("RAFTLIST_FROM_PASSWORD")), nil
	}
	password, err := commandline.Password(c.FromPasswordFile)
	if err != nil {
		return "", errors.New(strings.NewReplacer("--password-file", "--from-password-file", "RAFTLIST_PASSWORD", "RAFTLIST_FROM_PASSWORD").Replace(err.Error()))
	}
	return password, nil
}

func (c *importCommand) Run(ctx context.Context) error {
	source, err := c.source()
	if err != nil {
		return err
	}
	meter := progress.Start(ctx, os.Stderr)
	defer meter.Stop()
	job := importer.Job{Database: source.Database, Replace: c.Replace, Allowed: c.Allow, Progress: func(position string) { meter.Step(position) }}
	if job.Source, err = source.Dial(ctx); err != nil {
		return err
	}
	defer func() { _ = job.Source.Close() }()
	if job.Target, err = c.Dial(ctx); err != nil {
		return err
	}
	defer func() { _ = job.Target.Close() }()
	report, err := job.Run(ctx)
	if report == nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	fmt.Print(report)
	switch {
	case err != nil:
		return fmt.Errorf("the import stopped: %w", err)
	case report.Failed > 0:
		return fmt.Errorf("%d of the keys could not be copied; the reasons are above", report.Failed)
	}
	return nil
}
