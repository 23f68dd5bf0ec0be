package importer

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

const (
	// scratchMillis is how long the scratch key outlives an import that was interrupted.
	scratchMillis = "600000"
	// maxKeyBytes leaves room for any element in the transaction that names the key.
	maxKeyBytes = pipelineBytes / 2
	// missingTTL is what PTTL replies for a key that does not exist.
	missingTTL = -2
)

// copyIfSmall queues the reading of a key. One that fits a single command is then written in one transaction.
func (im *importer) copyIfSmall(it item, isLarge func()) {
	asked := time.Now()
	im.source.addTransaction(func(replies []respclient.Reply) error {
		if len(replies) == 0 || replies[1].Kind == respclient.Error {
			im.skip(it.key, changed)
			return nil
		}
		args, next := it.parse(replies[1], ends)
		switch runs, ok := it.split(args); {
		case replies[0].Int == missingTTL:
			im.skip(it.key, gone)
		case !ok:
			im.skip(it.key, tooLarge)
		case next != ends || len(runs) != 1:
			isLarge()
		default:
			im.publish(it.key, replies[0].Int, asked, im.write(it, args))
		}
		return im.target.flushIfFull()
	}, []string{"PTTL", it.key}, it.read(it.key, ends))
}

func (im *importer) write(it item, args []string) []string {
	return append([]string{it.write, im.scratch}, args...)
}

// publish queues the transaction that gives the scratch key its expiry and its name, and leaves no
// scratch key whatever happens. Expiry is by time left, so the two servers' clocks need not agree.
func (im *importer) publish(key string, ttlMillis int64, asked time.Time, writes ...[]string) {
	expiry, rename := []string{"PERSIST", im.scratch}, "RENAMENX"
	if ttlMillis >= 0 {
		expiry = []string{"PEXPIRE", im.scratch, strconv.FormatInt(max(1, ttlMillis-time.Since(asked).Milliseconds()), 10)}
	}
	if im.Replace {
		rename = "RENAME"
	}
	im.target.addTransaction(func(replies []respclient.Reply) error {
		if failed := slices.IndexFunc(replies, isError); failed >= 0 {
			im.skip(key, refusedWith(replies[failed]))
		} else if renamed := replies[len(replies)-2]; renamed.Kind == respclient.Integer && renamed.Int == 0 {
			im.skip(key, present)
		} else {
			im.report.Copied++
		}
		return nil
	}, append(writes, expiry, []string{rename, im.scratch, key}, []string{"DEL", im.scratch})...)
}

func isError(reply respclient.Reply) bool { return reply.Kind == respclient.Error }

// copyLarge copies a key in pieces. WATCH shows whether they are all of one version of it.
func (im *importer) copyLarge(it item) error {
	im.source.add(ignore, "WATCH", it.key)
	problem, err := im.copyPieces(it)
	if err != nil {
		return err
	}
	var source []respclient.Reply
	asked := time.Now()
	im.source.addTransaction(func(replies []respclient.Reply) error { source = replies; return nil },
		[]string{"PTTL", it.key}, []string{it.length, it.key})
	if err := im.source.flush(); err != nil {
		return err
	}
	length, err := im.target.do(it.length, im.scratch)
	switch {
	case err != nil:
		return err
	case problem != reason{}:
	case len(source) == 0 || isError(source[1]) || source[0].Int == missingTTL || source[1].Int != length.Int:
		problem = changed
	default:
		im.publish(it.key, source[0].Int, asked)
		return nil
	}
	im.skip(it.key, problem)
	im.target.add(ignore, "DEL", im.scratch)
	return nil
}

func (im *importer) copyPieces(it item) (problem reason, err error) {
	noteRefusal := func(replies []respclient.Reply) error {
		if isError(replies[0]) {
			problem = refusedWith(replies[0])
		}
		return nil
	}
	for cursor, elements := ends, 0; ; {
		var piece respclient.Reply
		im.source.addRisky(into(&piece), it.read(it.key, cursor)...)
		if err := im.source.flush(); err != nil || isError(piece) {
			return changed, err
		}
		args, next := it.parse(piece, cursor)
		runs, ok := it.split(args)
		if !ok {
			return tooLarge, im.target.flush()
		}
		for _, run := range runs {
			im.target.addTransaction(noteRefusal, im.write(it, run), []string{"PEXPIRE", im.scratch, scratchMillis})
			if err := im.target.flushIfFull(); err != nil {
				return problem, err
			}
		}
		if cursor = next; cursor == ends || problem != (reason{}) {
			err := im.target.flush()
			return problem, err
		}
		elements += len(args) / it.width
		im.Progress(fmt.Sprintf("%s, and %d elements of %.60q", im.position(), elements, it.key))
	}
}
