package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/respclient"
)

// workload is one table of the output.
type workload struct {
	name    string
	summary string
	method  method
}

// onRedis is the method for the row of Redis, which has no leases.
func (w workload) onRedis() method {
	if t, ok := w.method.(throughput); ok && t.usesLeases() {
		return movedJob()
	}
	return w.method
}

// method is a way of measuring.
type method interface {
	routes(nodes []endpoint) []route
	measure(ctx context.Context, route route, load load) (sample, error)
}

// Placeholders in a step's command.
const (
	sharedList = "<list>"
	ownList    = "<own list>"
	element    = "<element>"
	receipt    = "<receipt>" // from the reply at the same place in the pipeline before
)

func workloads() []workload {
	return []workload{
		{"push", "RPUSH to one list", push()},
		{"pop", "LPOP from one list", throughput{growth: -1, steps: []step{
			{[]string{"LPOP", sharedList}, isElement},
		}}},
		{"job", "RPUSH, LMOVE to the client's own list, LREM; three round trips make one job", movedJob()},
		{"lease-job", "RPUSH, Q.TAKE, Q.ACK; three round trips make one job; Redis, which has no leases, runs job", leasedJob()},
		{"stream-job", "XADD, XREADGROUP, XACK; three round trips make one job", streamJob()},
		{"llen", "LLEN of one list", listLength()},
		{"wake", "from sending RPUSH to the reply of a blocked BLPOP, one at a time (producer > consumer)", wakeUp{}},
	}
}

func push() throughput {
	return throughput{growth: 1, steps: []step{{[]string{"RPUSH", sharedList, element}, isPositive}}}
}

func listLength() throughput {
	return throughput{minLength: 1, steps: []step{{[]string{"LLEN", sharedList}, isOne}}}
}

func movedJob() throughput {
	return throughput{steps: append(push().steps,
		step{[]string{"LMOVE", sharedList, ownList, "LEFT", "RIGHT"}, isElement},
		step{[]string{"LREM", ownList, "1", element}, isOne},
	)}
}

func leasedJob() throughput {
	return throughput{steps: append(push().steps,
		step{[]string{"Q.TAKE", "1", sharedList}, isLease},
		step{[]string{"Q.ACK", sharedList, receipt}, isOne},
	)}
}

// isLease accepts one entry of key, receipt, element and deliveries.
func isLease(reply *respclient.Reply, payload string) bool {
	return len(reply.Items) == 1 && len(reply.Items[0].Items) == 4 && isElement(&reply.Items[0].Items[2], payload)
}

func isPositive(reply *respclient.Reply, _ string) bool {
	return reply.Kind == respclient.Integer && reply.Int > 0
}

func isOne(reply *respclient.Reply, _ string) bool {
	return reply.Kind == respclient.Integer && reply.Int == 1
}

func isElement(reply *respclient.Reply, payload string) bool {
	return reply.Kind == respclient.Bulk && string(reply.Text) == payload
}

func findWorkloads(names []string) ([]workload, error) {
	return choose("--workloads", names, workloads(), func(w workload) string { return w.name })
}

// choose picks by name, in the order of names.
func choose[T any](flag string, names []string, all []T, nameOf func(T) string) ([]T, error) {
	var known []string
	for _, item := range all {
		known = append(known, nameOf(item))
	}
	var chosen []T
	for _, name := range names {
		i := slices.Index(known, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("nothing is called %q; %s takes %s", name, flag, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
