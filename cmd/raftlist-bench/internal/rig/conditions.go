package rig

import (
	"errors"
	"os/exec"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
)

// Distant gives the address at which a server's peers are to reach it under the conditions.
func (s *Servers) Distant(addr string) (string, error) {
	if s.Conditions.Distance == 0 {
		return addr, nil
	}
	relay, err := faults.NewRelay(addr, s.Conditions.Distance)
	if err != nil {
		return "", err
	}
	s.cleanUps = append(s.cleanUps, relay.Close)
	return relay.Addr(), nil
}

// slowDisk gives what puts a command under the conditions. Its programs must be ended by later clean-ups.
func (s *Servers) slowDisk() (wrap func(*exec.Cmd), err error) {
	if s.Conditions.SlowSync == 0 {
		return func(*exec.Cmd) {}, nil
	}
	slow, err := faults.NewSlowSync(s.Conditions.SlowSync)
	if err != nil {
		return nil, err
	}
	s.cleanUps = append(s.cleanUps, slow.Close)
	return slow.Wrap, nil
}

// StartProgram runs a program under the conditions until Close.
func (s *Servers) StartProgram(cmd *exec.Cmd, logPath string) (*localcluster.Process, error) {
	slow, err := s.slowDisk()
	if err := errors.Join(cmd.Err, err); err != nil {
		return nil, err
	}
	slow(cmd)
	process, err := localcluster.StartProcess(cmd, logPath)
	if err == nil {
		s.cleanUps = append(s.cleanUps, process.Kill)
	}
	return process, err
}
