package importer

import (
	"cmp"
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
	// held is the last writes. A single one goes with the renaming, so a small key takes one transaction.
	held      [][]string
	heldBytes int
	problem   shortfall
	// inPieces says that the scratch key outlasts a transaction.
	inPieces bool
}

func (w *writing) take(p part) {
	commands, fits := p.commands(w.im.scratch)
	if !fits {
		w.fail(tooLarge)
	}
	for _, command := range commands {
		bytes := commandBytes(command)
		if w.heldBytes+bytes > pipelineBytes || len(w.held) == pieceElements {
			w.sendHeld()
		}
		w.held, w.heldBytes = append(w.held, command), w.heldBytes+bytes
	}
}

func (w *writing) require(whole func(key string) probe) {
	w.sendHeld()
	whole(w.im.scratch).send(w.im.target, func() { w.fail(shortfall{text: "raftlist's copy did not come out the same; import again"}) })
}

// fail keeps the first problem, from which the others follow.
func (w *writing) fail(problem shortfall) { w.problem = cmp.Or(w.problem, problem) }

func (w *writing) sendHeld() {
	if w.held == nil {
		return
	}
	w.im.target.addTransaction(func(replies []respclient.Reply) error {
		if failed := slices.IndexFunc(replies, isError); failed >= 0 {
			w.fail(refusedWith(replies[failed]))
		}
		return nil
	}, append(w.held, []string{"PEXPIRE", w.im.scratch, scratchMillis})...)
	w.held, w.heldBytes, w.inPieces = nil, 0, true
}

func (w *writing) settled() bool { return w.problem != shortfall{} }

func (w *writing) finish(length, ttlMillis int64, asked time.Time) error {
	if w.inPieces || len(w.held) > 1 {
		w.sendHeld()
		built, err := w.im.target.do(w.length, w.im.scratch)
		if err != nil {
			return err
		}
		if built.Int != length {
			w.fail(shortfall{text: fmt.Sprintf("its %s is not the same in raftlist as in Redis; import again", w.length)})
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
