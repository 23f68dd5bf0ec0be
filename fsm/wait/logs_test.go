package wait_test

import (
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/wait"
)

// askedMember counts the walks of its lanes.
type askedMember struct{ walks int }

func (*askedMember) IsAbsent() bool { return false }

func (m *askedMember) CanBeServed() bool {
	m.walks++
	return true
}

// A walk passes every follower, and all of them come back after each message.
func TestANewFollowerCausesNoWalk(t *testing.T) {
	lines, member, key := wait.New(keyspace.New(nil)), &askedMember{}, []byte("s")
	op := entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("xread")}}}}
	wants := &command.Wants{Names: [][]byte{key}, Need: 1, Manner: command.Following, After: []command.Position{{}}}
	for conn := range uint64(3) {
		lines.Park(member, command.Client{Node: 1, Conn: conn}, op, wants)
		lines.Serve(0, nil)
	}
	if member.walks != 0 {
		t.Fatalf("parking walked the line %d times", member.walks)
	}
	lines.TouchLog(keyspace.Key{Name: string(key)})
	if lines.Serve(0, nil); member.walks != 1 {
		t.Fatalf("a change walked the line %d times", member.walks)
	}
}
