package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/prometheus/procfs"

	"raftlist/cmd/internal/localcluster"
)

func processStat(process *localcluster.Process) (procfs.ProcStat, error) {
	proc, err := procfs.NewProc(process.Pid())
	if err != nil {
		return procfs.ProcStat{}, fmt.Errorf("memory and CPU are read from Linux's /proc: %w", err)
	}
	return proc.Stat()
}

func residentMB(process *localcluster.Process) (float64, error) {
	stat, err := processStat(process)
	return float64(stat.ResidentMemory()) / 1e6, err
}

// worstNode is the greatest of the nodes' figures.
func (s *servers) worstNode(figure func(*localcluster.Node) (float64, error)) (worst float64, err error) {
	for _, node := range s.cluster.Nodes {
		value, failure := figure(node)
		worst, err = max(worst, value), errors.Join(err, failure)
	}
	return worst, err
}

func nodeResidentMB(node *localcluster.Node) (float64, error) { return residentMB(node.Process()) }

// nodeDiskMB adds up the lengths of a running node's files.
func nodeDiskMB(node *localcluster.Node) (total float64, err error) {
	err = filepath.Walk(node.DataDir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += float64(info.Size()) / 1e6
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return total, err
}
