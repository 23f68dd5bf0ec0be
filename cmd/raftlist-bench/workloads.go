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
)

func workloads() []workload {
	return []workload{
		{"push", "RPUSH to one list", throughput{growth: 1, steps: []step{
			{[]string{"RPUSH", sharedList, element}, isPositive},
		}}},
		{"pop", "LPOP from one list", throughput{growth: -1, steps: []step{
			{[]string{"LPOP", sharedList}, isElement},
		}}},
		{"job", "RPUSH, LMOVE to the client's own list, LREM; three round trips make one job", throughput{steps: []step{
			{[]string{"RPUSH", sharedList, element}, isPositive},
			{[]string{"LMOVE", sharedList, ownList, "LEFT", "RIGHT"}, isElement},
			{[]string{"LREM", ownList, "1", element}, isOne},
		}}},
		{"llen", "LLEN of one list", throughput{stock: 1, steps: []step{
			{[]string{"LLEN", sharedList}, isOne},
		}}},
		{"wake", "from sending RPUSH to the reply of a blocked BLPOP, one at a time (producer > consumer)", wakeUp{}},
	}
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
	all := workloads()
	var known []string
	for _, workload := range all {
		known = append(known, workload.name)
	}
	var chosen []workload
	for _, name := range names {
		i := slices.Index(known, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("no workload is called %q; --workloads takes %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
