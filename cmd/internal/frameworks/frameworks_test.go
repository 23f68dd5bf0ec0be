//go:build external

package frameworks

import (
	"os"
	"os/exec"
	"sync"
	"testing"

	"raftlist/cmd/internal/localcluster"

	// The binary is built outside the test cache's sight. With these imports a
	// change to the server runs the tests again.
	_ "raftlist/cmd/internal/commandline"
	_ "raftlist/node"
)

// A framework is two programs, which run in testdata with REDIS_URL set.
//
// The worker appends "kind round attempt pid" to the file FINISHED for each job
// that succeeds. The producer sends rounds of one job of each kind. It prints
// "under way" once jobs are finishing, and goes on until some rounds after its
// input closes. It then waits for the jobs, checks the framework's own view of
// them, and prints "sent N rounds".
type framework struct {
	worker, producer []string
}

func celery(python string) framework {
	return framework{
		worker:   []string{python, "-m", "celery", "--app", "celery_jobs", "worker"},
		producer: []string{python, "celery_producer.py"},
	}
}

func TestEveryJobFinishesThoughTheLeaderIsKilled(t *testing.T) {
	const debianPython = "/usr/bin/python3"
	condaPython, err := exec.LookPath("python3")
	must(t, err)
	if sameFile(t, condaPython, debianPython) {
		t.Fatal("python3 is Debian's: put conda-forge's, with celery and redis-py, first on PATH, as .ci/run does")
	}
	binary := buildServer(t)

	// They mostly wait, and t.Parallel would run only one for each core.
	var trials sync.WaitGroup
	for name, programs := range map[string]framework{
		"sidekiq": {
			worker:   []string{"sidekiq", "--require", "./sidekiq_jobs.rb"},
			producer: []string{"ruby", "sidekiq_producer.rb"},
		},
		"celery-debian":      celery(debianPython),
		"celery-conda-forge": celery(condaPython),
	} {
		trials.Go(func() {
			t.Run(name, func(t *testing.T) { newTrial(t, binary).run(programs) })
		})
	}
	trials.Wait()
}

func buildServer(t *testing.T) (binary string) {
	// The test cache notices changes in a folder that a test has listed.
	_, err := os.ReadDir("testdata")
	must(t, err)
	binary, err = localcluster.Build(t.Context(), t.TempDir(), "-buildvcs=false")
	must(t, err)
	return binary
}

func sameFile(t *testing.T, a, b string) bool {
	first, err := os.Stat(a)
	must(t, err)
	second, err := os.Stat(b)
	must(t, err)
	return os.SameFile(first, second)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
