package traffic

import (
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/redcon"

	"raftlist/cmd/raftlist-bench/internal/rig"
)

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	var latencies Histogram
	for i := 1; i <= 1000; i++ {
		latencies.Record(time.Duration(i) * time.Millisecond)
	}
	if got := latencies.sample(0); math.Abs(got.P50-500) > 5 || math.Abs(got.P99-990) > 9.9 {
		t.Errorf("got %+v, want p50 500 and p99 990", got)
	}
}

func TestTableGivesMediansAndTheRatioToRedis(t *testing.T) {
	var rates, waits Table
	for _, rate := range []float64{900, 100, 200} {
		rates.Add(rig.RedisRoute, Sample{Rate: 2 * rate, P50: 1, P99: 2})
		rates.Add("leader", Sample{Rate: rate, P50: 3, P99: 4})
	}
	waits.Add(rig.RedisRoute, Sample{P50: 2, P99: 2})
	waits.Add("leader", Sample{P50: 3, P99: 4})
	for want, results := range map[string]Table{
		"through per second p50 ms p99 ms rate / Redis redis 400 1.000 2.000 1.00 leader 200 3.000 4.000 0.50": rates,
		"through p50 ms p99 ms p50 / Redis redis 2.000 2.000 1.00 leader 3.000 4.000 1.50":                     waits,
	} {
		if got := strings.Join(strings.Fields(results.String()), " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// faultyServer answers each command with a fixed reply: 0, unless replies has another.
func faultyServer(t *testing.T, replies map[string]string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = redcon.Serve(listener, func(conn redcon.Conn, command redcon.Command) {
			if reply, ok := replies[string(command.Args[0])]; ok {
				conn.WriteRaw([]byte(reply))
			} else {
				conn.WriteInt(0)
			}
		}, nil, nil)
	}()
	return listener.Addr().String()
}

func TestWrongRepliesFailTheRun(t *testing.T) {
	for _, c := range []struct {
		workload string
		replies  map[string]string
		want     string
	}{
		{"push", map[string]string{"RPUSH": "-OOM full\r\n"}, "RPUSH: OOM full"},
		{"push", map[string]string{"RPUSH": ":1\r\n"}, "the list holds 0 elements"},
		{"pop", map[string]string{"LPOP": "$-1\r\n"}, `LPOP: unexpected reply "(nil)"`},
		{"pop", map[string]string{"LPOP": "$1\r\ny\r\n"}, `LPOP: unexpected reply "y"`},
		{"job", map[string]string{"RPUSH": ":1\r\n", "LMOVE": "$1\r\nx\r\n"}, `LREM: unexpected reply "0"`},
		{"lease-job", map[string]string{"RPUSH": ":1\r\n", "Q.TAKE": "*0\r\n"}, "Q.TAKE: unexpected reply"},
		{"lease-job", map[string]string{"RPUSH": ":1\r\n", "Q.TAKE": "*1\r\n*4\r\n+k\r\n+r\r\n$1\r\nx\r\n:1\r\n"}, `Q.ACK: unexpected reply "0"`},
		{"stream-job", map[string]string{"XADD": "$3\r\n1-0\r\n", "XREADGROUP": "*-1\r\n"}, `XREADGROUP: unexpected reply "(nil)"`},
		{"stream-job", map[string]string{"XADD": "$3\r\n1-0\r\n", "XREADGROUP": "*1\r\n*2\r\n+k\r\n*1\r\n*2\r\n+1-0\r\n*2\r\n+job\r\n$1\r\nx\r\n"}, `XACK: unexpected reply "0"`},
		{"llen", nil, `LLEN: unexpected reply "0"`},
		{"wake", map[string]string{"BLPOP": "*-1\r\n"}, "BLPOP: unexpected reply"},
		{"wake", map[string]string{"BLPOP": "", "RPUSH": "-OOM full\r\n"}, "OOM full"},
	} {
		chosen, err := FindWorkloads([]string{c.workload})
		if err != nil {
			t.Fatal(err)
		}
		_, err = chosen[0].Method.Measure(t.Context(), rig.Route{Addrs: []string{faultyServer(t, c.replies)}},
			Load{Clients: 2, Pipeline: 3, Size: 1, Duration: time.Millisecond, ListMiB: 1})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.workload, c.replies, err, c.want)
		}
	}
}

func TestEveryProbeRejectsAWrongReply(t *testing.T) {
	for _, f := range append(TypeFamilies(), IndexedLists(), ShortLists(), ManyLists(), PlainKeys()) {
		for _, p := range f.Probes {
			data, replies := NewDataset(f, 5, "x"), map[string]string{}
			var b batch
			p.add(&b, data, 0)
			for _, name := range b.names {
				replies[name] = "$-1\r\n"
			}
			_, err := data.Measure(p)(t.Context(), rig.Route{Addrs: []string{faultyServer(t, replies)}}, StandardLoad(time.Millisecond).Shaped(1, 1))
			if want := b.names[0] + ": unexpected reply"; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", p.Name, err, want)
			}
		}
	}
}

func TestWaitAOFMustCountAReplica(t *testing.T) {
	addr := faultyServer(t, map[string]string{"RPUSH": ":1\r\n", "WAITAOF": "*2\r\n:1\r\n:0\r\n"})
	_, err := Push().Measure(t.Context(), rig.Route{Addrs: []string{addr}, WaitAOF: true}, StandardLoad(time.Millisecond).Shaped(1, 2))
	if err == nil || !strings.Contains(err.Error(), "WAITAOF: unexpected reply") {
		t.Errorf("got %v", err)
	}
}
