package importer

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

// scratchMillis is how long the scratch key outlives an import that was interrupted.
const scratchMillis = "600000"

// writing is the destination that builds a key in the target.
type writing struct {
	im *importer
	item
	// held is the last write. It goes with the renaming, so a small key takes one transaction.
	held    [][]string
	problem shortfall
	// inPieces says that the scratch key outlasts a transaction.
	inPieces bool
}

func (w *writing) take(p piece) {
	runs, ok := w.split(p.args)
	if !ok {
		w.problem = tooLarge
	}
	for _, run := range runs {
		w.sendHeld()
		w.held = [][]string{append([]string{w.write, w.im.scratch}, run...)}
	}
}

func (w *writing) sendHeld() {
	if w.held == nil {
		return
	}
	w.im.target.addTransaction(func(replies []respclient.Reply) error {
		if isError(replies[0]) {
			w.problem = refusedWith(replies[0])
		}
		return nil
	}, w.held[0], []string{"PEXPIRE", w.im.scratch, scratchMillis})
	w.held, w.inPieces = nil, true
}

func (w *writing) settled() bool { return w.problem != shortfall{} }

func (w *writing) finish(length, ttlMillis int64, asked time.Time) error {
	if w.inPieces {
		w.sendHeld()
		built, err := w.im.target.do(w.length, w.im.scratch)
		if err != nil {
			return err
		}
		if !w.settled() && built.Int != length {
			w.problem = shortfall{text: fmt.Sprintf("its %s is not the same in raftlist as in Redis; import again", w.length)}
		}
	}
	if w.settled() {
		w.abandon()
		w.im.skip(w.key, w.problem)
	} else {
		w.publish(ttlMillis, asked)
	}
	return nil
}

func (w *writing) abandon() { w.im.target.add(ignore, "DEL", w.im.scratch) }

// publish queues the transaction that gives the scratch key its expiry and its name, and leaves no
// scratch key whatever happens. Expiry is by time left, so the two servers' clocks need not agree.
func (w *writing) publish(ttlMillis int64, asked time.Time) {
	im := w.im
	expiry, rename := []string{"PERSIST", im.scratch}, "RENAMENX"
	if ttlMillis >= 0 {
		expiry = []string{"PEXPIRE", im.scratch, strconv.FormatInt(max(1, ttlMillis-time.Since(asked).Milliseconds()), 10)}
	}
	if im.Replace {
		rename = "RENAME"
	}
	im.target.addTransaction(func(replies []respclient.Reply) error {
		if failed := slices.IndexFunc(replies, isError); failed >= 0 {
			im.skip(w.key, refusedWith(replies[failed]))
		} else if renamed := replies[len(replies)-2]; renamed.Kind == respclient.Integer && renamed.Int == 0 {
			im.skip(w.key, differs)
		} else {
			im.report.copied++
		}
		return nil
	}, append(w.held, expiry, []string{rename, im.scratch, w.key}, []string{"DEL", im.scratch})...)
}
