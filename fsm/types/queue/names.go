// Package queue describes queues.
package queue

import "raftlist/fsm"

type Stats = fsm.QueueStats
type Survey = fsm.Survey
