package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
)

// bbolt's file format, version 2. Numbers are in the machine's byte order.
const (
	pageHeaderBytes   = 16 // id 8, kind 2, element count 2, overflow pages 4
	elementBytes      = 16
	bucketHeaderBytes = 16 // root page 8, sequence 8
	branchPage        = 1
	leafPage          = 2
	bucketElement     = 1

	metaRootAt     = 16
	metaPagesAt    = 40
	metaTxAt       = 48
	metaChecksumAt = 56
)

var errBadPage = errors.New("a page is malformed")

// checkPages checks the shape of a bbolt file before bbolt sees it. To find
// its free pages bbolt walks the tree as it opens, in a goroutine of its own,
// where a bad page would end the process with no chance to recover.
func checkPages(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	root, pages, err := readMeta(file)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if uint64(info.Size())/pageBytes < pages {
		return errors.New("it is cut short")
	}
	walk := pageWalk{file: file, seen: make([]bool, pages)}
	return walk.page(root, keyRange{}, true)
}

// readMeta picks the newer of the valid meta pages, as bbolt does.
func readMeta(file *os.File) (root, pages uint64, err error) {
	content := make([]byte, 2*pageBytes)
	if _, err := file.ReadAt(content, 0); err != nil {
		return 0, 0, fmt.Errorf("cannot read its header: %w", err)
	}
	order := binary.NativeEndian
	var newest []byte
	for _, meta := range [][]byte{content[pageHeaderBytes:], content[pageBytes+pageHeaderBytes:]} {
		sum := fnv.New64a()
		_, _ = sum.Write(meta[:metaChecksumAt])
		valid := sum.Sum64() == order.Uint64(meta[metaChecksumAt:])
		if valid && (newest == nil || order.Uint64(meta[metaTxAt:]) > order.Uint64(newest[metaTxAt:])) {
			newest = meta
		}
	}
	if newest == nil {
		return 0, 0, errors.New("it has no valid header")
	}
	return order.Uint64(newest[metaRootAt:]), order.Uint64(newest[metaPagesAt:]), nil
}

type pageWalk struct {
	file *os.File
	seen []bool
}

// keyRange is what a parent says of a child's keys. A nil end is open.
type keyRange struct{ first, below []byte }

type pageElement struct {
	key, value []byte // value only in a leaf
	flags      uint32 // only in a leaf
	child      uint64 // only in a branch
}

// page checks a subtree. Only the top-level tree holds buckets, and nothing else.
func (w *pageWalk) page(id uint64, keys keyRange, topLevel bool) error {
	page, err := w.read(id)
	if err != nil {
		return fmt.Errorf("page %d: %w", id, err)
	}
	return w.node(page, keys, topLevel)
}

func (w *pageWalk) read(id uint64) ([]byte, error) {
	if id < 2 || id >= uint64(len(w.seen)) {
		return nil, errBadPage
	}
	header := make([]byte, pageHeaderBytes)
	if _, err := w.file.ReadAt(header, int64(id)*pageBytes); err != nil {
		return nil, err
	}
	end := id + 1 + uint64(binary.NativeEndian.Uint32(header[12:]))
	if binary.NativeEndian.Uint64(header) != id || end > uint64(len(w.seen)) {
		return nil, errBadPage
	}
	for i := id; i < end; i++ {
		if w.seen[i] {
			return nil, errBadPage
		}
		w.seen[i] = true
	}
	page := make([]byte, (end-id)*pageBytes)
	_, err := w.file.ReadAt(page, int64(id)*pageBytes)
	return page, err
}

func (w *pageWalk) node(page []byte, keys keyRange, topLevel bool) error {
	elements, branch, err := parsePage(page)
	if err != nil {
		return err
	}
	if keys.first != nil && (len(elements) == 0 || !bytes.Equal(elements[0].key, keys.first)) {
		return errBadPage
	}
	for i, element := range elements {
		below := keys.below
		if i+1 < len(elements) {
			below = elements[i+1].key
		}
		switch {
		case below != nil && bytes.Compare(element.key, below) >= 0:
			err = errBadPage
		case branch:
			err = w.page(element.child, keyRange{first: element.key, below: below}, topLevel)
		case topLevel && element.flags == bucketElement:
			err = w.bucket(element.value)
		case topLevel || element.flags != 0:
			err = errBadPage
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bucket follows a bucket to its root page, or to the leaf stored within it.
func (w *pageWalk) bucket(value []byte) error {
	if len(value) < bucketHeaderBytes {
		return errBadPage
	}
	if root := binary.NativeEndian.Uint64(value); root != 0 {
		return w.page(root, keyRange{}, false)
	}
	return w.node(value[bucketHeaderBytes:], keyRange{}, false)
}

func parsePage(page []byte) (elements []pageElement, branch bool, err error) {
	if len(page) < pageHeaderBytes {
		return nil, false, errBadPage
	}
	order := binary.NativeEndian
	kind, count := order.Uint16(page[8:]), int(order.Uint16(page[10:]))
	branch = kind == branchPage && count > 0
	if (!branch && kind != leafPage) || pageHeaderBytes+count*elementBytes > len(page) {
		return nil, false, errBadPage
	}
	elements = make([]pageElement, count)
	for i := range elements {
		rest := page[pageHeaderBytes+i*elementBytes:]
		word := func(n int) uint64 { return uint64(order.Uint32(rest[4*n:])) }
		var keyAt, keyBytes, valueBytes uint64
		if branch {
			keyAt, keyBytes, elements[i].child = word(0), word(1), order.Uint64(rest[8:])
		} else {
			elements[i].flags, keyAt, keyBytes, valueBytes = order.Uint32(rest), word(1), word(2), word(3)
		}
		if keyBytes == 0 || keyAt+keyBytes+valueBytes > uint64(len(rest)) {
			return nil, false, errBadPage
		}
		elements[i].key, elements[i].value = rest[keyAt:][:keyBytes], rest[keyAt+keyBytes:][:valueBytes]
	}
	return elements, branch, nil
}
