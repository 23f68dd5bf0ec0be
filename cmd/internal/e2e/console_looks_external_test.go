//go:build external

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"raftlist/cmd/internal/browser"
	"raftlist/cmd/internal/localcluster"
)

var consoleShots = flag.String("console-shots", "", "a folder for screenshots of the console, which are taken after a minute of traffic")

// runScript runs one of testdata's scripts on a new connection.
func runScript(t *testing.T, node *localcluster.Node, name string, args ...string) {
	t.Helper()
	script, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	conn := dial(t, node.Addr)
	expect(t, conn, "(nil)", append([]string{"EVAL", string(script), "0"}, args...)...)
	must(t, conn.Close())
}

func TestEveryScreenOfTheConsoleFitsAndCanBeRead(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	node := cluster.Nodes[0]
	runScript(t, node, "console_queues.lua")
	audit, err := os.ReadFile("testdata/console_audit.js")
	must(t, err)
	page := browser.Open(t, urlOf(node, "/"))
	for tick := 0; *consoleShots != "" && tick < 320; tick++ {
		runScript(t, node, "console_traffic.lua", strconv.Itoa(tick))
		time.Sleep(250 * time.Millisecond)
	}

	look := func(name string) {
		for _, width := range []int64{1280, 360} {
			for _, scheme := range []string{"light", "dark"} {
				page.Display(width, 800, scheme)
				if faults := page.Evaluate(string(audit)); faults != "" {
					t.Errorf("%s, %d wide, %s:\n%s", name, width, scheme, faults)
				}
				if *consoleShots != "" {
					height, err := strconv.ParseInt(page.Evaluate(`document.querySelector("dialog[open]") ? 800 : document.documentElement.scrollHeight`), 10, 64)
					must(t, err)
					page.Display(width, min(height, 2400), scheme)
					page.Screenshot(filepath.Join(*consoleShots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)))
				}
			}
		}
	}
	show := func(address, text string) {
		page.Evaluate(`location.hash = "` + address + `"`)
		page.Wait("#screen", text)
	}
	page.Wait("#queues", "webhooks")
	look("queues")
	show("#/queue/0/webhooks?state=dead", "Retry all")
	page.Click("summary", "")
	look("dead")
	page.Click("button", "Purge")
	page.Wait("dialog", "Purge webhooks?")
	look("confirm")
	page.Click("dialog button", "Go back")
	show("#/queue/0/reports?state=delayed", "Run now")
	page.Click("#jobs button", "Run now")
	page.Wait("#outcome", "ready now")
	look("delayed")
	page.Click("#outcome button", "Dismiss")
	show("#/queue/3/uploads", "binary")
	page.Click("summary", "")
	look("binary")
	show("#/queue/0/orders?state=pending", "Groups")
	look("stream")
	hurry(page)
	cluster.Nodes[2].Kill()
	show("#/cluster", "unreachable")
	look("cluster")
	killAll(cluster.Nodes[:2]...)
	page.Wait("#health", "No news")
	look("stale")
	startAll(t, node)
	show("#/", "cannot tell which queues")
	look("behind")
}
