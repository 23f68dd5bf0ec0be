// Package importer copies keys from a running Redis into a cluster, as a client of both.
//
// A value is built under a scratch key and then renamed, so a key appears whole or not at all. No command
// is ever sent twice: an unknown outcome ends the import, and the next one finds the key there or missing.
package importer

import (
	"context"
	"crypto/rand"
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
	// Progress is told now and then how far the job is.
	Progress func(string)
}

// AllDatabases is a value for Job.Database.
const AllDatabases = -1

type importer struct {
	Job
	source, target *pipeline
	supported      map[string]kind
	scratch        string
	db             int
	total          int
	report         *Report
}

// Run copies the keys. The report says what was done even if there is an error.
func (job Job) Run(ctx context.Context) (*Report, error) {
	defer context.AfterFunc(ctx, func() { _, _ = job.Source.Close(), job.Target.Close() })()
	im := &importer{Job: job, source: &pipeline{name: "Redis", conn: job.Source}, target: &pipeline{name: "raftlist", conn: job.Target},
		supported: map[string]kind{}, scratch: "raftlist:import:" + rand.Text(), report: &Report{skipped: map[reason]*skips{}}}
	return im.report, im.run()
}

func (im *importer) run() error {
	for name, kind := range kinds {
		im.target.add(func(reply respclient.Reply) error {
			if len(reply.Items) == 2 && reply.Items[0].Kind != respclient.Null && reply.Items[1].Kind != respclient.Null {
				im.supported[name] = kind
			}
			return nil
		}, "COMMAND", "INFO", kind.write, kind.length)
	}
	if err := im.target.flush(); err != nil {
		return err
	}
	info, err := im.source.do("INFO", "keyspace")
	if err != nil {
		return err
	}
	var databases []int
	for line := range strings.Lines(string(info.Text)) {
		var db, keys int
		if _, err := fmt.Sscanf(line, "db%d:keys=%d", &db, &keys); err == nil && slices.Contains([]int{AllDatabases, db}, im.Database) {
			databases, im.total = append(databases, db), im.total+keys
		}
	}
	for _, im.db = range databases {
		if err := im.copyDatabase(); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) copyDatabase() error {
	var selected respclient.Reply
	im.source.add(ignore, "SELECT", strconv.Itoa(im.db))
	im.target.addRisky(into(&selected), "SELECT", strconv.Itoa(im.db))
	if err := im.target.flush(); err != nil {
		return err
	}
	for cursor := ends; ; {
		page, err := im.source.do("SCAN", cursor, "COUNT", strconv.Itoa(pieceElements))
		if err != nil {
			return err
		}
		var keys []string
		if keys, cursor = parseScan(page, cursor); selected.Kind == respclient.Error {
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
	return fmt.Sprintf("%d of about %d keys done", im.report.Copied+im.report.Skipped, im.total)
}

func (im *importer) skip(key string, why reason) { im.report.skip(im.db, key, why) }

// item is a key to copy.
type item struct {
	key string
	kind
}

func (im *importer) copyKeys(keys []string) error {
	items, err := im.choose(keys)
	if err != nil {
		return err
	}
	var large []item
	for _, it := range items {
		im.copyIfSmall(it, func() { large = append(large, it) })
	}
	if err := im.source.flush(); err != nil {
		return err
	}
	for _, it := range large {
		if err := im.copyLarge(it); err != nil {
			return err
		}
	}
	return im.target.flush()
}

// choose leaves out the keys that need not be read.
func (im *importer) choose(keys []string) (items []item, err error) {
	for _, key := range keys {
		im.source.add(func(reply respclient.Reply) error {
			kind, supported := im.supported[reply.String()]
			switch {
			case reply.String() == "none":
				im.skip(key, gone)
			case !supported:
				im.skip(key, reason{text: "raftlist does not have the type " + reply.String()})
			case len(key) > maxKeyBytes:
				im.skip(key, tooLarge)
			case im.Replace:
				items = append(items, item{key, kind})
			default:
				im.target.add(func(found respclient.Reply) error {
					if found.Int > 0 {
						im.skip(key, present)
					} else {
						items = append(items, item{key, kind})
					}
					return nil
				}, "EXISTS", key)
			}
			return nil
		}, "TYPE", key)
	}
	if err = im.source.flush(); err == nil {
		err = im.target.flush()
	}
	return items, err
}
