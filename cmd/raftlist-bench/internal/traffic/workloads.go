package traffic

import (
	"context"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Workload is one table of the output.
type Workload struct {
	Name    string
	Summary string
	Method  method
}

// OnRedis is the method for the row of Redis, which has no leases.
func (w Workload) OnRedis() method {
	if t, ok := w.Method.(Throughput); ok && t.usesLeases() {
		return MovedJob()
	}
	return w.Method
}

// Method is a way of measuring.
type method interface {
	Routes(nodes []rig.Endpoint) []rig.Route
	Measure(ctx context.Context, route rig.Route, load Load) (Sample, error)
}

// Placeholders in a step's command.
const (
	sharedList = "<list>"
	ownList    = "<own list>"
	element    = "<element>"
	receipt    = "<receipt>" // from the reply at the same place in the pipeline before
)

func workloads() []Workload {
	return []Workload{
		{"push", "RPUSH to one list", Push()},
		{"pop", "LPOP from one list", Throughput{growth: -1, steps: []step{
			{[]string{"LPOP", sharedList}, IsElement},
		}}},
		{"job", "RPUSH, LMOVE to the client's own list, LREM; three round trips make one job", MovedJob()},
		{"lease-job", "RPUSH, Q.TAKE, Q.ACK; three round trips make one job; Redis, which has no leases, runs job", LeasedJob()},
		{"stream-job", "XADD, XREADGROUP, XACK; three round trips make one job", streamJob()},
		{"llen", "LLEN of one list", ListLength()},
		{"wake", "from sending RPUSH to the reply of a blocked BLPOP, one at a time (producer > consumer)", WakeUp{}},
	}
}

func Push() Throughput {
	return Throughput{growth: 1, steps: []step{{[]string{"RPUSH", sharedList, element}, IsPositive}}}
}

func ListLength() Throughput {
	return Throughput{minLength: 1, steps: []step{{[]string{"LLEN", sharedList}, isOne}}}
}

func MovedJob() Throughput {
	return Throughput{steps: append(Push().steps,
		step{[]string{"LMOVE", sharedList, ownList, "LEFT", "RIGHT"}, IsElement},
		step{[]string{"LREM", ownList, "1", element}, isOne},
	)}
}

func LeasedJob() Throughput {
	return Throughput{steps: append(Push().steps,
		step{[]string{"Q.TAKE", "1", sharedList}, isLease},
		step{[]string{"Q.ACK", sharedList, receipt}, isOne},
	)}
}

// isLease accepts one entry of key, receipt, element and deliveries.
func isLease(reply *respclient.Reply, payload string) bool {
	return len(reply.Items) == 1 && len(reply.Items[0].Items) == 4 && IsElement(&reply.Items[0].Items[2], payload)
}

func IsPositive(reply *respclient.Reply, _ string) bool {
	return reply.Kind == respclient.Integer && reply.Int > 0
}

func isOne(reply *respclient.Reply, _ string) bool {
	return reply.Kind == respclient.Integer && reply.Int == 1
}

func IsElement(reply *respclient.Reply, payload string) bool {
	return reply.Kind == respclient.Bulk && string(reply.Text) == payload
}

func FindWorkloads(names []string) ([]Workload, error) {
	return report.Choose("--workloads", names, workloads(), func(w Workload) string { return w.Name })
}
