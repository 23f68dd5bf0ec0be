package check

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/respclient"
)

func answered(conn string, start, end time.Duration, op Op, r reply) Call {
	return Call{Conn: conn, Start: start, End: end, Op: op, Reply: r}
}

func refused(conn string, at time.Duration, op Op) Call {
	return Call{Conn: conn, Start: at, End: at + 1, Op: op, Ending: NotRun}
}

func uncertain(conn string, at time.Duration, op Op) Call {
	return Call{Conn: conn, Start: at, End: at + 1, Op: op, Ending: Unknown}
}

func cutOff(conn string, at time.Duration, op Op) Call {
	call := uncertain(conn, at, op)
	call.MayLose = true
	return call
}

func leaves(ids ...string) Call {
	return answered("last", 100, 101, Transaction(Range("q")), array(list(ids...)))
}

func TestHistories(t *testing.T) {
	push := func(id string) Op { return Push("q", Right, id) }
	pop, wait, read := Pop("q", Left), BlockingPop("q", Left, "1"), Range("q")
	x, y := answered("a", 0, 1, push("x"), integer(1)), answered("a", 2, 3, push("y"), integer(2))
	const (
		sound   = "linearizable"
		broken  = "not linearizable"
		refusal = "a refused call ran"
	)
	for _, c := range []struct {
		name    string
		history History
		order   string
		ids     string // part of the violation, if there is one
		lost    int
	}{
		{"lost write", History{x, leaves()}, broken, "missing", 0},
		{"doubled push", History{x, answered("b", 2, 3, pop, bulk("x")), leaves("x")}, broken, "2 times", 0},
		{"doubled unknown push", History{cutOff("a", 0, push("x")), leaves("x", "x")}, broken, "2 times", 0},
		{"doubled increment", History{answered("a", 0, 1, Increment("n"), integer(2)), leaves()}, broken, "", 0},
		{"id from nowhere", History{leaves("x")}, broken, "never pushed", 0},
		{"stale read", History{x, answered("b", 2, 3, read, list()), leaves("x")}, broken, "", 0},
		{"false empty", History{x, answered("b", 2, 3, pop, null()), leaves("x")}, broken, "", 0},
		{"error for a reply", History{answered("a", 0, 1, pop, reply{Kind: respclient.Error, Text: []byte("ERR")}), leaves()}, broken, "", 0},
		{"reordered pipeline", History{answered("a", 0, 1, push("x"), integer(2)), answered("a", 0, 1, push("y"), integer(1)), leaves("y", "x")}, broken, "", 0},
		{"reordered unknown pipeline", History{cutOff("a", 0, push("x")), cutOff("a", 0, push("y")), leaves("y", "x")}, broken, "", 0},
		{"unknown push after its connection's next call", History{uncertain("a", 0, push("x")), answered("a", 2, 3, read, list()), leaves("x")}, broken, "", 0},
		{"half a transaction", History{cutOff("a", 0, Transaction(push("x"), push("y"))), leaves("x")}, broken, "", 0},
		{"refused push ran", History{refused("a", 0, push("x")), leaves("x")}, refusal, "refused", 0},
		{"refused pop ran", History{x, refused("b", 2, pop), leaves()}, refusal, "missing", 0},
		{"timeout removed an element", History{x, answered("b", 2, 3, wait, null()), leaves()}, broken, "missing", 0},
		{"put back at the wrong end", History{x, y, uncertain("b", 4, pop), leaves("y", "x")}, broken, "", 0},
		{"transaction's pop put back", History{x, uncertain("b", 2, Transaction(pop)), answered("c", 4, 5, read, list()), leaves("x")}, broken, "", 0},
		{"living node kept a pop", History{x, uncertain("b", 2, pop), leaves()}, sound, "missing", 0},
		{"two gone with one pop", History{x, y, cutOff("b", 4, pop), leaves()}, broken, "missing", 1},

		{"pushes that overlap", History{answered("a", 0, 3, push("x"), integer(2)), answered("b", 1, 2, push("y"), integer(1)), leaves("y", "x")}, sound, "", 0},
		{"refused push did not run", History{refused("a", 0, push("x")), leaves()}, sound, "", 0},
		{"unknown push never ran", History{cutOff("a", 0, push("x")), leaves()}, sound, "", 0},
		{"unknown push ran late", History{cutOff("a", 0, push("x")), answered("b", 5, 6, read, list()), leaves("x")}, sound, "", 0},
		{"timeout beside an element", History{x, answered("b", 2, 3, wait, null()), leaves("x")}, sound, "", 0},
		{"waiter served by a later push", History{answered("b", 0, 9, wait, list("q", "x")), x, leaves()}, sound, "", 0},
		{"pop died with its node", History{x, cutOff("b", 2, wait), leaves()}, sound, "", 1},
		{"uncertain transaction stays done", History{x, uncertain("b", 2, Transaction(pop)), leaves()}, sound, "", 1},
		{"pop put back after its connection's next call", History{x, y, uncertain("b", 4, pop), answered("b", 6, 7, read, list("y")), leaves("x", "y")}, sound, "", 0},
		{"unknown rotation", History{x, y, cutOff("b", 4, Move("q", "q", Left, Right)), leaves("y", "x")}, sound, "", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			anomaly, err := c.history.Linearize(time.Minute)
			if err != nil {
				t.Fatal(err)
			}
			order := sound
			if anomaly != nil {
				order = map[bool]string{false: broken, true: refusal}[anomaly.RefusalRan]
			}
			if order != c.order {
				t.Errorf("got %s, want %s: %v", order, c.order, anomaly)
			}
			account := c.history.Account()
			got := strings.Join(account.Violations, "\n")
			if (got == "") != (c.ids == "") || !strings.Contains(got, c.ids) || account.Lost != c.lost {
				t.Errorf("got %q and %d lost, want %q and %d", got, account.Lost, c.ids, c.lost)
			}
		})
	}
}

func TestExcerptNamesTheCallThatDoesNotFit(t *testing.T) {
	stale := answered("b", 2, 3, Length("q"), integer(0))
	anomaly, _ := History{answered("a", 0, 1, Push("q", Left, "x"), integer(1)), stale, leaves("x")}.Linearize(time.Minute)
	if anomaly == nil || !strings.Contains(anomaly.Excerpt, "explains "+stale.String()) || !strings.Contains(anomaly.Excerpt, "LPUSH q x") {
		t.Errorf("got %v", anomaly)
	}
}

func TestRunningOutOfTimeIsNoPass(t *testing.T) {
	var history History
	for i := range 30 {
		history = append(history, cutOff(fmt.Sprint(i), 0, Push("q", Left, fmt.Sprint(i))))
	}
	if _, err := append(history, leaves("x")).Linearize(time.Millisecond); !errors.Is(err, ErrUndecided) {
		t.Errorf("got %v", err)
	}
}
