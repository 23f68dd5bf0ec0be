package rig

import (
	"errors"
	"fmt"
	"os"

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

// ResidentMB is a process's resident memory now.
func ResidentMB(process *localcluster.Process) (float64, error) {
	stat, err := processStat(process)
	return float64(stat.ResidentMemory()) / 1e6, err
}

// WorstNode is the greatest of the nodes' figures.
func (s *Servers) WorstNode(figure func(*localcluster.Node) (float64, error)) (worst float64, err error) {
	for _, node := range s.Cluster.Nodes {
		value, failure := figure(node)
		worst, err = max(worst, value), errors.Join(err, failure)
	}
	return worst, err
}

// NodeResidentMB is ResidentMB for WorstNode.
func NodeResidentMB(node *localcluster.Node) (float64, error) { return ResidentMB(node.Process()) }

// Usage is what a process has used since it started.
type Usage struct {
	CPUSeconds              float64
	ReadBytes, WrittenBytes float64 // from and to storage
	PeakResidentBytes       float64 // since ResetPeak
}

// UsageOf reads Linux's /proc.
func UsageOf(process *localcluster.Process) (Usage, error) {
	stat, err := processStat(process)
	if err != nil {
		return Usage{}, err
	}
	proc, err := procfs.NewProc(process.Pid())
	if err != nil {
		return Usage{}, err
	}
	storage, storageErr := proc.IO()
	status, err := proc.NewStatus()
	return Usage{stat.CPUTime(), float64(storage.ReadBytes), float64(storage.WriteBytes), float64(status.VmHWM)}, errors.Join(storageErr, err)
}

// ResetPeak has the kernel look anew for the peak of a process's resident memory, which samples could miss.
func ResetPeak(process *localcluster.Process) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", process.Pid()), []byte("5"), 0)
}

// MostUsed runs step, and returns the most that any of the processes used of each resource meanwhile, but for memory.
func MostUsed(processes []*localcluster.Process, step func() error) (most Usage, err error) {
	before := make([]Usage, len(processes))
	for i, process := range processes {
		if before[i], err = UsageOf(process); err != nil {
			return most, err
		}
	}
	if err := step(); err != nil {
		return most, err
	}
	for i, process := range processes {
		after, err := UsageOf(process)
		if err != nil {
			return most, err
		}
		most.CPUSeconds = max(most.CPUSeconds, after.CPUSeconds-before[i].CPUSeconds)
		most.ReadBytes = max(most.ReadBytes, after.ReadBytes-before[i].ReadBytes)
		most.WrittenBytes = max(most.WrittenBytes, after.WrittenBytes-before[i].WrittenBytes)
	}
	return most, nil
}

// Processes are those that run the nodes now.
func (s *Servers) Processes() []*localcluster.Process {
	var processes []*localcluster.Process
	for _, node := range s.Cluster.Nodes {
		processes = append(processes, node.Process())
	}
	return processes
}
