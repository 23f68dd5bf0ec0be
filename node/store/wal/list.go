package wal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"

	"raftlist/node/store/disk"
)

const segmentListFile = "segments"

// segmentList is raft-wal's metadata, as a sealed record. Its own bbolt file
// has no checksum, and is silently made anew when it is missing.
type segmentList struct {
	files *fileSystem
	state types.PersistentState // as of opening
	// tailID is that of the last segment in the file.
	tailID uint64
}

// listRecord is the content of the file.
type listRecord struct {
	types.PersistentState
	TailSalt salt `json:",omitempty"`
}

func (l *segmentList) read() error {
	content, err := disk.ReadSealed(l.files.path(segmentListFile))
	if err != nil {
		return err
	}
	var record listRecord
	if err := json.Unmarshal(content, &record); err != nil {
		return err
	}
	if l.state = record.PersistentState; len(l.state.Segments) == 0 {
		return errors.New("it lists no segment")
	}
	l.tailID, l.files.tailSalt = l.tail().ID, record.TailSalt
	// A segment is listed before it is created.
	present, err := segment.NewFiler(l.files.folder, l.files).List()
	for id := range present {
		if id >= l.state.NextSegmentID {
			return disk.ErrRolledBack
		}
	}
	return err
}

func (l *segmentList) tail() *types.SegmentInfo { return &l.state.Segments[len(l.state.Segments)-1] }

func (l *segmentList) tailName() string { return segment.FileName(*l.tail()) }

// sealTail lists a new segment after one that was closed just before a crash.
// raft-wal would keep that one as its tail, and refuse every append.
func (l *segmentList) sealTail(found tailSegment) {
	tail, now := l.tail(), time.Now()
	next := tail.BaseIndex + found.entries
	tail.MaxIndex, tail.IndexStart, tail.SealTime = next-1, found.indexStart, now
	l.state.Segments = append(l.state.Segments, types.SegmentInfo{
		ID: l.state.NextSegmentID, BaseIndex: next, MinIndex: next, Codec: tail.Codec, CreateTime: now, SizeLimit: uint32(l.files.segmentBytes),
	})
	l.state.NextSegmentID++
}

func (l *segmentList) Load(string) (types.PersistentState, error) { return l.state, nil }

// CommitState comes before a new segment's file is made.
func (l *segmentList) CommitState(state types.PersistentState) error {
	// raft-wal carries on after it has failed to start a segment, with a state that is older than the file's or its salt.
	if err := l.files.firstFailure(nil); err != nil {
		return err
	}
	if id := state.Segments[len(state.Segments)-1].ID; id != l.tailID {
		if l.tailID, l.files.tailSalt = id, 0; l.files.reuses() {
			l.files.tailSalt = newSalt()
		}
	}
	body, err := json.Marshal(listRecord{state, l.files.tailSalt})
	if err == nil {
		err = disk.ReplaceFile(l.files.path(segmentListFile), disk.Seal(body))
	}
	return l.files.firstFailure(err)
}

// removeLeftovers deletes the temporary files of interrupted commits.
func (l *segmentList) removeLeftovers() error {
	leftovers, err := fs.Glob(os.DirFS(l.files.folder), "."+segmentListFile+"*")
	return errors.Join(err, disk.RemoveAll(l.files.folder, leftovers))
}

func (*segmentList) GetStable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }
func (*segmentList) SetStable(_, _ []byte) error      { return errors.ErrUnsupported }
func (*segmentList) Close() error                     { return nil }
