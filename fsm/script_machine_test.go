package fsm

import (
	"strconv"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
)

// scriptMachine is a machine of one member that shows the steps of what it runs.
type scriptMachine struct {
	*Machine
	tb testing.TB
}

const gibibyte = 1 << 30

func newScriptMachine(tb testing.TB, version entry.Version, memoryBytes int64) *scriptMachine {
	m := &scriptMachine{New(), tb}
	m.SetMembers(1, []uint64{1})
	m.apply(version, entry.Batch{Profile: &entry.Profile{MemoryBytes: memoryBytes}})
	return m
}

func (m *scriptMachine) apply(version entry.Version, batch entry.Batch) entry.Outcome {
	index := m.Index() + 1
	batch.ID = entry.BatchID{Node: 1, Boot: 1, Seq: index}
	e := entry.Entry{Version: version, Time: entry.Time{Wall: 1_700_000_000_000}, Batches: []entry.Batch{batch}}
	return m.Apply(index, e, func(entry.BatchID) bool { return true })[0]
}

func scriptCommand(words ...string) (command entry.Command) {
	for _, word := range words {
		command.Args = append(command.Args, []byte(word))
	}
	return command
}

// perform returns the start of an op's reply.
func (m *scriptMachine) perform(op entry.Op) (rendered string, steps int) {
	var out reply.Writer
	_, steps = m.runOp(command.Client{Node: 1}, op, &out)
	return string(out.Bytes()[:min(len(out.Bytes()), 4096)]), steps
}

func (m *scriptMachine) do(words ...string) string {
	rendered, _ := m.perform(entry.Op{Commands: []entry.Command{scriptCommand(words...)}})
	return rendered
}

func (m *scriptMachine) eval(source string) (rendered string, steps int) {
	return m.perform(entry.Op{Commands: []entry.Command{scriptCommand("EVAL", source, "0")}})
}

// evalWithin runs a script as the end of a transaction that has only so many steps left.
func (m *scriptMachine) evalWithin(budget int, source string) (rendered string, steps int) {
	loaded := m.do("SCRIPT", "LOAD", source)
	if loaded[0] == '-' {
		return loaded, 0
	}
	var out reply.Writer
	c := m.begin(command.Client{Node: 1}, false, &out, command.Alone)
	c.Args = scriptCommand("EVALSHA", script.Digest([]byte(source)), "0").Args
	c.Row = m.resolve(c.Args)
	c.Steps += c.StepsLeft() - budget
	before := c.Steps
	c.Row.Run(c)
	return string(out.Bytes()[:min(len(out.Bytes()), 4096)]), c.Steps - before
}

func (m *scriptMachine) expectCount(want int, words ...string) {
	m.tb.Helper()
	if got := m.do(words...); got != ":"+strconv.Itoa(want)+"\r\n" {
		m.tb.Errorf("%.200q gave %.300q, want %d", words, got, want)
	}
}
