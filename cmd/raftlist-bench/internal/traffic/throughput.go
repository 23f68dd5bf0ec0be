package traffic

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Throughput has every client repeat an operation as fast as it is answered.
type Throughput struct {
	steps     []step // of one operation, each a round trip
	growth    int    // elements that an operation adds to the shared list
	minLength int    // elements that the list must always hold
	// List is the shared list, for a caller that has leases out on it. By default it is a new key.
	List string
	// stream says that the shared key is a stream with a group, and no list.
	stream bool
}

func (t Throughput) usesLeases() bool {
	return !t.stream && slices.ContainsFunc(t.steps, step.needsReceipt)
}

// receiptIn finds a lease's receipt, or an entry's id, in a reply that has been accepted.
func (t Throughput) receiptIn(taken *respclient.Reply) []byte {
	if t.stream {
		return taken.Items[0].Items[1].Items[0].Items[0].Text
	}
	return taken.Items[0].Items[1].Text
}

type step struct {
	command []string
	accept  func(reply *respclient.Reply, payload string) bool
}

// needsReceipt reports whether the command's last argument comes from the step before.
func (s step) needsReceipt() bool { return s.command[len(s.command)-1] == receipt }

// Measure runs in laps that each fit in the memory allowed. Between laps the
// clock stands still while the list is checked, and emptied or refilled.
func (t Throughput) Measure(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
	run := &throughputRun{Throughput: t, Scratch: NewScratch(route, load), depth: load.Pipeline, waitAOF: route.WaitAOF}
	defer run.Close(&err)
	if run.List == "" {
		run.List = run.NewKey()
	}
	for i := range load.Clients {
		if err := run.addClient(ctx, route.Addrs[i%len(route.Addrs)]); err != nil {
			return Sample{}, err
		}
	}
	limit := load.MaxElements() / load.Pipeline
	pipelines := limit
	if t.growth < 0 {
		// Filling the list is costly, so start small and then go by the rate seen.
		pipelines = min(limit, 4*load.Clients)
	}
	for run.elapsed < load.Duration {
		if err := run.lap(ctx, pipelines, load.Duration-run.elapsed); err != nil {
			return Sample{}, err
		}
		if t.growth < 0 {
			expected := run.rate() * (load.Duration - run.elapsed).Seconds() / float64(load.Pipeline)
			pipelines = min(limit, int(1.2*max(expected, 0))+load.Clients)
		}
	}
	return run.latencies.sample(run.rate()), nil
}

type throughputRun struct {
	Throughput
	*Scratch
	depth   int
	waitAOF bool
	clients []loadClient

	operations atomic.Int64
	elapsed    time.Duration
	latencies  Histogram
}

// loadClient holds each step's pipeline ready encoded, so a round trip allocates nothing.
// For a step that needs a receipt it holds one command, up to that last argument.
type loadClient struct {
	conn      *respclient.Conn
	pipelines [][]byte
}

func (r *throughputRun) rate() float64 { return float64(r.operations.Load()) / r.elapsed.Seconds() }

func (r *throughputRun) addClient(ctx context.Context, addr string) error {
	conn, err := r.Dial(ctx, addr)
	if err != nil {
		return err
	}
	client := loadClient{conn: conn}
	values := map[string]string{sharedList: r.List, ownList: r.NewKey(), element: r.Payload}
	for _, step := range r.steps {
		args := slices.Clone(step.command)
		for i, arg := range args {
			if value, ok := values[arg]; ok {
				args[i] = value
			}
		}
		encoded := respclient.AppendCommand(nil, args...)
		if step.needsReceipt() {
			encoded = bytes.TrimSuffix(encoded, appendBulk(nil, []byte(receipt)))
		} else {
			encoded = bytes.Repeat(encoded, r.depth)
			if r.waitAOF {
				encoded = respclient.AppendCommand(encoded, "WAITAOF", "1", "1", "0")
			}
		}
		client.pipelines = append(client.pipelines, encoded)
	}
	r.clients = append(r.clients, client)
	return nil
}

func appendBulk(buf, text []byte) []byte {
	buf = strconv.AppendInt(append(buf, '$'), int64(len(text)), 10)
	return append(append(append(buf, "\r\n"...), text...), "\r\n"...)
}

// lap runs until the clients have sent so many pipelines between them, or the time is up.
func (r *throughputRun) lap(ctx context.Context, pipelines int, timeLeft time.Duration) error {
	filled := r.minLength + max(-r.growth, 0)*pipelines*r.depth
	if err := r.refill(ctx, filled); err != nil {
		return err
	}
	var left atomic.Int64
	left.Store(int64(pipelines))
	before, start := r.operations.Load(), time.Now()
	group, running := errgroup.WithContext(ctx)
	for _, client := range r.clients {
		group.Go(func() error { return r.drive(running, client, &left, start.Add(timeLeft)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.elapsed += time.Since(start)

	want := int64(filled) + int64(r.growth)*(r.operations.Load()-before)
	kind, count := "list", "LLEN"
	if r.stream {
		kind, count = "stream", "XLEN"
	}
	length, err := r.Do(ctx, count, r.List)
	if err == nil && length.Int != want {
		return fmt.Errorf("the %s holds %s elements, but the replies add up to %d", kind, length, want)
	}
	return err
}

func (r *throughputRun) refill(ctx context.Context, elements int) error {
	if r.stream {
		return r.renewStream(ctx, r.List)
	}
	// Unlike DEL, this leaves the leases that are out.
	if _, err := r.Do(ctx, "LTRIM", r.List, "1", "0"); err != nil {
		return err
	}
	return r.Fill(ctx, r.List, elements)
}

// drive stops only between operations, so that none is in flight when the keys are deleted.
func (r *throughputRun) drive(ctx context.Context, client loadClient, left *atomic.Int64, end time.Time) error {
	if err := client.conn.SetDeadline(end.Add(rig.ReplyTimeout)); err != nil {
		return err
	}
	replies := make([]respclient.Reply, r.depth)
	var withReceipts []byte
	for start := time.Now(); ctx.Err() == nil && left.Add(-1) >= 0; {
		for i, step := range r.steps {
			pipeline := client.pipelines[i]
			if step.needsReceipt() {
				withReceipts = withReceipts[:0]
				for i := range replies {
					withReceipts = appendBulk(append(withReceipts, pipeline...), r.receiptIn(&replies[i]))
				}
				pipeline = withReceipts
			}
			if err := r.roundTrip(client.conn, pipeline, step, replies); err != nil {
				return err
			}
		}
		now := time.Now()
		r.latencies.Record(now.Sub(start))
		r.operations.Add(int64(r.depth))
		if start = now; now.After(end) {
			break
		}
	}
	return context.Cause(ctx)
}

func (r *throughputRun) roundTrip(conn *respclient.Conn, pipeline []byte, step step, replies []respclient.Reply) error {
	if _, err := conn.Write(pipeline); err != nil {
		return err
	}
	var failure error
	for i := range replies {
		reply := &replies[i]
		if err := conn.ReceiveInto(reply); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", step.command[0], err))
		} else if !step.accept(reply, r.Payload) {
			failure = cmp.Or(failure, WrongReply(step.command[0], *reply))
		}
	}
	if r.waitAOF {
		return cmp.Or(failure, receiveWaitAOF(conn))
	}
	return failure
}

func receiveWaitAOF(conn *respclient.Conn) error {
	reply, err := conn.Receive()
	if err == nil && (len(reply.Items) != 2 || reply.Items[0].Int != 1 || reply.Items[1].Int < 1) {
		return WrongReply("WAITAOF", reply)
	}
	return err
}

func (Throughput) Routes(nodes []rig.Endpoint) []rig.Route { return rig.RoutesTo(nodes) }
