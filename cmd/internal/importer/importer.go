// Package importer copies keys from a running Redis into a cluster, as a client of both.
//
// A value is built under a scratch key and then renamed, so a key appears whole or not at all. No command
// is ever sent twice: an unknown outcome ends the import, and the next one finds the key there or missing.
package importer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"raftlist/cmd/internal/respclient"
)

// Job is one import.
type Job struct {
	Source, Target *respclient.Conn
	// Database is the only one to copy, unless it is AllDatabases.
	Database int
	// Replace allows overwriting the target's keys.
	Replace bool
	// Allowed are the gaps that do not fail the job.
	Allowed []Gap
	// Progress is told now and then how far the job is.
	Progress func(string)
}

// AllDatabases is a value for Job.Database.
const AllDatabases = -1

// maxKeyBytes leaves room for any element in the transaction that names the key.
const maxKeyBytes = pipelineBytes / 2

type importer struct {
	Job
	source    *reader
	target    *pipeline
	supported map[string]kind
	scratch   string
	db        int
	total     int
	report    *Report
}

// Run copies the keys. The report says what was done even if there is an error, and is nil if the source was refused at the start.
func (job Job) Run(ctx context.Context) (*Report, error) {
	defer context.AfterFunc(ctx, func() { _, _ = job.Source.Close(), job.Target.Close() })()
	im := &importer{Job: job, source: &reader{name: "Redis", conn: job.Source, database: job.Database, allowed: job.Allowed},
		target: &pipeline{name: "raftlist", conn: job.Target}, supported: map[string]kind{}, scratch: "raftlist:import:" + rand.Text(),
		report: &Report{allowed: job.Allowed, reasons: map[shortfall]*skips{}}}
	if err := im.source.inspect(); err != nil {
		return nil, err
	}
	err := im.run()
	if refusal, ok := errors.AsType[respclient.ServerError](err); ok && strings.Contains(string(refusal), "OOM ") {
		// The scratch key may have taken all the room. If this fails too, it expires.
		_ = im.target.doLast("DEL", im.scratch)
	}
	if _, explained := errors.AsType[shortfall](err); err != nil && !explained {
		err = fmt.Errorf("%w; no key is half copied, and running it again adds the rest", cmp.Or(context.Cause(ctx), err))
	}
	return im.report, err
}

func (im *importer) run() error {
	for name, kind := range kinds {
		// COMMAND INFO would also list what the cluster's version does not allow yet.
		im.target.addRisky(func(reply respclient.Reply) error {
			switch text := string(reply.Text); {
			case !isError(reply):
				im.supported[name] = kind
			case !strings.Contains(text, "unknown command") && !strings.Contains(text, "needs cluster version"):
				return im.target.refusal(kind.length, reply)
			}
			return nil
		}, kind.length, im.scratch)
	}
	if err := im.target.flush(); err != nil {
		return err
	}
	im.total = im.source.info.total(im.Database).keys
	for _, im.db = range im.source.info.chosen(im.Database) {
		if err := im.copyDatabase(); err != nil {
			return err
		}
	}
	return im.source.confirm(im.Progress)
}

func (im *importer) copyDatabase() error {
	var selected respclient.Reply
	im.source.add(ignore, "SELECT", strconv.Itoa(im.db))
	im.target.addRisky(into(&selected), "SELECT", strconv.Itoa(im.db))
	if err := im.target.flush(); err != nil {
		return err
	}
	for cursor := ends; ; {
		page, _, err := im.source.readPiece(pieceElements, func(count int) []string { return []string{"SCAN", cursor, "COUNT", strconv.Itoa(count)} })
		if err != nil {
			return err
		} else if isError(page) {
			return im.source.refusal("SCAN", page)
		}
		var keys []string
		if keys, cursor = parseScan(page, span{}); isError(selected) {
			for _, key := range keys {
				im.skip(key, refusedWith(selected))
			}
		} else if err := im.copyKeys(keys); err != nil {
			return err
		}
		if im.Progress(im.position()); cursor == ends {
			return nil
		}
	}
}

func (im *importer) position() string {
	return fmt.Sprintf("%d of about %d keys done", im.report.done(), im.total)
}

func (im *importer) skip(key string, why shortfall) { im.report.skip(im.db, key, why) }

// item is a key to copy.
type item struct {
	key string
	kind
	// storedBytes is its size in the source's memory.
	storedBytes int
	// present says that the target has a key of this name, which is to stay.
	present bool
}

func (im *importer) copyKeys(keys []string) error {
	slices.Sort(keys)
	items, err := im.choose(slices.Compact(keys)) // SCAN can repeat itself.
	if err != nil {
		return err
	}
	return im.copyValues(items)
}

// choose leaves out the keys that cannot be copied, and measures the others.
func (im *importer) choose(keys []string) (items []item, err error) {
	for _, key := range keys {
		if len(key) > maxKeyBytes {
			im.skip(key, tooLarge)
			continue
		}
		var typeName respclient.Reply
		im.source.add(into(&typeName), "TYPE", key)
		im.source.add(func(stored respclient.Reply) error {
			switch kind, supported := im.supported[typeName.String()]; {
			case typeName.String() == "none":
				im.report.gone++
			case !supported:
				im.skip(key, lacksType(typeName.String()))
			default:
				items = append(items, item{key: key, kind: kind, storedBytes: int(stored.Int)})
			}
			return nil
		}, "MEMORY", "USAGE", key, "SAMPLES", strconv.Itoa(pieceElements))
	}
	if err := im.source.flush(); err != nil || im.Replace {
		return items, err
	}
	for i := range items {
		im.target.add(func(found respclient.Reply) error {
			items[i].present = found.Int > 0
			return nil
		}, "EXISTS", items[i].key)
	}
	return items, im.target.flush()
}
