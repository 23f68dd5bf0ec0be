package chaos

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/respclient"
)

const (
	// holdTime is how long a node holds a command for want of a majority.
	holdTime = 2 * time.Second
	// slowPatience is how long the clients wait while the machine is busy.
	slowPatience = time.Minute

	// A search for a job compares all of every job, since they differ only at their end.
	haystackKey      = "raftlist-chaos:haystack"
	haystackJobs     = 8000
	haystackJobBytes = 4000
	firstSearches    = 50
)

func haystackJob(number int) string { return fmt.Sprintf("%0*d", haystackJobBytes, number) }

// slowCall makes the commands of one call that searches the haystack so many times in vain.
type slowCall func(searches int) [][]string

func slowTransaction(searches int) [][]string {
	search := []string{"LREM", haystackKey, "1", haystackJob(haystackJobs)}
	return slices.Concat([][]string{{"MULTI"}}, slices.Repeat([][]string{search}, searches), [][]string{{"EXEC"}})
}

func slowScript(searches int) [][]string {
	return [][]string{{"EVAL", "for i = 1, tonumber(ARGV[2]) do redis.call('LREM', KEYS[1], 1, ARGV[1]) end",
		"1", haystackKey, haystackJob(haystackJobs), strconv.Itoa(searches)}}
}

// keepBusy makes a call ever larger, until one has outlasted the hold time on this machine.
func keepBusy(call slowCall) func(*strike) error {
	return func(s *strike) error {
		through := anyNode(s)
		conn, err := respclient.Dial(s.ctx, through[0].Addr)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		if err := stackHay(conn); err != nil {
			return err
		}
		// The default limits may end a call sooner. A server without this setting refuses it.
		_, _ = conn.Do("CONFIG", "SET", "script-limit-factor", "100")
		s.hit(everyNode(s))
		for searches := firstSearches; ; {
			began := time.Now()
			if err := pipeline(conn, call(searches)); err != nil {
				return violation{fmt.Errorf("%d searches through %s failed after %v: %w", searches, through[0].Name, time.Since(began).Round(time.Millisecond), err)}
			}
			took := time.Since(began)
			if took > holdTime+holdTime/4 {
				s.saw("%d searches through %s took %v", searches, through[0].Name, took.Round(time.Millisecond))
				return nil
			}
			searches = int(int64(searches) * int64(3*holdTime/2) / int64(max(took, holdTime/10)))
		}
	}
}

func stackHay(conn *respclient.Conn) error {
	const jobsPerPush = 250
	length, err := conn.Do("LLEN", haystackKey)
	for first := int(length.Int); first < haystackJobs && err == nil; first += jobsPerPush {
		push := []string{"RPUSH", haystackKey}
		for number := first; number < first+jobsPerPush; number++ {
			push = append(push, haystackJob(number))
		}
		_, err = conn.Do(push...)
	}
	return err
}

// pipeline returns the first error among the replies, or within the last.
func pipeline(conn *respclient.Conn, commands [][]string) error {
	var encoded []byte
	for _, args := range commands {
		encoded = respclient.AppendCommand(encoded, args...)
	}
	var reply respclient.Reply
	_, err := conn.Write(encoded)
	for i := 0; i < len(commands) && err == nil; i++ {
		reply, err = conn.Receive()
	}
	if i := slices.IndexFunc(reply.Items, func(item respclient.Reply) bool { return item.Kind == respclient.Error }); i >= 0 {
		err = respclient.ServerError(reply.Items[i].Text)
	}
	return err
}

// disturbances are the failed calls of a run in which none may fail.
type disturbances struct {
	mu     sync.Mutex
	failed []string
}

func (d *disturbances) note(failure string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failed = append(d.failed, failure)
}

// check is given the nodes' terms before and after the run.
func (d *disturbances) check(before, after []uint64) report.Check {
	d.mu.Lock()
	defer d.mu.Unlock()
	check := report.Check{Name: "clients only waited"}
	if !slices.Equal(before, after) {
		check.Violations = []string{fmt.Sprintf("there was an election: the nodes' terms went from %v to %v", before, after)}
	}
	if check.Violations = append(check.Violations, d.failed...); len(check.Violations) == 0 {
		check.Detail = fmt.Sprint("no call failed, and the term stayed ", before[0])
	}
	return check
}
