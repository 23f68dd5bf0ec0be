package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const writerRole = "--write-as-told"

func TestMain(m *testing.M) {
	RunIfChild()
	if len(os.Args) == 3 && os.Args[1] == writerRole {
		writeAsTold(os.Args[2])
		return
	}
	m.Run()
}

// writeAsTold runs each line of its input on one file, and prints the error.
func writeAsTold(path string) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		panic(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch verb, text, _ := strings.Cut(lines.Text(), " "); verb {
		case "append":
			_, err = file.WriteString(text)
		case "overwrite":
			_, err = file.WriteAt([]byte(text), 1)
		case "truncate":
			err = file.Truncate(2)
		case "sync":
			err = file.Sync()
		}
		fmt.Println(errors.Unwrap(err))
	}
}

type writer struct {
	*testing.T
	disk    *disk
	path    string
	input   io.Writer
	answers *bufio.Scanner
}

func startWriter(t *testing.T) writer {
	dir := t.TempDir()
	d, err := newDisk(dir)
	must(t, err)
	program, err := os.Executable()
	must(t, err)
	path := filepath.Join(dir, "file")
	cmd := exec.Command(program, diskChild, program, writerRole, path)
	d.attach(cmd)
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		d.close()
	})
	return writer{t, d, path, input, bufio.NewScanner(output)}
}

func (w writer) tell(line string) {
	_, err := fmt.Fprintln(w.input, line)
	must(w.T, err)
}

func (w writer) expectAnswer(want string) {
	w.Helper()
	if w.answers.Scan(); w.answers.Text() != want {
		w.Fatalf("the call gave %q, want %q", w.answers.Text(), want)
	}
}

func (w writer) do(lines ...string) {
	w.Helper()
	for _, line := range lines {
		w.tell(line)
		w.expectAnswer("<nil>")
	}
}

func (w writer) expectContent(want string) {
	w.Helper()
	if got, err := os.ReadFile(w.path); err != nil || string(got) != want {
		w.Fatalf("the file holds %q, %v; want %q", got, err, want)
	}
}

func TestAPowerCutKeepsExactlyWhatWasSynced(t *testing.T) {
	for _, c := range []struct{ steps, before, after string }{
		{"append abc", "abc", ""},
		{"append abc,sync", "abc", "abc"},
		{"append abc,sync,append def", "abcdef", "abc"},
		{"append abcd,sync,overwrite X,overwrite YZ12", "aYZ12", "abcd"},
		{"append abcd,sync,overwrite X,sync,truncate", "aX", "aXcd"},
	} {
		w := startWriter(t)
		w.do(strings.Split(c.steps, ",")...)
		w.expectContent(c.before)
		_, err := w.disk.loseUnsynced()
		must(t, err)
		w.expectContent(c.after)
	}
}

func TestAFullDiskFailsWritesUntilRepaired(t *testing.T) {
	w := startWriter(t)
	w.disk.set(diskFull)
	w.tell("append a")
	w.expectAnswer("no space left on device")
	w.disk.set(diskWorking)
	w.do("append b")
	w.expectContent("b")
}

func TestAHungDiskHoldsWritesUntilRepaired(t *testing.T) {
	w := startWriter(t)
	w.disk.set(diskHung)
	w.tell("append a")
	for held, deadline := 0, time.Now().Add(patience); held == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no write was held")
		}
		w.disk.mu.Lock()
		held = len(w.disk.hung)
		w.disk.mu.Unlock()
	}
	w.expectContent("")
	w.disk.set(diskWorking)
	w.expectAnswer("<nil>")
	w.expectContent("a")
}
