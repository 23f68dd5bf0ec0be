package backlog

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// minJobBytes is the word that no two jobs share.
const minJobBytes = 8

// appendJob appends job n of a queue, which cannot be compressed. Each word is a bijective
// mix (SplitMix64's) of a counter, so jobs differ, and any can be made again to check it.
func appendJob(buf []byte, queue int, n int64, size int) []byte {
	end := len(buf) + size
	buf = slices.Grow(buf, size+8)
	for state := uint64(queue)<<40 | uint64(n); len(buf) < end; {
		state += 0x9e3779b97f4a7c15
		word := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		word = (word ^ word>>27) * 0x94d049bb133111eb
		buf = binary.LittleEndian.AppendUint64(buf, word^word>>31)
	}
	return buf[:end]
}

// span is a queue's jobs from first up to end.
type span struct {
	key        string
	queue      int
	first, end int64
}

func (s span) length() int64 { return s.end - s.first }

// pipeline is commands being put together, with a check for each reply.
type pipeline struct {
	jobBytes int
	encoded  []byte
	checks   []func(*respclient.Reply) error
	reply    respclient.Reply
	job      []byte
}

// add appends a command whose last arguments are the jobs of a span.
func (p *pipeline) add(check func(*respclient.Reply) error, jobs span, args ...string) {
	p.checks = append(p.checks, check)
	p.addHeader(respclient.Array, len(args)+int(jobs.length()))
	for _, arg := range args {
		p.addHeader(respclient.Bulk, len(arg))
		p.encoded = append(append(p.encoded, arg...), "\r\n"...)
	}
	for n := jobs.first; n < jobs.end; n++ {
		p.addHeader(respclient.Bulk, p.jobBytes)
		p.encoded = append(appendJob(p.encoded, jobs.queue, n, p.jobBytes), "\r\n"...)
	}
}

func (p *pipeline) addHeader(kind respclient.Kind, length int) {
	p.encoded = respclient.AppendHeader(p.encoded, kind, length)
}

// expect appends a command that must get a reply of this text.
func (p *pipeline) expect(want any, args ...string) {
	p.add(is(fmt.Sprint(want), args[0]), span{}, args...)
}

func is(want, command string) func(*respclient.Reply) error {
	return func(reply *respclient.Reply) error {
		if reply.String() != want {
			return fmt.Errorf("%w instead of %s", traffic.WrongReply(command, *reply), want)
		}
		return nil
	}
}

// checkJobs compares every byte of what was taken with the span.
func (p *pipeline) checkJobs(s span, taken []respclient.Reply, jobIn func(item *respclient.Reply) []byte) error {
	if int64(len(taken)) != s.length() {
		return fmt.Errorf("%s gave %d jobs instead of %d", s.key, len(taken), s.length())
	}
	for i := range taken {
		n := s.first + int64(i)
		if p.job = appendJob(p.job[:0], s.queue, n, p.jobBytes); !bytes.Equal(jobIn(&taken[i]), p.job) {
			return fmt.Errorf("job %d of %s is out of order or changed", n, s.key)
		}
	}
	return nil
}

// exchange sends the commands, checks their replies and empties the pipeline.
func (p *pipeline) exchange(conn *respclient.Conn) error {
	if _, err := conn.Write(p.encoded); err != nil {
		return err
	}
	for _, check := range p.checks {
		if err := conn.ReceiveInto(&p.reply); err != nil {
			return err
		}
		if err := check(&p.reply); err != nil {
			return err
		}
	}
	p.encoded, p.checks = p.encoded[:0], p.checks[:0]
	return nil
}
