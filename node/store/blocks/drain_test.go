package blocks

import (
	"testing"
	"time"
)

func TestOnlyFastReadingWithLittleWritingIsADrain(t *testing.T) {
	const megabyte, tableBytes = 1 << 20, 4 << 20
	now := traffic{at: time.Now()}
	gauge := drainGauge{last: now}
	for _, c := range []struct {
		what          string
		lasts         time.Duration
		read, written int64
		want          bool
	}{
		{"a slow consumer", 10 * time.Second, 100, 0, false},
		{"a drain", time.Second, 100, 0, true},
		{"a short pause in it", drainInterval / 2, 0, 0, true},
		{"its end", drainInterval, 0, 0, false},
		{"a steady flow", time.Second, 100, 100, false},
		{"a drain beside a trickle of new jobs", time.Second, 100, 10, true},
	} {
		now = traffic{now.at.Add(c.lasts), now.readBytes + c.read*megabyte, now.writtenBytes + c.written*megabyte}
		if got := gauge.observe(now, tableBytes); got != c.want {
			t.Errorf("%s: draining is %v", c.what, got)
		}
	}
}

func TestGarbageWaitsOnlyOnARoomyDiskAndWithinABound(t *testing.T) {
	if !mayPutOff(1<<30, 2<<30) || mayPutOff(2<<30, 1<<30) || mayPutOff(17<<30, 1<<40) {
		t.Error("the wrong garbage is put off")
	}
}

func TestSpaceComesBackAfterADrain(t *testing.T) {
	f := newFixture(t)
	f.fill(640)
	for began := time.Now(); time.Since(began) < drainInterval; {
		f.check()
	}
	f.sweep(func(uint64) bool { return false })
	f.await("the tables to go", func() bool { return len(f.files("*.sst")) == 0 })
}
