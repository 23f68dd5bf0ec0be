// Package api is what the console's page and its node say to each other. It is private to the two, and may change in any release.
// Times are Unix milliseconds on the node's clock, and durations are milliseconds.
package api

import (
	"errors"

	"raftlist/fsm/keyspace"
)

// The errors that the page tells apart.
var (
	ErrBusy     = errors.New("the node is busy with a slow command")
	ErrBehind   = errors.New("the node has not caught up with the cluster")
	ErrGone     = errors.New("that job has moved or is gone; reload the list")
	ErrNoSuchOp = errors.New("no such action or list of jobs")
)

// Trouble is what is wrong with a queue.
type Trouble string

// The troubles.
const (
	Held    Trouble = "held"
	Full    Trouble = "full"
	Stalled Trouble = "stalled"
	Dead    Trouble = "dead"
	Paused  Trouble = "paused"
	// NeverRead has old jobs and has never lost one, which is no trouble if the list is meant to be kept.
	NeverRead Trouble = "unread"
)

// Role is what a key is used for.
type Role string

// The roles.
const (
	Queue       Role = "queue"
	Stream      Role = "stream"
	DeadLetters Role = "dead-letters"
	Archive     Role = "archive"
)

// Summary sums up the last count of all queues.
type Summary struct {
	// Known is false until the node has caught up with the cluster since it started. Nothing else is set until then.
	Known bool
	// Counted is false until there is a count.
	Counted                bool
	Queues                 int
	Ready, Leased, Delayed int64
	Rates                  *Rates
	Troubles               map[Trouble]Tally
	// RefusedAt is when a limit last refused a write, if one did within the last minute.
	RefusedAt int64
}

// Tally counts the queues with one trouble, and the jobs that it concerns.
type Tally struct {
	Queues int
	Jobs   int64
	// Worst is the one of them to look at first.
	Worst        Name
	OldestMillis int64
}

// Rates are jobs per second.
type Rates struct{ In, Out float64 }

// Query picks a page of queues.
type Query struct {
	// Search is a part of the name, in any letter case.
	Search string
	// DB is negative for all databases.
	DB   int
	Only Trouble
	// Sort names a column. Anything else puts trouble first.
	Sort    string
	Reverse bool
	Offset  int
}

// Listing is a page of queues.
type Listing struct {
	Rows             []Row
	Offset, PageRows int
	// Matching of all the Queues fit the query. LeftOut more are too many for the node to keep a list of.
	Matching, Queues, LeftOut int
	Databases                 []int
	// CountedMillis is how long ago the queues were found and put in order. The rows' figures are current.
	CountedMillis int64
}

// Row is one queue or stream. For a stream, Ready is the greatest lag of a group, or else the length, and Leased the pending entries.
type Row struct {
	Name
	Role                                        Role
	Troubles                                    []Trouble
	Ready, Leased, Delayed, Held, Dead, Waiting int64
	// AtLeast says that Ready may be too low, since a group's lag is unknown.
	AtLeast bool
	// OldestMillis and Rates are nil if they are not known.
	OldestMillis *int64
	Rates        *Rates
	// Trend is the latest values of Ready.
	Trend []int64
}

// Detail is a queue's own page.
type Detail struct {
	Row
	FullName string
	// Type is the key's, and empty if there is no such key.
	Type string
	// DeadLetter names the dead-letter list, which has DeadLetters elements. If queues share it, Dead counts only this one's.
	DeadLetter  Name
	DeadLetters int64
	// Source is the queue whose dead-letter list or archive this is, if there is just one.
	Source         *Name
	Policy, Totals []Field
	Now            int64
	History        []Sample

	// The rest is for streams. Groups may be only the first of GroupCount.
	Length     int64
	GroupCount int
	Groups     []Group
}

// Field is a total or a setting. From is the key or pattern whose policy set it.
type Field struct{ Name, Value, From string }

// Sample is a queue at one time. Pushed and Popped are totals.
type Sample struct {
	At, Ready, Leased, Delayed, Dead, OldestMillis, Pushed, Popped int64
}

// Group is a stream's consumer group. Lag is nil if deletions have made it unknown.
type Group struct {
	Name
	Consumers, Pending int
	Lag                *int64
}

// State names one of a queue's lists of jobs.
type State string

// The states. The last three are of a stream's entries.
const (
	ReadyJobs   State = "ready"
	LeasedJobs  State = "leased"
	DelayedJobs State = "delayed"
	DeadJobs    State = "dead"
	Entries     State = "entries"
	Unread      State = "unread"
	Pending     State = "pending"
)

// Place is where a page of jobs begins: at Offset in a queue, and past the id After in a stream.
type Place struct {
	Key          keyspace.Key
	State        State
	Offset       int
	Group, After string
}

// Jobs is a page of jobs.
type Jobs struct {
	Jobs []Job
	More bool
	// Heavy says that the page took much reading, so that it should not be asked for again unbidden.
	Heavy bool
}

// Job is an element of a queue, or an entry of a stream.
type Job struct {
	// ID tells the job from the others, wherever it moves. Elements of a list with the same content have the same.
	ID         string
	Index      int
	Deliveries int64
	// LeftMillis is until the lease or delay ends. AgeMillis is since an entry was added or, if it is pending, delivered.
	LeftMillis, AgeMillis *int64
	Consumer              string
	// Queue is where a dead letter came from, if that is known.
	Queue *Name
	// Payload is nil for a pending entry that was deleted.
	Payload *Payload
}

// Action is a change to a queue.
type Action struct {
	Key  keyspace.Key `json:"-"`
	Verb string
	// Job is the ID of the job that was shown.
	Job string
}

// Ending says how an action went.
type Ending string

// The endings.
const (
	Done    Ending = "done"
	Refused Ending = "refused"
	NotRun  Ending = "not-run"
	Unknown Ending = "unknown"
)

// Outcome is the result of an action. One that takes several commands has surely changed Count jobs, whatever its ending.
type Outcome struct {
	Ending Ending
	Count  int64
	Reason string
}
