package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// selfSign writes a certificate for loopback and its key to one file, and returns a client's trust in it.
func selfSign(path string) (*tls.Config, error) {
	certificate, key, err := localcluster.SelfSign()
	if err != nil {
		return nil, err
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(certificate)
	return trust, os.WriteFile(path, append(certificate, key...), 0o600)
}

// startWithTLS starts a cluster and a durable Redis that speak TLS to clients.
func (s *servers) startWithTLS(ctx context.Context) (leader, redis route, err error) {
	if s.dir, err = os.MkdirTemp(s.dir, "tls"); err != nil {
		return leader, redis, err
	}
	file := filepath.Join(s.dir, "tls.pem")
	trust, signErr := selfSign(file)
	port, err := s.reservePort()
	if err := errors.Join(signErr, err); err != nil {
		return leader, redis, err
	}
	redis = route{name: redisRoute, addrs: []string{localcluster.Loopback(port)}, tls: trust}
	if _, err := s.startRedis(ctx, syncAlways, "--tls-port", strconv.Itoa(port),
		"--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no"); err != nil {
		return leader, redis, err
	}
	if s.cluster, err = localcluster.Start(localcluster.Config{Binary: s.binary, Dir: s.dir, Nodes: 3,
		Env: []string{"RAFTLIST_TLS_CERT=" + file, "RAFTLIST_TLS_KEY=" + file}}); err != nil {
		return leader, redis, err
	}
	s.cleanUps = append(s.cleanUps, s.cluster.Close)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	// The cluster's own probes do not speak TLS.
	err = poll(ctx, func() bool {
		for _, node := range s.cluster.Nodes {
			if info, _ := (respclient.Dialer{TLS: trust}).Info(ctx, node.Addr, "raft"); info["raft_state"] == "leader" && info["raft_voters"] == "3" {
				leader = route{name: "leader", addrs: []string{node.Addr}, tls: trust}
			}
		}
		return leader.addrs != nil
	})
	if err != nil {
		err = errors.Join(fmt.Errorf("no leader with TLS: %w", err), s.deaths())
	}
	return leader, redis, err
}
