// The "worker" and the "producer" of asynq's trial. The only settings are the URL and the retry delay.
// It is a module of its own, so that raftlist does not depend on asynq.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hibiken/asynq"
)

type payload struct {
	Round int
	Due   time.Time
}

func main() {
	redis := must(asynq.ParseRedisURI(os.Getenv("REDIS_URL")))
	if os.Args[1] == "producer" {
		produce(redis)
		return
	}
	config := asynq.Config{RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return time.Second }}
	check(asynq.NewServer(redis, config).Run(asynq.HandlerFunc(perform)))
}

func perform(ctx context.Context, task *asynq.Task) error {
	var job payload
	check(json.Unmarshal(task.Payload(), &job))
	kind := task.Type()
	retries, _ := asynq.GetRetryCount(ctx)
	if kind == "retried" && retries == 0 {
		return errors.New("the first attempt fails")
	}
	if time.Now().Before(job.Due) {
		kind = "early"
	}
	record := must(os.OpenFile(os.Getenv("FINISHED"), os.O_WRONLY|os.O_APPEND, 0))
	must(fmt.Fprintln(record, kind, job.Round, retries+1, os.Getpid()))
	return record.Close()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
