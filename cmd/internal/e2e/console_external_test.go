//go:build external

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"raftlist/cmd/internal/browser"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// bury pushes each element to an empty queue, and makes it a dead letter.
func bury(t *testing.T, conn *respclient.Conn, queue string, elements ...string) {
	t.Helper()
	for _, element := range elements {
		expect(t, conn, "1", "RPUSH", queue, element)
		expect(t, conn, "1", "Q.NACK", queue, take(t, conn, queue+" "+element+" 1", "1 "+queue), "DEAD")
	}
}

// hurry cuts the page's two seconds between polls to a quarter of one. It must still poll by itself.
func hurry(page *browser.Page) {
	page.Evaluate(`((wait) => { globalThis.setTimeout = (run, millis) => wait(run, millis === 2000 ? 250 : millis); })(setTimeout)`)
}

func TestTheConsoleFindsAnyQueueAndShowsItAsText(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn := dialForLong(t, node.Addr)
	for part := range 10 {
		expect(t, conn, "(nil)", "EVAL", "for n = ARGV[1] * 10000, ARGV[1] * 10000 + 9999 do redis.call('rpush', 'tenant:' .. n, 'a', 'b') end", "0", fmt.Sprint(part))
	}
	expectLine(t, conn, "3", "RPUSH deep a b c")
	bury(t, conn, "failing", "broken")
	const odd = "<img src=x onerror=alert(1)> \"邮件\" 👩‍👩‍👧 ../?a=b&c+d#%41;\xff"
	expectLine(t, conn, "OK", "SELECT 15")
	expect(t, conn, "4", "RPUSH", odd, `{"id":12345678901234567890,"html":"<script>alert(1)</script>"}`, "\x00\x01\xffPNG", strings.Repeat("é", 1<<20), "")

	page := browser.Open(t, urlOf(node, "/"))
	page.Wait(".footer", "1–50 of 100,004 queues; 99,954 on other pages")
	page.Wait("#queues tbody tr", "failing 1 dead letter")
	page.Wait("#queues tbody tr:nth-child(3)", "deep")
	page.Wait("title", "⚠ 1 dead letter")
	page.Click(".footer a", "Next")
	page.Wait(".footer", "51–100 of")
	page.Expect(`(scrollTo(0, 800), document.querySelector("thead").getBoundingClientRect().top)`, "0")
	page.Click("thead a", "Queue")
	page.Wait("#queues tbody tr", "<img")
	page.Click("thead a", "Queue")
	page.Wait("#queues tbody tr", "tenant:99999")

	page.Type("/" + kb.Backspace + "TENANT:5432") // The driver types a key even if the page has used it.
	page.Wait(".footer", "11 queues. 99,993 more do not match")
	page.Type(strings.Repeat(kb.Backspace, len("TENANT:5432")) + "onerror")
	page.Wait(".footer", "1 queue.")
	for range 20 {
		if page.Type(kb.Tab); page.Evaluate(`document.activeElement.matches("tbody a")`) == "true" {
			break
		}
	}
	page.Type(kb.Enter)
	shown := strings.Replace(odd, "\xff", `\xff`, 1)
	page.Wait("h1", shown, "db 15")
	page.Visit(page.Evaluate("location.href"))
	hurry(page)
	page.Wait("h1", shown, "db 15")

	for _, summary := range []string{"12345678901234567890", "binary", "2 MiB"} {
		page.Click("summary", summary)
	}
	page.Wait("#jobs", `"id": 12345678901234567890, "html": "<script>alert(1)</script>"`, "00 01 ff 50 4e 47", "The first 32 KiB of 2 MiB", "(empty)")
	page.Expect(`fetch(document.querySelectorAll("#jobs a")[2].href).then((answer) => answer.text()).then((text) => text === "é".repeat(1 << 20))`, "true")
	page.Expect(`document.querySelectorAll("#screen img, #screen script").length`, "0")

	// A refresh leaves alone what is being read, and even so shows the new count.
	page.Evaluate(`getSelection().selectAllChildren(document.querySelector("pre .key"))`)
	expect(t, conn, "5", "LPUSH", odd, "newer")
	page.Wait(".tabs", "Ready 5")
	page.Expect(`[getSelection(), document.querySelectorAll("[open]").length, document.activeElement.tagName]`, `"id":,3,SUMMARY`)
	page.Click("button", "Reload")
	page.Wait("#jobs li", "newer")
}

func TestTheConsoleActsOnTheJobThatWasShown(t *testing.T) {
	t.Parallel()
	const password = "a-long-enough-password"
	_, followers := roles(t, startClusterWith(t, localcluster.Config{Nodes: 3, Password: password}))
	conn := dialForLong(t, followers[1].Addr)
	expect(t, conn, "OK", "AUTH", password)
	expectLine(t, conn, "OK", "Q.POLICY SET mail* dead-letter graveyard")
	bury(t, conn, "mail*", "first", "second", "third", "fourth", "fifth")
	bury(t, conn, "mail:other", "foreign")
	expectLine(t, conn, "1", "RPUSH mail:sound a")
	expectLine(t, conn, "1", "Q.PUSH mail* soon DELAY 600000")
	expectLine(t, conn, "1", "Q.PUSH mail* late DELAY 900000")

	page := browser.Open(t, "http://any:"+password+"@"+followers[0].HTTP+"/")
	page.Wait("#health", "6 dead letters in mail* and 1 more")
	if rows := page.Wait("#queues tbody", "mail* 5 dead letters", "mail:other 1 dead letter", "mail:sound 1 "); strings.Count(rows, "dead letter") != 2 {
		t.Errorf("a sound queue is blamed: %s", rows)
	}
	page.Click("#health a", "mail*")
	page.Wait("#job-card", "Of its 6 dead letters, this queue has 5", "from mail:other")

	// The list moves under a page that is held still.
	page.Click("summary", "third")
	expectLine(t, conn, "first", "LPOP graveyard")
	page.Click("#jobs li:nth-child(1) button", "Retry")
	page.Wait("#outcome", "no longer there")
	page.Expect(`document.querySelectorAll("#jobs li").length`, "5")
	expectLine(t, conn, "second", "LPOP graveyard")
	page.Click("#jobs li:nth-child(2) button", "Retry")
	page.Wait("#outcome", "Put the job back")
	expectLine(t, conn, "[third]", "LRANGE mail* 0 -1")

	page.Wait("#jobs li", "fourth")
	page.Click("#jobs button", "Delete")
	page.Wait("dialog", "fourth")
	page.Click("dialog button", "Delete")
	page.Wait("#jobs li", "fifth")
	page.Click("button", "Retry all")
	page.Click("dialog button", "Retry all")
	page.Wait("#outcome", "Put 1 dead letter back")
	bury(t, conn, "mail:other", "alien")
	expectLine(t, conn, "[foreign alien]", "LRANGE graveyard 0 -1")

	page.Click(".tabs a", "Delayed")
	page.Click("#jobs li:nth-child(2) button", "Run now")
	page.Wait(".tabs", "Ready 3", "Delayed 1")
	page.Click("#jobs button", "Cancel")
	page.Click("dialog button", "Cancel the job")
	page.Wait(".tabs", "Delayed 0")
	expectLine(t, conn, "[third fifth late]", "LRANGE mail* 0 -1")

	page.Click("button", "Pause")
	page.Wait("h1", "paused")
	expectLine(t, conn, "(nil)", "LPOP mail*")
	expectLine(t, conn, "a", "LPOP mail:sound")
	page.Click("button", "Resume")
	page.Wait(".title", "Pause")
	expectLine(t, conn, "third", "LPOP mail*")

	// Enter alone must not confirm.
	page.Click("button", "Purge")
	page.Wait("dialog", "Purge mail*?")
	page.Type(kb.Enter)
	page.Expect(`document.querySelector("dialog").open`, "false")
	expectLine(t, conn, "2", "LLEN mail*")
	page.Type(kb.Enter)
	page.Click("dialog button", "Purge")
	page.Wait("#outcome", "Purged 2 jobs")

	page.Evaluate(`location.hash = "#/queue/0/mail:other?state=dead"`)
	page.Wait("h1", "mail:other")
	page.Click("button", "Delete all")
	page.Click("dialog button", "Delete all")
	page.Wait("#health", "All is well")
	expectLine(t, conn, "0", "EXISTS graveyard mail*")
}

func TestTheConsoleTellsTheTruthThroughFaults(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	conn := dialForLong(t, leader.Addr)
	expectLine(t, conn, "3", "RPUSH jobs a b c")
	page := browser.Open(t, urlOf(leader, "/"))
	hurry(page)
	page.Wait("#health", "All is well", "3 of 3 nodes are up. 1 can fail")
	page.Wait(".tiles", "Memory", "Backlog on disk 0 B of")

	expectLine(t, conn, "OK", "SET blocked:dead text")
	bury(t, conn, "blocked", "stuck")
	expect(t, conn, "OK", "SET", "ballast", strings.Repeat("x", 950_000))
	expectLine(t, conn, "OK", "CONFIG SET maxmemory 1mb")
	followers[0].Kill()
	page.Wait("#health", followers[0].Name+" is down", "No more can fail", "1 job of blocked is held", "% of maxmemory")
	if reply, _ := conn.Do("RPUSH", "jobs", strings.Repeat("x", 200_000)); !strings.HasPrefix(string(reply.Text), "OOM") {
		t.Fatalf("got %s", reply)
	}
	page.Wait("title", "pushes refused", "1 held job", followers[0].Name+" down", "% of maxmemory")

	page.Click("#queues a", "jobs")
	page.Wait("h1", "jobs")
	followers[1].Kill()
	page.Wait("#health", "not ready to serve clients", "reaches 1 of 3 nodes, and the cluster needs 2")
	page.Click("button", "Pause")
	page.Wait("#outcome", "Nothing was changed: this node cannot reach a majority")

	must(t, leader.Freeze())
	page.Click("button", "Pause")
	page.Wait("#outcome", "Working")
	leader.Kill()
	page.Wait("#outcome", "The outcome is unknown", "not sent again")
	if health := page.Wait("#health", "No news from "+leader.Name+" since "); strings.Contains(health, "fetch") {
		t.Errorf("the page shows the browser's error: %s", health)
	}
	page.Wait("title", "no news since ")
	page.Wait(".tabs", "Ready 3")

	startAll(t, leader)
	page.Click("nav a", "Cluster")
	page.Wait("#screen", "not known until this node catches up", "unreachable")
	page.Click("nav a", "Queues")
	page.Wait("#screen", "cannot tell which queues there are")
	page.Expect(`/EiB|No lists|All is well|\b0 B/.test(document.body.innerText)`, "false")

	startAll(t, followers...)
	page.Wait("#health", "3 of 3 nodes are up. 1 can fail")
	page.Wait("#queues", "jobs")
}

func TestTheConsoleShowsStreamsAndCanBeReadOnly(t *testing.T) {
	t.Parallel()
	node := startClusterWith(t, localcluster.Config{Nodes: 1, Env: []string{"RAFTLIST_CONSOLE=read-only"}}).Nodes[0]
	conn := dialForLong(t, node.Addr)
	const group = "a&b=\xfe"
	expect(t, conn, "OK", "XGROUP", "CREATE", "events", group, "0", "MKSTREAM")
	for n := 1; n <= 25; n++ {
		expectLine(t, conn, fmt.Sprint(n, "-0"), fmt.Sprintf(`XADD events %d body {"n":%d}`, n, n))
	}
	expect(t, conn, `[[events [[1-0 [body {"n":1}]] [2-0 [body {"n":2}]]]]]`, "XREADGROUP", "GROUP", group, "worker7", "COUNT", "2", "STREAMS", "events", ">")
	expectLine(t, conn, "1", "XDEL events 1-0")
	bury(t, conn, "jobs", "broken")

	page := browser.Open(t, urlOf(node, "/"))
	page.Wait("#top", "read-only")
	page.Click("#queues a", "events")
	page.Wait("#groups tbody", `a&b=\xfe 1 23 2`)
	page.Wait("#jobs li", "25-0", `{"body":{"n":25}}`)
	page.Click(".footer a", "Next")
	page.Wait("#jobs li", `{"n":5}`)
	page.Click("#groups a", "23")
	page.Wait("#jobs li", `{"n":3}`)
	page.Click(".tabs a", "Pending")
	page.Wait("#jobs", "1-0 deleted from the stream", `2-0 {"body":{"n":2}} with worker7 for`)

	page.Click("#health a", "dead letter")
	page.Click("#health a", "jobs")
	page.Wait("#jobs", "broken")
	page.Expect(`document.querySelectorAll("#screen button:not(.link)").length`, "0")
}
