package store

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"raftlist/node/refusal"
)

const (
	// A boot number is the time in milliseconds, followed by bootRandomBits.
	bootRandomBits = 20
	keptStarts     = 32
)

// ErrEarlierCopy reports a directory that lacks something which its node is known to have saved.
var ErrEarlierCopy = errors.New("is an earlier copy")

// Stamp says how far a node had got during one of its starts: it had saved Term, and
// during that term its log held what that term's leader had up to Index. Unlike the end
// of a log, which can be cut, that pair never falls. Boot is 0 if the start is unknown.
type Stamp struct{ Boot, Term, Index uint64 }

func compareProgress(a, b Stamp) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index))
}

// start is one opening of the directory. Builds that do not record starts drop the
// whole list, so those in it followed one another directly.
type start struct {
	Boot uint64
	// Found is the boot number, term and last index that the directory held.
	Found Stamp
}

// nextBoot follows the clock, so that a start on an earlier copy does not repeat a number
// that the copy has forgotten. The random part is for a clock that was set back with it.
func nextBoot(previous uint64, now time.Time) uint64 {
	if millis := now.UnixMilli(); millis > 0 && millis < math.MaxInt64>>bootRandomBits {
		previous = max(previous, uint64(millis)<<bootRandomBits)
	}
	return previous + 1 + rand.Uint64N(1<<bootRandomBits)
}

func (d *Dir) countStart() error {
	found := d.reach()
	return d.identity.update(func(record *identityRecord) {
		record.Boot = nextBoot(record.Boot, time.Now())
		kept := record.Starts[max(len(record.Starts)-keptStarts+1, 0):]
		record.Starts = append(slices.Clip(kept), start{record.Boot, found})
	})
}

// reach is the highest stamp that can be true of the directory. It reads in this order because
// entries leave the log only after a snapshot has taken them over or the term has risen.
func (d *Dir) reach() Stamp {
	index := d.log.span().last
	index = max(index, d.SnapshotIndex())
	return Stamp{Boot: d.Boot(), Term: d.stable.term.Load(), Index: index}
}

// Stamp returns this node's start and term. It never waits for the disk.
func (d *Dir) Stamp() Stamp { return Stamp{Boot: d.Boot(), Term: d.stable.term.Load()} }

// CheckStamps compares what a source has seen of this node with the directory. If that lacks any
// of it, the error is an ErrEarlierCopy, and so is that of every later call, after any restart.
func (d *Dir) CheckStamps(source string, seen ...Stamp) error {
	for _, stamp := range seen {
		if lack := d.lacks(stamp); lack != "" {
			return d.MarkEarlierCopy(source + " shows " + lack)
		}
	}
	return d.EarlierCopy()
}

// MarkEarlierCopy records what has shown the directory to be one, and returns an ErrEarlierCopy.
func (d *Dir) MarkEarlierCopy(finding string) error {
	if !d.earlierCopy.CompareAndSwap(nil, &finding) {
		return d.EarlierCopy()
	}
	return errors.Join(d.EarlierCopy(), d.identity.update(func(record *identityRecord) { record.EarlierCopy = finding }))
}

// lacks judges a stamp by what the next start found, so nothing that a copy has done since can cover a loss up.
func (d *Dir) lacks(seen Stamp) string {
	had, starts := d.reach(), d.identity.current().Starts
	if next := slices.IndexFunc(starts, func(s start) bool { return s.Boot > seen.Boot }); next >= 0 {
		had = starts[next].Found
	}
	switch {
	case seen.Boot > had.Boot:
		return "a start of this node that the directory does not know"
	case compareProgress(seen, had) > 0:
		return fmt.Sprintf("that this node had got further than term %d and entry %d, where the directory stood", had.Term, had.Index)
	}
	return ""
}

// EarlierCopy returns an ErrEarlierCopy if the directory was ever found to be one.
func (d *Dir) EarlierCopy() error {
	finding := d.earlierCopy.Load()
	if finding == nil {
		return nil
	}
	return refusal.Mark(fmt.Errorf("data directory %s %w of this node's data, as after a disk or virtual machine was rolled back: %s. "+
		"Move it aside and start the node on an empty directory with the same flags: it rejoins as a new member and catches up from the others "+
		"(if most of them are lost or rolled back too, see `raftlist recover --help`)", d.path, ErrEarlierCopy, *finding))
}
