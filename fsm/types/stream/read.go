package stream

import (
	"cmp"
	"math"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/wait"
)

// readRequest is the arguments of XREAD or XREADGROUP.
type readRequest struct {
	keys, ids       [][]byte
	most            int
	blocks          bool
	timeoutMillis   int64
	grouped         bool
	group, consumer []byte
	noAck           bool
}

func onlyInGroups(option string) string {
	return "ERR The " + option + " option is only supported by XREADGROUP. You called XREAD instead."
}

// parseRead returns the first problem. It reads on past a bad value, so that the keys are still found.
func parseRead(args [][]byte, now int64) (r readRequest, problem string) {
	r.most, r.grouped = math.MaxInt, command.IsWord(args[0], "xreadgroup")
	var used int
	named := false
	for args = args[1:]; len(args) > 0; args = args[used:] {
		var wrong string
		switch used = 2; {
		case len(args) >= 2 && command.IsWord(args[0], "streams"):
			wrong = r.setStreams(args[1:])
			if wrong == "" && r.grouped && !named {
				wrong = "ERR Missing GROUP option for XREADGROUP"
			}
			return r, cmp.Or(problem, wrong)
		case len(args) >= 2 && command.IsWord(args[0], "block"):
			r.blocks = true
			r.timeoutMillis, wrong = wait.ParseMillis(args[1], now)
		case len(args) >= 2 && command.IsWord(args[0], "count"):
			count, ok := command.ParseInt(args[1])
			if r.most = countOrAll(count); !ok {
				wrong = command.ErrNotInteger
			}
		case len(args) >= 3 && command.IsWord(args[0], "group"):
			if r.group, r.consumer, named, used = args[1], args[2], true, 3; !r.grouped {
				wrong = onlyInGroups("GROUP")
			}
		case command.IsWord(args[0], "noack"):
			if r.noAck, used = true, 1; !r.grouped {
				wrong = onlyInGroups("NOACK")
			}
		default:
			return r, cmp.Or(problem, command.ErrSyntax)
		}
		problem = cmp.Or(problem, wrong)
	}
	return r, cmp.Or(problem, command.ErrSyntax)
}

func (r *readRequest) setStreams(args [][]byte) (problem string) {
	switch {
	case len(args)%2 == 0:
		r.keys, r.ids = args[:len(args)/2], args[len(args)/2:]
		return ""
	case r.grouped:
		return "ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."
	}
	return "ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."
}

func readRequestOf(c *command.Call) (readRequest, bool) {
	now := c.Now
	if c.Ticket != 0 {
		now = 0 // The timeout was in range when the wait began.
	}
	r, problem := parseRead(c.Args, now)
	if problem != "" {
		c.Out.Error(problem)
	}
	return r, problem == ""
}

func keysOfRead(args [][]byte) [][]byte {
	r, _ := parseRead(args, 0)
	return r.keys
}

// readsAfresh is true of a consumer, which is seen with each call, and of $, which stands for another id each time.
func readsAfresh(args [][]byte) bool {
	r, _ := parseRead(args, 0)
	return r.grouped || slices.ContainsFunc(r.ids, func(id []byte) bool { return string(id) == "$" })
}

func readWaits(args [][]byte) bool {
	r, _ := parseRead(args, 0)
	return r.blocks
}

func (r *readRequest) mayWait(c *command.Call) bool { return r.blocks && c.MayWait() }

func (r *readRequest) wants(manner command.Manner) *command.Wants {
	return &command.Wants{Names: r.keys, Kind: Kind, Need: 1, TimeoutMillis: r.timeoutMillis, Manner: manner, Group: r.group}
}

// startStreams starts a reply with so many streams, each of which then starts with startStream.
func startStreams(c *command.Call, count int) {
	if c.Out.RESP3 {
		c.Out.Map(count)
	} else {
		c.Out.Array(count)
	}
}

func startStream(c *command.Call, key []byte) {
	if !c.Out.RESP3 {
		c.Out.Array(2)
	}
	c.Out.Bulk(key)
}

// streamReplyBytes is what a stream adds to a reply, beside its entries.
func streamReplyBytes(key []byte) int { return 3*itemBytes + len(key) }

// tail is what XREAD reads of one stream, which may be nil: count entries after an id.
type tail struct {
	stream *stream
	after  entryID
	count  int
}

func findTail(c *command.Call, key, id []byte) (t tail, ok bool) {
	item, ok := c.FindKind(key, Kind)
	if !ok {
		return t, false
	}
	switch t.stream = streamOf(item); string(id) {
	case "$":
		if t.stream != nil {
			t.after = t.stream.last
		}
	case "+":
		if item.Len() > 0 {
			t.after = t.stream.lastID().previous()
		}
	case ">":
		c.Out.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
		return t, false
	default:
		t.after, ok = readID(c, id)
	}
	return t, ok
}

// measure sets the count. A reader that gave a COUNT may take fewer entries for the stream's end, so it gets all or an error.
func (t *tail) measure(size *budget, most int) (ok bool) {
	size.call.Weigh(2 * t.stream.searchSteps())
	if t.stream.weighSeek(size.call, t.after); most == math.MaxInt {
		batch := size.batch(most)
		t.stream.scan(after(t.after), upwards, batch.add)
		t.count, ok = batch.finish()
	} else {
		t.count, ok = size.addSpan(t.stream, after(t.after), upwards, most)
	}
	return ok
}

func read(c *command.Call) {
	r, ok := readRequestOf(c)
	if !ok {
		return
	}
	tails := make([]tail, len(r.keys))
	for i, key := range r.keys {
		if tails[i], ok = findTail(c, key, r.ids[i]); !ok {
			return
		}
	}
	size, ready := budget{call: c}, 0
	for i := range tails {
		if t := &tails[i]; t.stream != nil && t.after.before(t.stream.lastID()) {
			if !t.measure(&size, r.most) {
				return
			}
			ready++
		}
	}
	switch {
	case ready > 0:
		startStreams(c, ready)
		for i, t := range tails {
			if t.count > 0 {
				startStream(c, r.keys[i])
				writeEntries(c, t.stream, after(t.after), upwards, t.count)
			}
		}
	case r.mayWait(c):
		r.follow(c, tails)
	default:
		c.Out.NullArray()
	}
}

// follow parks an XREAD with each $ replaced by its id, or the command would never find anything new.
func (r *readRequest) follow(c *command.Call, tails []tail) {
	wants := r.wants(command.Following)
	wants.Args = slices.Clone(c.Args)
	ids := wants.Args[len(c.Args)-len(tails):]
	for i, t := range tails {
		if wants.After = append(wants.After, t.after.position()); string(ids[i]) == "$" {
			ids[i] = t.after.appendTo(nil)
		}
	}
	c.WaitFor(wants)
}
