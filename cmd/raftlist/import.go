package main

import (
	"cmp"
	"context"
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
	From                string `placeholder:"URL" required:"" help:"The Redis to copy: HOST:PORT, or redis://[USER@]HOST[:PORT][/DB], or rediss:// for TLS."`
	FromPasswordFile    string `placeholder:"FILE" help:"File with Redis's password; or put the password in RAFTLIST_FROM_PASSWORD."`
	FromTLSCA           string `name:"from-tls-ca" placeholder:"FILE" help:"Certificates to trust for rediss:// instead of the system's, in PEM."`
	Replace             bool   `env:"-" help:"Overwrite keys that the cluster already has, instead of skipping them."`
	commandline.Cluster `embed:""`
}

func (c *importCommand) Validate() error {
	source, err := importer.ParseSource(c.From)
	if err == nil && source.TLS == nil && c.FromTLSCA != "" {
		return fmt.Errorf("--from-tls-ca needs TLS: write --from as rediss://%s", source.Address)
	}
	return err
}

func (c *importCommand) source() (importer.Source, error) {
	source, err := importer.ParseSource(c.From)
	if err != nil {
		return source, err
	}
	password, err := c.password()
	if source.Password = cmp.Or(password, source.Password); err != nil || c.FromTLSCA == "" {
		return source, err
	}
	certificates, err := os.ReadFile(c.FromTLSCA)
	if err != nil {
		return source, fmt.Errorf("cannot read --from-tls-ca: %w", err)
	}
	if source.TLS.RootCAs = x509.NewCertPool(); !source.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return source, fmt.Errorf("--from-tls-ca %s holds no certificate; give a PEM file", c.FromTLSCA)
	}
	return source, nil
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
	job := importer.Job{Database: source.Database, Replace: c.Replace, Progress: func(position string) { meter.Step(position) }}
	if job.Source, err = source.Dial(ctx); err != nil {
		return err
	}
	defer func() { _ = job.Source.Close() }()
	if job.Target, err = c.Dial(ctx); err != nil {
		return err
	}
	defer func() { _ = job.Target.Close() }()
	report, err := job.Run(ctx)
	fmt.Print(report)
	switch {
	case err != nil:
		return fmt.Errorf("the import stopped: %w; no key is half copied, and running it again adds the rest", cmp.Or(context.Cause(ctx), err))
	case report.Failed > 0:
		return fmt.Errorf("%d of the keys could not be copied; the reasons are above", report.Failed)
	}
	return nil
}
