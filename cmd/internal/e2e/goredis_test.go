package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestGoRedisThroughEveryNode(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	for _, protocol := range []int{2, 3} {
		for i, node := range cluster.Nodes {
			t.Run(fmt.Sprintf("RESP%d/%s", protocol, node.Name), func(t *testing.T) {
				useGoRedis(t, protocol, node.Addr, cluster.Nodes[(i+1)%3].Addr)
			})
		}
	}
	waitSameState(t, cluster.Nodes...)
}

func useGoRedis(t *testing.T, protocol int, addr, otherAddr string) {
	ctx := patient(t)
	connect := func(addr string) *redis.Client {
		client := redis.NewClient(&redis.Options{
			Addr: addr, Protocol: protocol, DB: 3, ClientName: "worker", MaxRetries: -1, ReadTimeout: patience,
		})
		t.Cleanup(func() { _ = client.Close() })
		return client
	}
	client, other := connect(addr), connect(otherAddr)
	check := func(want string, cmd redis.Cmder) {
		t.Helper()
		if got := cmd.String(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}

	check("flushdb: OK", client.FlushDB(ctx))
	check("client getname: worker", client.ClientGetName(ctx))
	check("rpush jobs a b c: 3", client.RPush(ctx, "jobs", "a", "b", "c"))
	check("lrange jobs 0 -1: [a b c]", other.LRange(ctx, "jobs", 0, -1))
	check("lmpop 2 none jobs left count 2: [a b]", client.LMPop(ctx, "LEFT", 2, "none", "jobs"))
	check("lpop none: redis: nil", client.LPop(ctx, "none"))
	check("get jobs: WRONGTYPE Operation against a key holding the wrong kind of value", client.Get(ctx, "jobs"))
	check("scan 0 match j* count 100: [jobs]", client.Scan(ctx, 0, "j*", 100))

	pushes, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for i := range 500 {
			pipe.RPush(ctx, "many", i)
		}
		return nil
	})
	must(t, err)
	for i, push := range pushes {
		check(fmt.Sprintf("rpush many %d: %d", i, i+1), push)
	}

	popUnlessChanged := func(meanwhile func()) error {
		return client.Watch(ctx, func(tx *redis.Tx) error {
			meanwhile()
			_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.LPop(ctx, "jobs").Err() })
			return err
		}, "jobs")
	}
	if err := popUnlessChanged(func() { other.RPush(ctx, "jobs", "d") }); !errors.Is(err, redis.TxFailedErr) {
		t.Fatalf("a transaction on a changed key gave %v", err)
	}
	must(t, popUnlessChanged(func() {}))
	check("lrange jobs 0 -1: [d]", other.LRange(ctx, "jobs", 0, -1))

	moved := make(chan redis.Cmder, 1)
	go func() { moved <- client.BLMove(ctx, "inbox", "working", "LEFT", "RIGHT", time.Minute) }()
	waitBlocked(t, addr, 1)
	check("rpush inbox e: 1", other.RPush(ctx, "inbox", "e"))
	check("blmove inbox working LEFT RIGHT 60: e", <-moved)
}
