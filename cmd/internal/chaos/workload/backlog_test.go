package workload

import (
	"strings"
	"testing"

	"raftlist/cmd/internal/respclient"
)

func TestAWrongStretchOfTheBacklogIsFound(t *testing.T) {
	b, key := NewBacklog(1, 7), backlogKeys[1]
	job, last := func(number int) string { return b.job(key, number) }, b.length-1
	for _, c := range []struct {
		jobs      []string
		first     int
		complaint string
	}{
		{[]string{job(3), job(4)}, anyJob, ""},
		{[]string{job(last), job(0)}, last, ""},
		{[]string{job(3), job(4)}, 2, "job 3 in place of job 2"},
		{[]string{job(3), job(5)}, anyJob, "job 5 in place of job 4"},
		{[]string{job(3), job(3)}, anyJob, "job 3 in place of job 4"},
		{[]string{job(3)}, anyJob, "1 jobs in place of 2"},
		{[]string{job(3), job(4)[:jobBytes-1] + "!"}, anyJob, "has changed"},
		{[]string{job(3), b.job(backlogKeys[2], 4)}, anyJob, "has changed"},
	} {
		reply := respclient.Reply{Kind: respclient.Array}
		for _, text := range c.jobs {
			reply.Items = append(reply.Items, respclient.Reply{Kind: respclient.Bulk, Text: []byte(text)})
		}
		if got := b.complaint(key, reply, c.first, 2); (got == "") != (c.complaint == "") || !strings.Contains(got, c.complaint) {
			t.Errorf("got %q, want %q", got, c.complaint)
		}
	}
}
