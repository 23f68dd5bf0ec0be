//go:build external

package frameworks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

func sidekiq(jobs string) framework {
	return framework{worker: []string{"sidekiq", "--require", jobs}, producer: []string{"ruby", "sidekiq_producer.rb"}}
}

// bothRoles is a program whose last argument says which of the two it is.
func bothRoles(program ...string) framework {
	return framework{
		worker:   append(slices.Clone(program), "worker"),
		producer: append(slices.Clone(program), "producer"),
	}
}

func TestEveryJobFinishesThoughTheLeaderIsKilled(t *testing.T) {
	const debianPython = "/usr/bin/python3"
	condaPython, err := exec.LookPath("python3")
	must(t, err)
	if sameFile(t, condaPython, debianPython) {
		t.Fatal("python3 is Debian's: put conda-forge's, with celery, rq and redis-py, first on PATH, as .ci/run does")
	}
	binary := buildServer(t)

	trials := map[string]func(*trial){}
	for name, programs := range map[string]framework{
		"sidekiq":            sidekiq("./sidekiq_jobs.rb"),
		"sidekiq-leased":     sidekiq("./sidekiq_leased_jobs.rb"),
		"celery-debian":      celery(debianPython),
		"celery-conda-forge": celery(condaPython),
		"rq": {
			worker:   []string{"rq", "worker", "--with-scheduler"},
			producer: []string{condaPython, "rq_producer.py"},
		},
		"bullmq":  bothRoles("node", "bullmq_trial.js"),
		"bull":    bothRoles("node", "bull_trial.js"),
		"laravel": bothRoles("php", "laravel_trial.php"),
		"asynq":   bothRoles(buildAsynq(t)),
	} {
		trials[name] = func(r *trial) { r.run(programs) }
	}
	sideBySide(t, binary, trials)
}

// sideBySide starts all trials at once. They mostly wait, and t.Parallel would run only one for each core.
func sideBySide(t *testing.T, binary string, trials map[string]func(*trial)) {
	var running sync.WaitGroup
	for name, run := range trials {
		running.Go(func() {
			t.Run(name, func(t *testing.T) { run(newTrial(t, binary)) })
		})
	}
	running.Wait()
}

func buildAsynq(t *testing.T) (binary string) {
	const module = "testdata/asynq"
	_, err := os.ReadDir(module) // for the test cache, as below
	must(t, err)
	binary = filepath.Join(t.TempDir(), "asynq")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", module, "-buildvcs=false", "-o", binary).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return binary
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
