package grow

import "testing"

func TestAppendKeepsEveryItem(t *testing.T) {
	var items []int
	for i := range 5 * stretch {
		items = Append(items, i)
	}
	if len(items) != 5*stretch {
		t.Fatalf("there are %d items", len(items))
	}
	for i, item := range items {
		if item != i {
			t.Fatalf("item %d is %d", i, item)
		}
	}
}
