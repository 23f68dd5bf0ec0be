package resp

import (
	"context"
	"net/netip"
	"sync/atomic"
	"testing"

	"raftlist/transport/resp/sentinel"
	"raftlist/transport/resp/session"
)

func masterAt(node uint64, host string) sentinel.Directory {
	return sentinel.Directory{Master: sentinel.Endpoint{Node: node, Host: host, Port: "1"}}
}

func TestOnlyANewAddressIsAnnouncedAsASwitch(t *testing.T) {
	f := start(t)
	c := f.dial()
	c.check("SUBSCRIBE +switch-master", "*3 ...")
	for _, d := range []sentinel.Directory{masterAt(1, "a"), {}, masterAt(2, "a"), {}, masterAt(3, "b")} {
		f.server.Announce(d)
	}
	c.expect("*3 $7 message $14 +switch-master $16 raftlist a 1 a 1", "*3 $7 message $14 +switch-master $16 raftlist a 1 b 1")
}

func TestANodeThatIsCutOffHangsUpOnSentinelClients(t *testing.T) {
	f := start(t)
	asker, d := f.dial(), masterAt(1, "a")
	var notices atomic.Int32
	d.NotifyMaster = func(_ context.Context, client netip.Addr) error {
		notices.Add(1)
		f.server.Expect(client)
		return nil
	}
	f.server.Announce(d)
	asker.check("SENTINEL GET-MASTER-ADDR-BY-NAME other", "*-1")
	asker.check("SENTINEL GET-MASTER-ADDR-BY-NAME raftlist", "*2 $1 a $1 1")
	if n := notices.Load(); n != 1 {
		t.Errorf("the master was told of the client %d times", n)
	}
	follower := f.dial()
	follower.check("PING", "+PONG")

	f.server.Announce(sentinel.Directory{CutOff: true})
	follower.expectClosed()
	asker.check("SENTINEL MASTER raftlist", "-IDONTKNOW...")
	// A client that was not recognised goes once a command of its own has not run.
	f.plan(fate{ending: session.NotRun})
	asker.check("RPUSH k a", "-CLUSTERDOWN...")
	asker.expectClosed()
}
