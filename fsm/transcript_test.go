package fsm_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// A transcript in testdata is a series of steps, each followed by what it must print:
//
//	== A title             starts again with an empty machine, at Unix time 1700000000
//	# A comment
//	> SET k "a b\x00"      the unnamed client sends a command; quotes are Go's
//	OK                     or 1, "text", ["a", 2], {"k": 1}, (error) ERR ..., (nil), (nil array), RESP3's (null)
//	bob> BLPOP q 0         so does a client with any other name
//	(blocked)              or (blocked for 1500 ms)
//	> RPUSH q x
//	1
//	bob: ["q", "x"]        a waiter was served
//	@advance 100           milliseconds pass, and an entry without commands is applied
//	@timeout bob           bob's wait ends unserved
//	@close bob             bob disconnects
//
// SELECT, HELLO, MULTI, EXEC and DISCARD are played as a connection would play them.
type transcript struct {
	title string
	steps []transcriptStep
}

type transcriptStep struct {
	place, input string
	want         []string
}

var (
	transcriptCommand = regexp.MustCompile(`^(\w*)> (.+)$`)
	transcriptWord    = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)
)

func TestTranscripts(t *testing.T) {
	for _, script := range readTranscripts(t) {
		t.Run(script.title, func(t *testing.T) {
			t.Parallel()
			plain, restored := newTranscriptPlayer(t), newTranscriptPlayer(t)
			for _, step := range script.steps {
				before := plain.machine.Snapshot()
				encoded := restored.restart()
				for _, player := range []*transcriptPlayer{plain, restored} {
					if got, want := strings.Join(player.play(step), "\n"), strings.Join(step.want, "\n"); got != want {
						t.Fatalf("%s: %s\n got: %s\nwant: %s", step.place, step.input, got, want)
					}
				}
				if plain.digest(before) != encoded {
					t.Fatalf("%s: %s: it changed an earlier snapshot, or a restored machine had diverged", step.place, step.input)
				}
				if a, b := plain.machine.Stats(), restored.machine.Stats(); a != b {
					t.Fatalf("%s: %s: figures are %v, but %v after a restore", step.place, step.input, a, b)
				}
			}
		})
	}
}

func TestEveryCommandHasATranscript(t *testing.T) {
	shown := map[string]bool{}
	for _, script := range readTranscripts(t) {
		for _, step := range script.steps {
			if match := transcriptCommand.FindStringSubmatch(step.input); match != nil {
				shown[strings.ToLower(strings.Fields(match[2])[0])] = true
			}
		}
	}
	for _, command := range fsm.Commands().All() {
		if command.Replicated() && !shown[command.Name] {
			t.Errorf("no transcript in testdata shows %s", command.Name)
		}
	}
}

func readTranscripts(t *testing.T) (all []transcript) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no transcripts: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file := strings.TrimSuffix(filepath.Base(path), ".txt")
		all = append(all, transcript{title: file})
		for i, line := range strings.Split(string(text), "\n") {
			script, place := &all[len(all)-1], path+":"+strconv.Itoa(i+1)
			switch {
			case line == "" || line[0] == '#':
			case strings.HasPrefix(line, "== "):
				if len(script.steps) == 0 {
					all = all[:len(all)-1]
				}
				all = append(all, transcript{title: file + "/" + line[3:]})
			case line[0] == '@' || transcriptCommand.MatchString(line):
				script.steps = append(script.steps, transcriptStep{place: place, input: line})
			case len(script.steps) == 0:
				t.Fatalf("%s: a reply comes before any command", place)
			default:
				step := &script.steps[len(script.steps)-1]
				step.want = append(step.want, line)
			}
		}
	}
	return all
}

// transcriptPlayer stands in for a single node and its connections.
type transcriptPlayer struct {
	t       *testing.T
	place   string
	machine *fsm.Machine
	now     entry.Time
	clients []*transcriptClient
}

type transcriptClient struct {
	name string
	conn uint64
	db   int
	// op has the connection's settings and any queued commands.
	op      entry.Op
	waiting *command.Row
}

func newTranscriptPlayer(t *testing.T) *transcriptPlayer {
	p := &transcriptPlayer{t: t, machine: fsm.New(), now: entry.Time{Wall: 1_700_000_000_000}}
	p.machine.SetMembers(1, []uint64{1})
	return p
}

func (p *transcriptPlayer) check(err error) {
	if err != nil {
		p.t.Fatalf("%s: %v", p.place, err)
	}
}

func (p *transcriptPlayer) digest(snapshot *fsm.Snapshot) uint64 {
	digest, err := snapshot.Encode(io.Discard)
	p.check(err)
	return digest
}

// restart replaces the machine with one restored from its snapshot, whose digest it returns.
func (p *transcriptPlayer) restart() uint64 {
	var stored bytes.Buffer
	digest, err := p.machine.Snapshot().Encode(&stored)
	p.check(err)
	p.machine, err = fsm.Restore(&stored, nil, nil)
	p.check(err)
	return digest
}

func (p *transcriptPlayer) client(name string) *transcriptClient {
	for _, c := range p.clients {
		if c.name == name {
			return c
		}
	}
	p.clients = append(p.clients, &transcriptClient{name: name, conn: uint64(len(p.clients))})
	return p.clients[len(p.clients)-1]
}

func (p *transcriptPlayer) play(step transcriptStep) []string {
	p.place = step.place
	if match := transcriptCommand.FindStringSubmatch(step.input); match != nil {
		return p.send(p.client(match[1]), p.split(match[2]))
	}
	switch directive, operand, _ := strings.Cut(step.input, " "); directive {
	case "@advance":
		millis := int64(p.number(operand))
		p.now = entry.Time{Wall: p.now.Wall + millis, Cluster: p.now.Cluster + millis}
		return p.served(p.apply(entry.Batch{}))
	case "@timeout":
		c := p.client(operand)
		out := reply.Writer{RESP3: c.op.RESP3}
		c.waiting.TimedOut(&out)
		c.waiting = nil
		return append([]string{c.name + ": " + transcriptText(out.Bytes())}, p.served(p.apply(entry.Batch{Cancels: []entry.Cancel{{Conn: c.conn}}}))...)
	case "@close":
		c := p.client(operand)
		*c = transcriptClient{name: c.name, conn: c.conn}
		return p.served(p.apply(entry.Batch{Cancels: []entry.Cancel{{Conn: c.conn, Closed: true}}}))
	}
	return []string{"(unknown directive)"}
}

func (p *transcriptPlayer) number(text string) int {
	n, err := strconv.Atoi(text)
	p.check(err)
	return n
}

func (p *transcriptPlayer) split(line string) (args [][]byte) {
	for _, word := range transcriptWord.FindAllString(line, -1) {
		if word[0] == '"' {
			var err error
			word, err = strconv.Unquote(word)
			p.check(err)
		}
		args = append(args, []byte(word))
	}
	return args
}

func (p *transcriptPlayer) send(c *transcriptClient, args [][]byte) []string {
	if c.waiting != nil {
		p.t.Fatalf("%s: the client is still blocked", p.place)
	}
	switch name := strings.ToLower(string(args[0])); name {
	case "select":
		c.db = p.number(string(args[1]))
	case "hello":
		c.op.RESP3 = p.number(string(args[1])) == 3
	case "multi":
		c.op.Transaction = true
	case "discard":
		c.op = entry.Op{RESP3: c.op.RESP3}
	case "exec":
		op := c.op
		c.op = entry.Op{RESP3: op.RESP3}
		return p.run(c, op)
	default:
		op := c.op
		op.Commands = append(op.Commands, entry.Command{DB: c.db, Args: args})
		if op.Transaction {
			c.op = op
			return []string{"QUEUED"}
		}
		c.op.Watching = name == "watch" || op.Watching && name != "unwatch"
		return p.run(c, op)
	}
	return []string{"OK"}
}

// run also checks that a local read gives the same reply as one through the log, and leaves no trace.
func (p *transcriptPlayer) run(c *transcriptClient, op entry.Op) []string {
	ops := entry.Ops(nil).Append(op)
	var local reply.Writer
	before := p.machine.Stats()
	read, _ := p.machine.ReadLocally(ops, p.now, &local)
	isRead := read == 1
	if p.machine.Stats() != before {
		p.t.Fatalf("%s: a local read changed the data", p.place)
	}
	outcome := p.apply(entry.Batch{Runs: []entry.Run{{Conn: c.conn, Ops: ops}}})
	run, shown := outcome.Runs[0], "(blocked)"
	if isRead && !bytes.Equal(local.Bytes(), run.Replies) {
		p.t.Fatalf("%s: a local read gave %q, not %q", p.place, local.Bytes(), run.Replies)
	}
	if !run.Parked {
		shown = transcriptText(run.Replies)
	} else if c.waiting = fsm.Commands().Find(op.Commands[0].Args[0]); run.TimeoutMillis != 0 {
		shown = "(blocked for " + strconv.FormatInt(run.TimeoutMillis, 10) + " ms)"
	}
	return append([]string{shown}, p.served(outcome)...)
}

func (p *transcriptPlayer) apply(batch entry.Batch) entry.Outcome {
	index := p.machine.Index() + 1
	batch.ID = entry.BatchID{Node: 1, Boot: 1, Seq: index}
	encoded := entry.Encode(entry.Newest, p.now, nil, [][]byte{batch.Encode()})
	decoded, err := entry.Decode(encoded)
	p.check(err)
	defer clear(encoded) // This exposes a handler that keeps an argument without copying it.
	return p.machine.Apply(index, decoded, func(entry.BatchID) bool { return true })[0]
}

func (p *transcriptPlayer) served(outcome entry.Outcome) (lines []string) {
	for _, served := range outcome.Served {
		c := p.clients[served.Conn]
		c.waiting = nil
		lines = append(lines, c.name+": "+transcriptText(served.Reply))
	}
	return lines
}

// transcriptText shows replies the way transcripts spell them.
func transcriptText(replies []byte) string {
	return strings.Join(transcriptItems(replies), ", ")
}

func transcriptItems(replies []byte) (items []string) {
	for len(replies) > 0 {
		var first []byte
		first, replies = reply.Cut(replies)
		items = append(items, transcriptItem(first))
	}
	return items
}

func transcriptItem(rendered []byte) string {
	header, body, _ := bytes.Cut(rendered, []byte("\r\n"))
	if null, is := map[string]string{"$-1": "(nil)", "*-1": "(nil array)", "_": "(null)"}[string(header)]; is {
		return null
	}
	switch header[0] {
	case '+', ':':
		return string(header[1:])
	case '-':
		return "(error) " + string(header[1:])
	case '$':
		return strconv.Quote(string(body[:len(body)-2]))
	case '*':
		return "[" + transcriptText(body) + "]"
	case '%':
		var pairs []string
		for items := transcriptItems(body); len(items) > 0; items = items[2:] {
			pairs = append(pairs, items[0]+": "+items[1])
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	return strconv.Quote(string(rendered))
}
