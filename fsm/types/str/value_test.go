package str

import "testing"

func TestAppendingBetweenSnapshotsRarelyCopies(t *testing.T) {
	value, copies := newString([]byte("x")), 0
	for range 10_000 {
		frozen := value
		value = frozen.Clone().(*stringValue)
		value.write(nil, len(value.content), []byte("y"))
		if &value.content[0] != &frozen.content[0] {
			copies++
		}
	}
	if len(value.content) != 10_001 || copies > 50 {
		t.Errorf("%d bytes took %d copies", len(value.content), copies)
	}
}
