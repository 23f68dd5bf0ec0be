package node

import (
	"log/slog"
	"reflect"
	"testing"
)

func TestARestartedNodesBatchReplacesItsQueuedOne(t *testing.T) {
	f := newFollowers(slog.Default())
	f.inbox = []forwarded{{2, []byte("new boot")}}
	got := f.take([]forwarded{{2, []byte("old boot")}, {3, []byte("other")}})
	if want := []forwarded{{3, []byte("other")}, {2, []byte("new boot")}}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
	}
}
