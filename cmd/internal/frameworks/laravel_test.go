//go:build external

package frameworks

import (
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// One script of Laravel's removes all due jobs and only then pushes them, so any limit in between would lose some.
func TestLaravelDrainsALargeBacklogOfDueJobs(t *testing.T) {
	const jobs, workers = 100_000, 16
	r := newTrial(t, buildServer(t))
	laravel := func(args ...string) *localcluster.Process {
		return r.start(r.command(append([]string{"php", "laravel_backlog.php"}, args...)))
	}
	expectSize := func(want int) {
		size := laravel("size")
		if r.expectSuccess(size); size.Output() != strconv.Itoa(want) {
			t.Fatalf("the queue's size is %s, want %d", size.Output(), want)
		}
	}
	r.expectSuccess(laravel("fill", strconv.Itoa(jobs)))
	expectSize(jobs)

	var working []*localcluster.Process
	for range workers {
		working = append(working, laravel("work"))
	}
	runs := map[string]int{}
	for _, worker := range working {
		r.expectSuccess(worker)
		for number := range strings.FieldsSeq(worker.Output()) {
			runs[number]++
		}
	}
	for number := range jobs {
		if count := runs[strconv.Itoa(number)]; count != 1 {
			t.Fatalf("job %d ran %d times, and %d of %d jobs ran at all", number, count, len(runs), jobs)
		}
	}
	expectSize(0)
}
