package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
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
		case "write-back":
			err = os.NewSyscallError(verb, unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE))
		case "reserve":
			err = os.NewSyscallError(verb, unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, 1<<16))
		default:
			err = changeName(filepath.Dir(path), verb, text)
		}
		fmt.Println(errors.Unwrap(err))
	}
}

func changeName(dir, verb, names string) error {
	first, second, _ := strings.Cut(names, " ")
	first, second = filepath.Join(dir, first), filepath.Join(dir, second)
	switch verb {
	case "create":
		return os.WriteFile(first, nil, 0o600)
	case "mkdir":
		return os.Mkdir(first, 0o700)
	case "rename":
		return os.Rename(first, second)
	case "link":
		return os.Link(first, second)
	case "remove":
		return os.RemoveAll(first)
	}
	file, err := os.Open(first)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return file.Sync()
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
	path := filepath.Join(dir, "file")
	must(t, os.WriteFile(path, nil, 0o600))
	d, err := newDisk(dir, 0)
	must(t, err)
	t.Cleanup(d.close)
	w := startWriterOn(t, path, d.attach)
	w.disk = d
	return w
}

func startWriterOn(t *testing.T, path string, attach func(*exec.Cmd)) writer {
	program, err := os.Executable()
	must(t, err)
	cmd := exec.Command(program, writerRole, path)
	attach(cmd)
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return writer{t, nil, path, input, bufio.NewScanner(output)}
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
		{"reserve,append abc,write-back", "abc", ""},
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
	for _, line := range []string{"append a", "reserve", "link file other", "mkdir folder"} {
		w.tell(line)
		w.expectAnswer("no space left on device")
	}
	w.do("sync", "write-back", "rename file other", "rename other file")
	w.disk.set(diskWorking)
	w.do("append b")
	w.expectContent("b")
}

func (w writer) awaitHeld() {
	w.Helper()
	for held, deadline := 0, time.Now().Add(patience); held == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("no call was held")
		}
		w.disk.mu.Lock()
		held = len(w.disk.hung)
		w.disk.mu.Unlock()
	}
}

func TestAHungDiskHoldsCallsUntilRepaired(t *testing.T) {
	w := startWriter(t)
	for _, line := range []string{"reserve", "write-back", "link file a", "rename a b", "remove b", "mkdir c", "append a"} {
		w.disk.set(diskHung)
		w.tell(line)
		w.awaitHeld()
		w.expectContent("")
		w.disk.set(diskWorking)
		w.expectAnswer("<nil>")
	}
	w.expectContent("a")
}

func TestAPowerCutKeepsOnlyNamesThatWereSynced(t *testing.T) {
	for steps, want := range map[string]string{
		"create a":                                              "file",
		"create a,flush a":                                      "a file",
		"create a,flush .":                                      "a file",
		"rename file a":                                         "file",
		"rename file a,flush .":                                 "a",
		"link file a,remove file":                               "file",
		"remove file,flush .":                                   "",
		"mkdir d,create d/a,flush d/a":                          "file",
		"mkdir d,flush .,create d/a":                            "d file",
		"mkdir d,create d/a,flush d,flush .,remove d":           "d d/a file",
		"mkdir d,create d/a,flush d,flush .,rename d e":         "d d/a file",
		"mkdir d,create d/a,flush d,flush .,rename d e,flush .": "e e/a file",
	} {
		w := startWriter(t)
		w.do(strings.Split(steps, ",")...)
		_, err := w.disk.loseUnsynced()
		must(t, err)
		var names []string
		must(t, fs.WalkDir(os.DirFS(w.disk.dir), ".", func(name string, _ fs.DirEntry, err error) error {
			names = append(names, name)
			return err
		}))
		if got := strings.Join(names[1:], " "); got != want {
			t.Errorf("%s left %q, want %q", steps, got, want)
		}
	}
}

func TestAPowerCutBringsBackAReplacedFile(t *testing.T) {
	w := startWriter(t)
	w.do("append old", "sync", "create new", "flush new", "rename new file")
	w.expectContent("")
	if lost, err := w.disk.loseUnsynced(); lost == 0 || err != nil {
		t.Errorf("lost %d changes: %v", lost, err)
	}
	w.expectContent("old")
}

func TestCleanUpIsHeldOnlyAfterASnapshot(t *testing.T) {
	w := startWriter(t)
	w.do("mkdir "+snapshotsFolder, "mkdir "+blocksFolder)
	hold := &cleanUpHold{passing: 1, reached: make(chan struct{})}
	w.disk.holdCleanUp(hold)
	w.do("flush "+blocksFolder, "flush "+blocksFolder, "flush "+snapshotsFolder, "flush "+blocksFolder, "append a")
	w.tell("flush " + blocksFolder)
	w.awaitHeld()
	<-hold.reached
	w.disk.set(diskWorking)
	w.expectAnswer("<nil>")
}

func TestASlowSyncDelaysEachProgramsSyncs(t *testing.T) {
	slow, err := NewSlowSync(quiet)
	must(t, err)
	t.Cleanup(slow.Close)
	dir := t.TempDir()
	for _, w := range []writer{startWriterOn(t, filepath.Join(dir, "a"), slow.Wrap), startWriterOn(t, filepath.Join(dir, "b"), slow.Wrap)} {
		w.do("append a")
		began := time.Now()
		if w.do("sync"); time.Since(began) < quiet {
			t.Errorf("a sync took %v", time.Since(began))
		}
	}
}
