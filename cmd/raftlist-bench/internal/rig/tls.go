package rig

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

// StartWithTLS starts a cluster and a durable Redis that speak TLS to clients.
func (s *Servers) StartWithTLS(ctx context.Context) (leader, redis Route, err error) {
	if s.Dir, err = os.MkdirTemp(s.Dir, "tls"); err != nil {
		return leader, redis, err
	}
	file := filepath.Join(s.Dir, "tls.pem")
	trust, signErr := selfSign(file)
	port, err := s.ReservePort()
	if err := errors.Join(signErr, err); err != nil {
		return leader, redis, err
	}
	redis = Route{Name: RedisRoute, Addrs: []string{localcluster.Loopback(port)}, TLS: trust}
	if _, err := s.StartRedis(ctx, SyncAlways, "--tls-port", strconv.Itoa(port),
		"--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no"); err != nil {
		return leader, redis, err
	}
	if s.Cluster, err = localcluster.Start(localcluster.Config{Binary: s.Binary, Dir: s.Dir, Nodes: 3,
		Env: []string{"RAFTLIST_TLS_CERT=" + file, "RAFTLIST_TLS_KEY=" + file}}); err != nil {
		return leader, redis, err
	}
	s.cleanUps = append(s.cleanUps, s.Cluster.Close)
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	// The cluster's own probes do not speak TLS.
	err = Poll(ctx, func() bool {
		for _, node := range s.Cluster.Nodes {
			if info, _ := (respclient.Dialer{TLS: trust}).Info(ctx, node.Addr, "raft"); info["raft_state"] == "leader" && info["raft_voters"] == "3" {
				leader = Route{Name: "leader", Addrs: []string{node.Addr}, TLS: trust}
			}
		}
		return leader.Addrs != nil
	})
	if err != nil {
		err = errors.Join(fmt.Errorf("no leader with TLS: %w", err), s.Deaths())
	}
	return leader, redis, err
}
