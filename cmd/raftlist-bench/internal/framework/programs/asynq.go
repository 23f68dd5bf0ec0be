//go:build ignore

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
)

const concurrency = 10

func main() {
	redis, err := asynq.ParseRedisURI(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if os.Args[1] == "producer" {
		produce(asynq.NewClient(redis))
		return
	}
	var finished atomic.Int64
	reports := os.NewFile(3, "reports")
	// By default a worker that finds no job sleeps for a second, which would be all that is measured.
	server := asynq.NewServer(redis, asynq.Config{Concurrency: concurrency, TaskCheckInterval: 20 * time.Millisecond})
	log.Fatal(server.Run(asynq.HandlerFunc(func(context.Context, *asynq.Task) (err error) {
		if finished.Add(1)%100 == 0 {
			_, err = reports.WriteString(".")
		}
		return err
	})))
}

func produce(client *asynq.Client) {
	for {
		var jobs int
		if _, err := fmt.Scan(&jobs); err != nil {
			return
		}
		var producers sync.WaitGroup
		for range concurrency {
			producers.Go(func() {
				for range jobs / concurrency {
					if _, err := client.Enqueue(asynq.NewTask("empty", nil)); err != nil {
						log.Fatal(err)
					}
				}
			})
		}
		producers.Wait()
	}
}
