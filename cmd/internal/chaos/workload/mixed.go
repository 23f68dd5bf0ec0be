package workload

import "raftlist/cmd/internal/chaos/check"

// Mixed is for now the first of the consumer patterns alone.
func Mixed() Workload { return &consumers{queues: []*queue{newQueue("jobs", patterns()[0])}} }

func requestFor(op check.Op) request { return request{commands: op.Commands, blocks: op.Blocks} }
