package wal

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestPaddingStaysAheadOfAppendsAndWithinTheSegment(t *testing.T) {
	const segmentBytes = 16 << 20
	file, err := os.Create(filepath.Join(t.TempDir(), "segment"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	random, segment := rand.New(rand.NewPCG(1, 2)), &segmentFile{File: file, size: segmentBytes}
	var want []byte
	padded := 0
	for len(want) < segmentBytes {
		if random.IntN(50) == 0 {
			segment = &segmentFile{File: file, size: segmentBytes} // as after a restart
		}
		appended := bytes.Repeat([]byte{byte(1 + random.IntN(255))}, 1<<random.IntN(18))
		if _, err := segment.WriteAt(appended, int64(len(want))); err != nil {
			t.Fatal(err)
		}
		want = append(want, appended...)
		if info, _ := file.Stat(); info.Size() > int64(len(want)) {
			padded++
		}
	}
	if padded == 0 {
		t.Fatal("no append had zeros after it")
	}
	if got, err := os.ReadFile(file.Name()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the file has %d bytes, which differ from the %d appended: %v", len(got), len(want), err)
	}
}
