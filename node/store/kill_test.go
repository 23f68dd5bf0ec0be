package store

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

var kills = flag.Int("kills", 10, "times to kill a writing process")

const (
	writerDirVariable   = "STORE_TEST_WRITER_DIR"
	writerStoreVariable = "STORE_TEST_WRITER_STORE"
)

// writeUntilKilled prints each index once it is stored, while it compacts beside the appends.
func writeUntilKilled(t *testing.T, path string) {
	d := open(t, path)
	covered := make(chan uint64)
	go func() {
		for index := range covered {
			saveSnapshot(t, d, index, 1)
			must(t, d.Log().DeleteRange(0, index-index/8))
		}
	}()
	last, _ := d.Log().LastIndex()
	for {
		added := entries(last+1, last+40, 1)
		added[0].Data = make([]byte, last*997%20000)
		if last%120 == 0 {
			added[1].Data = make([]byte, segmentBytes/3)
		}
		must(t, d.Log().StoreLogs(added))
		last += 40
		fmt.Println(last)
		select {
		case covered <- last:
		default:
			must(t, d.Stable().SetUint64([]byte("CurrentTerm"), last))
		}
	}
}

func TestKilledProcessLosesNothing(t *testing.T) {
	if path := os.Getenv(writerDirVariable); path != "" {
		tested = LogStore(os.Getenv(writerStoreVariable))
		writeUntilKilled(t, path)
	}
	random := rand.New(rand.NewPCG(5, 6))
	var path string
	for round := range *kills {
		// The first kill of each directory falls around its creation.
		if round%10 == 0 {
			path = t.TempDir()
		}
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), writerDirVariable+"="+path, writerStoreVariable+"="+string(tested))
		output, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		lines := bufio.NewScanner(output)
		var stored uint64
		readLine := func() bool {
			more := lines.Scan()
			if more {
				stored, err = strconv.ParseUint(lines.Text(), 10, 64)
				must(t, err)
			}
			return more
		}
		for range round % 10 {
			readLine()
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond) // picks the moment; waits for nothing
		must(t, writer.Process.Kill())
		for readLine() {
		}
		wantText(t, writer.Wait(), "killed")

		d := open(t, path)
		if stored > 0 {
			must(t, d.Log().GetLog(stored, &raft.Log{}))
		}
		must(t, d.Close())
	}
}
