package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
)

func produce(redis asynq.RedisConnOpt) {
	info, _ := debug.ReadBuildInfo()
	for _, module := range info.Deps {
		if module.Path == "github.com/hibiken/asynq" {
			fmt.Println("asynq", module.Version)
		}
	}
	client, inspector := asynq.NewClient(redis), asynq.NewInspector(redis)
	enqueue := func(kind string, job payload, options ...asynq.Option) string {
		return must(client.Enqueue(asynq.NewTask(kind, must(json.Marshal(job))), options...)).ID
	}
	rounds := 0
	sendRound := func() {
		due := time.Now().Add(2 * time.Second).Truncate(time.Second) // asynq schedules by whole seconds
		enqueue("immediate", payload{Round: rounds})
		enqueue("scheduled", payload{Round: rounds, Due: due}, asynq.ProcessAt(due))
		enqueue("retried", payload{Round: rounds})
		rounds++
		time.Sleep(20 * time.Millisecond)
	}
	var killed atomic.Bool
	go func() {
		must(io.Copy(io.Discard, os.Stdin))
		killed.Store(true)
	}()

	// This one never runs: the inspector must still find it after the failover.
	distant := enqueue("scheduled", payload{Round: -1}, asynq.ProcessIn(time.Hour))
	for rounds < 20 || must(inspector.GetQueueInfo("default")).ProcessedTotal == 0 {
		sendRound()
	}
	fmt.Println("under way")
	for !killed.Load() {
		sendRound()
	}
	for range 20 {
		sendRound()
	}
	inspect(inspector, rounds, distant)
	fmt.Println("sent", rounds, "rounds")
}

func inspect(inspector *asynq.Inspector, rounds int, distant string) {
	queue := func() *asynq.QueueInfo { return must(inspector.GetQueueInfo("default")) }
	// Failed attempts count as processed.
	for deadline := time.Now().Add(time.Minute); queue().ProcessedTotal < 4*rounds && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	info := queue()
	expect("processed", info.ProcessedTotal, 4*rounds)
	expect("failed", info.FailedTotal, rounds)
	expect("size", info.Size, 1)
	expect("uses memory", info.MemoryUsage > 0, true)
	expect("queues", fmt.Sprint(must(inspector.Queues())), "[default]")
	expect("servers", len(must(inspector.Servers())), 1)
	history := must(inspector.History("default", 2))
	expect("history", history[0].Processed+history[1].Processed, 4*rounds)

	expect("scheduled", must(inspector.ListScheduledTasks("default"))[0].ID, distant)
	check(inspector.ArchiveTask("default", distant))
	expect("state", must(inspector.GetTaskInfo("default", distant)).State, asynq.TaskStateArchived)
	check(inspector.PauseQueue("default"))
	expect("run again", must(inspector.RunAllArchivedTasks("default")), 1)
	expect("pending", must(inspector.ListPendingTasks("default"))[0].ID, distant)
	check(inspector.DeleteTask("default", distant))
	check(inspector.UnpauseQueue("default"))
	expect("size at the end", queue().Size, 0)
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
