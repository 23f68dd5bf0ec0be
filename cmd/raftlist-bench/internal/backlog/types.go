package backlog

import (
	"strconv"

	"raftlist/cmd/internal/respclient"
)

// dataType is the commands for a queue of one type. A span is what a command acts on, and held is the whole queue after it.
type dataType interface {
	create(p *pipeline, key string)
	push(p *pipeline, s, held span)
	take(p *pipeline, s span)
	keepLast(p *pipeline, held span)
	count(p *pipeline, held span)
}

type list struct{}

func (list) create(*pipeline, string) {}

func (list) push(p *pipeline, s, held span) {
	p.add(is(strconv.FormatInt(held.length(), 10), "RPUSH"), s, "RPUSH", s.key)
}

func (list) take(p *pipeline, s span) {
	p.add(func(reply *respclient.Reply) error {
		return p.checkJobs(s, reply.Items, func(item *respclient.Reply) []byte { return item.Text })
	}, span{}, "LPOP", s.key, strconv.FormatInt(s.length(), 10))
}

func (list) keepLast(p *pipeline, held span) { p.expect("OK", "LTRIM", held.key, "-1", "-1") }

func (list) count(p *pipeline, held span) { p.expect(held.length(), "LLEN", held.key) }

// stream has one group, whose consumer acknowledges what it has read and trims it away.
type stream struct{}

const group = "workers"

func entryID(n int64) string { return strconv.FormatInt(n+1, 10) + "-0" }

func (stream) create(p *pipeline, key string) {
	p.expect("OK", "XGROUP", "CREATE", key, group, "0", "MKSTREAM")
}

func (stream) push(p *pipeline, s, _ span) {
	for n := s.first; n < s.end; n++ {
		id := entryID(n)
		p.add(is(id, "XADD"), span{queue: s.queue, first: n, end: n + 1}, "XADD", s.key, id, "job")
	}
}

func (stream) take(p *pipeline, s span) {
	p.add(func(reply *respclient.Reply) error {
		return p.checkJobs(s, itemAt(reply, 0, 1).Items, func(entry *respclient.Reply) []byte { return itemAt(entry, 1, 1).Text })
	}, span{}, "XREADGROUP", "GROUP", group, "worker", "COUNT", strconv.FormatInt(s.length(), 10), "STREAMS", s.key, ">")
	acknowledge := []string{"XACK", s.key, group}
	for n := s.first; n < s.end; n++ {
		acknowledge = append(acknowledge, entryID(n))
	}
	p.expect(s.length(), acknowledge...)
	p.expect(s.length(), "XTRIM", s.key, "MINID", entryID(s.end))
}

// itemAt follows a path of indexes, and gives an empty reply if there is nothing.
func itemAt(reply *respclient.Reply, path ...int) *respclient.Reply {
	for _, i := range path {
		if i >= len(reply.Items) {
			return &respclient.Reply{}
		}
		reply = &reply.Items[i]
	}
	return reply
}

func (stream) keepLast(p *pipeline, held span) {
	p.expect(held.length()-1, "XTRIM", held.key, "MAXLEN", "1")
}

func (stream) count(p *pipeline, held span) { p.expect(held.length(), "XLEN", held.key) }
