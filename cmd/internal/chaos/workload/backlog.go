package workload

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	// The backlog's keys. The others are lists that are turned round.
	stillList, slidingStream = "backlog:still", "backlog:stream"

	jobBytes, jobNumberDigits = 2000, 10
	jobsPerPage               = 50
	// At this pace the nodes have enough unused blocks for a snapshot within about a second.
	jobsPerTurn, jobsPerSlide, turnPause = 20, 4, 25 * time.Millisecond
)

var backlogKeys = []string{stillList, "backlog:turning:0", "backlog:turning:1", slidingStream}

// Backlog is long lists and a long stream, for the nodes to keep on disk. One list lies still. Jobs flow
// through the others, so that blocks are read, written and freed all the time. A job's content follows
// from its number, so any stretch of any key can be judged, whichever calls of unknown outcome ran.
type Backlog struct {
	seed uint64
	// length is that of each key, at all times.
	length int
	// slid counts the entries that the stream is known to have gained and dropped.
	slid       int
	violations []string
}

// NewBacklog makes a backlog of at least so many bytes. It is not safe for concurrent use, except where a method says so.
func NewBacklog(bytes int, seed uint64) *Backlog {
	round := len(backlogKeys) * jobsPerPage * jobBytes
	return &Backlog{seed: seed, length: (bytes + round - 1) / round * jobsPerPage}
}

// Bytes is the size of all its jobs.
func (b *Backlog) Bytes() int { return len(backlogKeys) * b.length * jobBytes }

func (b *Backlog) job(key string, number int) string {
	var seed [32]byte
	copy(seed[:], fmt.Sprintf("%x.%x.%s", b.seed, number, key[len(key)-2:]))
	noise := make([]byte, (jobBytes-jobNumberDigits)/2)
	_, _ = rand.NewChaCha8(seed).Read(noise) // never fails
	return fmt.Sprintf("%0*d", jobNumberDigits, number) + hex.EncodeToString(noise)
}

// StillJob is a job that stays far from the ends of its list. It is safe for concurrent use.
func (b *Backlog) StillJob() string { return b.job(stillList, b.length/2) }

func entryID(number int) string { return strconv.Itoa(number) + "-1" }

// add is safe to repeat: a list is cut to its length, and a stream refuses an id that it has had.
func (b *Backlog) add(key string, first, count int) request {
	if key != slidingStream {
		push := []string{"RPUSH", key}
		for number := first; number < first+count; number++ {
			push = append(push, b.job(key, number))
		}
		return transaction(push, []string{"LTRIM", key, "0", strconv.Itoa(first + count - 1)})
	}
	var commands [][]string
	for number := first; number < first+count; number++ {
		commands = append(commands, []string{"XADD", key, entryID(number), "job", b.job(key, number)})
	}
	return transaction(append(commands, []string{"XTRIM", key, "MAXLEN", strconv.Itoa(b.length)})...)
}

// Load fills the keys in turns, so that each is still being written when the whole has become large.
func (b *Backlog) Load(ctx context.Context, addrs []string) error {
	c := ballastClient(addrs)
	defer c.close()
	for first := 0; first < b.length; first += jobsPerPage {
		var requests []request
		for _, key := range backlogKeys {
			requests = append(requests, b.add(key, first, jobsPerPage))
		}
		results, err := c.retry(ctx, requests...)
		if err != nil {
			return err
		}
		if results[0].failed() {
			return fmt.Errorf("the cluster refused it: %s", results[0].reply)
		}
	}
	return nil
}

// Run keeps jobs flowing until ctx ends, through each node in turn, and judges those that it gets to see.
func (b *Backlog) Run(ctx context.Context, env Env) {
	env.Observe = nil
	var clients []*client
	for node := range env.Addrs {
		c := newClient(env, node)
		defer c.close()
		clients = append(clients, c)
	}
	random := env.random(-1 << 20)
	for turn := 0; pause.For(ctx, turnPause) && len(b.violations) < ballastComplaints; turn++ {
		turning, looked := backlogKeys[1+turn%2], backlogKeys[random.IntN(len(backlogKeys))]
		var moves [][]string
		for range jobsPerTurn {
			moves = append(moves, []string{"LMOVE", turning, turning, "LEFT", "RIGHT"})
		}
		results := clients[turn%len(clients)].pipeline(ctx, transaction(moves...),
			b.read(looked, random.IntN(b.length-jobsPerTurn), 2), b.add(slidingStream, b.length+b.slid, jobsPerSlide))
		if results[0].Ending == OK {
			b.note(b.complaint(turning, results[0].reply, anyJob, jobsPerTurn))
		}
		if results[1].Ending == OK {
			b.note(b.complaint(looked, results[1].reply, anyJob, 2))
		}
		if results[2].Ending == OK {
			b.slid += jobsPerSlide
		}
	}
}

func (b *Backlog) note(complaint string) {
	if complaint != "" {
		b.violations = append(b.violations, complaint)
	}
}

func (b *Backlog) read(key string, offset, count int) request {
	if key == slidingStream {
		return command("XRANGE", key, entryID(b.slid+offset), "+", "COUNT", strconv.Itoa(count))
	}
	return command("LRANGE", key, strconv.Itoa(offset), strconv.Itoa(offset+count-1))
}

// anyJob is for a stretch that may start at any number.
const anyJob = -1

func jobIn(item respclient.Reply) (job string, number int) {
	if job = item.String(); item.Kind == respclient.Array {
		job = jobOf(item)
	}
	number, _ = strconv.Atoi(job[:min(len(job), jobNumberDigits)]) // Then the job is wrong.
	return job, number
}

// complaint is empty if the reply has so many whole jobs, in order from the first.
func (b *Backlog) complaint(key string, reply respclient.Reply, first, count int) string {
	if len(reply.Items) != count {
		return fmt.Sprintf("%s gave %d jobs in place of %d: %.100s", key, len(reply.Items), count, reply)
	}
	if first == anyJob {
		_, first = jobIn(reply.Items[0])
	}
	for i, item := range reply.Items {
		number := first + i
		if key != slidingStream {
			number %= b.length
		}
		if job, got := jobIn(item); got != number {
			return fmt.Sprintf("%s has job %d in place of job %d", key, got, number)
		} else if job != b.job(key, number) {
			return fmt.Sprintf("job %d of %s has changed", number, key)
		}
	}
	return ""
}

// readWhole returns the first complaint about a key that nobody changes. Send gives the answer to a request.
func (b *Backlog) readWhole(key string, send func(request) (respclient.Reply, error)) (complaint string, err error) {
	first := anyJob
	if key == stillList {
		first = 0
	}
	for offset := 0; offset < b.length && complaint == ""; offset += jobsPerPage {
		reply, err := send(b.read(key, offset, jobsPerPage))
		if err != nil {
			return "", err
		}
		if complaint = b.complaint(key, reply, first, jobsPerPage); complaint == "" {
			_, first = jobIn(reply.Items[jobsPerPage-1])
			first++
		}
	}
	return complaint, nil
}

// ReadStill reads the still list from one node's own copy, as far as that node answers. It returns a
// complaint if it gets a wrong job. It is safe for concurrent use.
func (b *Backlog) ReadStill(ctx context.Context, addr string) (complaint string) {
	conn, err := respclient.Dial(ctx, addr)
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Do("READONLY"); err == nil {
		complaint, _ = b.readWhole(stillList, func(r request) (respclient.Reply, error) { return conn.Do(r.commands[0]...) })
	}
	return complaint
}

// Check reads every job, after Run has ended. An error means that it could not tell.
func (b *Backlog) Check(ctx context.Context, addrs []string) (Check, error) {
	check := Check{Name: "the backlog is whole", Detail: fmt.Sprintf("%s in three lists and a stream, each in its place and unchanged",
		prose.Counted(len(backlogKeys)*b.length, "job"))}
	c := ballastClient(addrs)
	defer c.close()
	send := func(r request) (respclient.Reply, error) {
		results, err := c.retry(ctx, r)
		if err != nil {
			return respclient.Reply{}, err
		}
		return results[0].reply, nil
	}
	// The last slide may have run or not. Now it has.
	_, err := send(b.add(slidingStream, b.length+b.slid, jobsPerSlide))
	b.slid += jobsPerSlide
	for _, key := range backlogKeys {
		if err != nil {
			break
		}
		name := "LLEN"
		if key == slidingStream {
			name = "XLEN"
		}
		var length respclient.Reply
		if length, err = send(command(name, key)); err == nil && length.Int != int64(b.length) {
			b.note(fmt.Sprintf("%s has %s jobs in place of %d", key, length, b.length))
		} else if err == nil {
			var complaint string
			complaint, err = b.readWhole(key, send)
			b.note(complaint)
		}
	}
	check.Violations = b.violations
	return check, err
}
