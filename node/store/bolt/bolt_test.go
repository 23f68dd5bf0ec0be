package bolt

import (
	"testing"

	"github.com/hashicorp/raft"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAppendAfterACompactionWritesNoFreelist(t *testing.T) {
	backend, err := open(t.TempDir()+"/log", 1<<30)
	must(t, err)
	defer func() { must(t, backend.Close()) }()
	must(t, backend.StoreLog(&raft.Log{Index: 1, Data: make([]byte, 16<<20)}))
	must(t, backend.DeleteRange(1, 1))
	before := backend.Stats().TxStats
	must(t, backend.StoreLog(&raft.Log{Index: 2, Term: 1, Data: make([]byte, 80)}))
	after := backend.Stats().TxStats
	if written := after.GetPageAlloc() - before.GetPageAlloc(); written > 3*pageBytes {
		t.Fatalf("one small append wrote %d bytes", written)
	}
}
