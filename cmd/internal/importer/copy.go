package importer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"raftlist/cmd/internal/respclient"
)

const (
	// missingTTL is what PTTL replies for a key that does not exist.
	missingTTL = -2
	// largeSamples is how many elements, or nodes of a list, MEMORY USAGE may visit in one large key. Redis stands still meanwhile.
	largeSamples = "200000"
)

// part is some of a value.
type part interface {
	// commands add it to a key, unless it is more than the target takes.
	commands(key string) (commands [][]string, fits bool)
	// probes find out whether a key of the target has it.
	probes(key string) []probe
	// bytes is about the size of the replies to the probes.
	bytes() int
}

// destination takes one key's value from the source. Its commands go to the target in the order of the calls.
type destination interface {
	take(part)
	// require follows the parts, with a test of the whole value.
	require(func(key string) probe)
	// settled reports that further pieces would make no difference.
	settled() bool
	// finish follows the pieces, with what the source said of the key when it was asked. It counts the key in the report.
	finish(length, ttlMillis int64, asked time.Time) error
	// abandon follows pieces that turn out to be of no use.
	abandon()
}

func (im *importer) destinationOf(it item) destination {
	if it.present {
		return &comparison{im: im, item: it}
	}
	return &writing{im: im, item: it}
}

// replyBytes is a generous guess at the size of a whole value as a reply. Redis stores numbers in fewer bytes than it sends.
func (it item) replyBytes() int { return 4*it.storedBytes + len(it.key) + 1<<10 }

// copyValues reads small keys several at a time, and then the others in pieces.
func (im *importer) copyValues(items []item) error {
	var large []item
	inFlight := 0
	for _, it := range items {
		if it.isStream() || it.replyBytes() > im.source.flightBytes() {
			large = append(large, it)
			continue
		}
		if inFlight += it.replyBytes(); inFlight > im.source.flightBytes() {
			if err := im.source.flush(); err != nil {
				return err
			}
			if err := im.source.inspectIfDue(); err != nil {
				return err
			}
			inFlight = it.replyBytes()
		}
		im.copyIfSmall(it, func() { large = append(large, it) })
	}
	if err := im.source.flush(); err != nil {
		return err
	}
	for _, it := range large {
		if err := im.copyLarge(it); err != nil {
			return fmt.Errorf("at db%d %.200q: %w", im.db, it.key, err)
		}
	}
	return im.target.flush()
}

// copyIfSmall queues the reading of a key, which is copied if it comes in one piece.
func (im *importer) copyIfSmall(it item, isLarge func()) {
	asked, whole := time.Now(), span{ends, pieceElements}
	im.source.addTransaction(func(replies []respclient.Reply) error {
		if len(replies) == 0 {
			return fmt.Errorf("%s aborted a transaction that watched no key", im.source.name)
		}
		ttl, length, value := replies[0], replies[1], replies[2]
		switch args, next := it.parse(value, whole); {
		case ttl.Int == missingTTL:
			im.report.gone++
		case isError(value) || value.Kind == respclient.Integer || next != ends:
			isLarge() // Reading it in pieces also tells one error from another.
		default:
			to := im.destinationOf(it)
			to.take(piece{it.kind, whole, args})
			if err := to.finish(length.Int, ttl.Int, asked); err != nil {
				return err
			}
		}
		return im.target.flushIfFull()
	}, []string{"PTTL", it.key}, []string{it.length, it.key}, im.source.within(it.replyBytes(), it.read(it.key, whole)))
}

// copyLarge copies a key in pieces. WATCH shows whether they are all of one version of it.
func (im *importer) copyLarge(it item) error {
	var length, stored respclient.Reply
	im.source.add(ignore, "WATCH", it.key)
	im.source.addRisky(into(&length), it.length, it.key)
	im.source.add(into(&stored), "MEMORY", "USAGE", it.key, "SAMPLES", largeSamples)
	if err := im.source.flush(); err != nil {
		return err
	}
	if isError(length) && !isWrongType(length) {
		return im.source.refusal(it.length, length)
	}
	to := im.destinationOf(it)
	fits := it.length != "STRLEN" || length.Int <= maxElementBytes
	copyParts, steady := im.copyPieces, !isError(length)
	if it.isStream() {
		copyParts = im.copyStream
	}
	if fits && steady {
		err := copyParts(it, newPace(int(length.Int), int(stored.Int), im.pieceBytes()), to)
		if steady = !errors.Is(err, errStreamChanged); steady && err != nil {
			return err
		}
	}
	// The expiry is asked for outside the transaction too, since a key that has expired aborts that.
	unchanged, asked := false, time.Now()
	im.source.addTransaction(func(replies []respclient.Reply) error { unchanged = len(replies) > 0; return nil }, []string{"PTTL", it.key})
	ttl, err := im.source.do("PTTL", it.key)
	switch {
	case err != nil:
		return err
	case ttl.Int == missingTTL:
		im.report.gone++
	case !unchanged || !steady:
		im.skip(it.key, changed)
	case !fits:
		im.skip(it.key, tooLarge)
	default:
		return to.finish(length.Int, ttl.Int, asked)
	}
	to.abandon()
	return nil
}

// pieceBytes is the size to aim for, which leaves a margin for elements that are larger than those before them.
func (im *importer) pieceBytes() int { return im.source.flightBytes() / 4 }

func (im *importer) copyPieces(it item, pace pace, to destination) error {
	for cursor, elements := ends, 0; ; {
		reply, count, err := im.source.readPiece(pace.count, func(count int) []string { return it.read(it.key, span{cursor, count}) })
		switch {
		case err != nil || isWrongType(reply): // WATCH has seen the latter.
			return err
		case isError(reply):
			return im.source.refusal("a read", reply)
		}
		p := piece{kind: it.kind, span: span{cursor, count}}
		p.args, cursor = it.parse(reply, p.span)
		to.take(p)
		if err := im.target.flushIfFull(); err != nil || cursor == ends || to.settled() {
			return err
		}
		pace.advance(count, len(p.args)/it.width, p.bytes(), im.pieceBytes())
		elements += len(p.args) / it.width
		im.progressWithin(it.key, elements)
	}
}

func (im *importer) progressWithin(key string, elements int) {
	im.Progress(fmt.Sprintf("%s, and %d elements of %.60q", im.position(), elements, key))
}

func isError(reply respclient.Reply) bool { return reply.Kind == respclient.Error }

func isWrongType(reply respclient.Reply) bool {
	return isError(reply) && strings.Contains(string(reply.Text), "WRONGTYPE")
}

// isAbsent reports an error which says that a key is not what a command takes it for, or lacks a group.
func isAbsent(reply respclient.Reply) bool {
	text := string(reply.Text)
	return isWrongType(reply) || isError(reply) && (strings.Contains(text, "NOGROUP") || strings.Contains(text, "no such key"))
}
