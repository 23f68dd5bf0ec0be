package write

import (
	"reflect"
	"testing"
)

func TestARestartedNodesBatchReplacesItsQueuedOne(t *testing.T) {
	f := NewFollowers()
	f.inbox = []Batch{{2, []byte("new boot")}}
	got := f.Take([]Batch{{2, []byte("old boot")}, {3, []byte("other")}})
	if want := []Batch{{3, []byte("other")}, {2, []byte("new boot")}}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
	}
}
