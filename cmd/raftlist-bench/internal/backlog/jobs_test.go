package backlog

import (
	"bytes"
	"compress/flate"
	"errors"
	"testing"

	"raftlist/cmd/internal/respclient"
)

func TestJobsDifferAndDoNotCompress(t *testing.T) {
	const size = 100
	var all []byte
	seen := map[string]bool{}
	for queue := range 30 {
		for n := range int64(30) {
			all = appendJob(all, queue, n, size)
			seen[string(all[len(all)-size:])] = true
		}
	}
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.BestCompression) // fails only for a wrong level
	_, err := writer.Write(all)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	if len(seen) != 900 || len(all) != 900*size || compressed.Len() < len(all) {
		t.Errorf("%d different jobs in %d bytes, which compress to %d", len(seen), len(all), compressed.Len())
	}
}

func TestTakenJobsMustBeWholeAndInOrder(t *testing.T) {
	const size = 20
	job := func(n int64) respclient.Reply { return respclient.Reply{Text: appendJob(nil, 1, n, size)} }
	changed := job(6)
	changed.Text[size-1]++
	for name, c := range map[string]struct {
		taken []respclient.Reply
		right bool
	}{
		"right":   {[]respclient.Reply{job(5), job(6)}, true},
		"swapped": {[]respclient.Reply{job(6), job(5)}, false},
		"changed": {[]respclient.Reply{job(5), changed}, false},
		"short":   {[]respclient.Reply{job(5)}, false},
	} {
		p := pipeline{jobBytes: size}
		list{}.take(&p, span{queue: 1, first: 5, end: 7})
		if err := p.checks[0](&respclient.Reply{Items: c.taken}); (err == nil) != c.right {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
