package chaos

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/respclient"
)

const (
	// holdTime is how long a node holds a command for want of a majority.
	holdTime = 2 * time.Second
	// slowPatience is how long the clients wait while the machine is busy.
	slowPatience = time.Minute

	// A search for a job compares all of every job, since they differ only at their end.
	searchedKey      = "raftlist-chaos:haystack"
	searchedJobs     = 8000
	searchedJobBytes = 4000
	firstSearches    = 50
)

func searchedJob(number int) string { return fmt.Sprintf("%0*d", searchedJobBytes, number) }

// slowCall makes the commands of one call that searches the list so many times in vain.
type slowCall func(searches int) [][]string

func slowTransaction(searches int) [][]string {
	search := []string{"LREM", searchedKey, "1", searchedJob(searchedJobs)}
	return slices.Concat([][]string{{"MULTI"}}, slices.Repeat([][]string{search}, searches), [][]string{{"EXEC"}})
}

func slowScript(searches int) [][]string {
	return [][]string{{"EVAL", "for i = 1, tonumber(ARGV[2]) do redis.call('LREM', KEYS[1], 1, ARGV[1]) end",
		"1", searchedKey, searchedJob(searchedJobs), strconv.Itoa(searches)}}
}

// keepBusy makes a call ever larger, until one has outlasted the hold time on this machine.
func keepBusy(call slowCall) func(*injection) error {
	return func(in *injection) error {
		through := anyNode(in)
		conn, err := respclient.Dial(in.ctx, through[0].Addr)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		if err := fillSearchedList(conn); err != nil {
			return err
		}
		// The default limits may end a call sooner. A server without this setting refuses it.
		_, _ = conn.Do("CONFIG", "SET", "script-limit-factor", "100")
		in.begin(everyNode(in))
		for searches := firstSearches; ; {
			began := time.Now()
			if err := pipeline(conn, call(searches)); err != nil {
				return violation{fmt.Errorf("%d searches through %s failed after %v: %w", searches, through[0].Name, time.Since(began).Round(time.Millisecond), err)}
			}
			took := time.Since(began)
			if took > holdTime+holdTime/4 {
				in.noteEvidence("%s searches through %s took %s", prose.Number(searches), through[0].Name, prose.Duration(took))
				return nil
			}
			searches = int(int64(searches) * int64(3*holdTime/2) / int64(max(took, holdTime/10)))
		}
	}
}

func fillSearchedList(conn *respclient.Conn) error {
	const jobsPerPush = 250
	length, err := conn.Do("LLEN", searchedKey)
	for first := int(length.Int); first < searchedJobs && err == nil; first += jobsPerPush {
		push := []string{"RPUSH", searchedKey}
		for number := first; number < first+jobsPerPush; number++ {
			push = append(push, searchedJob(number))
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

// failedCalls are kept for a run in which none may fail.
type failedCalls struct {
	mu     sync.Mutex
	failed []string
}

func (d *failedCalls) note(failure string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failed = append(d.failed, failure)
}

// check is given the nodes' terms before and after the run.
func (d *failedCalls) check(before, after []uint64) report.Check {
	d.mu.Lock()
	defer d.mu.Unlock()
	check := report.Check{Name: "clients only waited"}
	if !slices.Equal(before, after) {
		check.Violations = []string{fmt.Sprintf("there was an election: the nodes' terms went from %v to %v", before, after)}
	}
	if check.Violations = append(check.Violations, d.failed...); len(check.Violations) == 0 {
		check.Detail = "no call failed, and there was no election"
	}
	return check
}
