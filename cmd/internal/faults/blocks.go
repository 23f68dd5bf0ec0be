package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"raftlist/cmd/internal/localcluster"
)

// BlockHarm is what can happen to a file of blocks. It reads as the start of a sentence about that file.
type BlockHarm string

// The ways to damage a block.
const (
	FlipInBlock BlockHarm = "flipped a bit in"
	CutBlock    BlockHarm = "cut short"
	DeleteBlock BlockHarm = "deleted"
)

// DamageBlock harms each file in a stopped node's block store that has the content, at that content.
// The store also holds blocks that are no longer used, where damage would mean nothing.
func DamageBlock(node *localcluster.Node, content string, harm BlockHarm, random *rand.Rand) error {
	if node.Running() {
		return fmt.Errorf("stop %s before damaging its blocks", node.Name)
	}
	paths, err := filepath.Glob(filepath.Join(node.DataDir, blocksFolder, "*"))
	if err != nil {
		return err
	}
	harmed := false
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if !bytes.Contains(stored, []byte(content)) {
			continue
		}
		harmed = true
		if err := harm.inflict(path, stored, []byte(content), random); err != nil {
			return err
		}
	}
	if !harmed {
		return errors.New(node.Name + " has no block with the value that was to be damaged")
	}
	return nil
}

func (h BlockHarm) inflict(path string, stored, content []byte, random *rand.Rand) error {
	within := random.IntN(len(content))
	switch h {
	case DeleteBlock:
		return os.Remove(path)
	case CutBlock:
		return os.Truncate(path, int64(bytes.Index(stored, content)+within))
	default:
		flipped := bytes.Clone(content)
		flipped[within] ^= 1 << random.IntN(8)
		return os.WriteFile(path, bytes.ReplaceAll(stored, content, flipped), 0o600)
	}
}

// BlockFileBytes is the size of the files in a node's block store.
func BlockFileBytes(node *localcluster.Node) (total int) {
	files, _ := os.ReadDir(filepath.Join(node.DataDir, blocksFolder)) // A node that has sealed nothing has no such folder.
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			total += int(info.Size())
		}
	}
	return total
}
