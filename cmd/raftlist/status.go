package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/respclient"
	"raftlist/node/admin"
)

// adminTimeout is longer than a node takes over any question about its members.
const adminTimeout = 20 * time.Second

type statusCommand struct {
	commandline.Cluster `embed:""`
	JSON                bool `name:"json" help:"Print JSON."`
}

func (c *statusCommand) Run(ctx context.Context) error {
	status, err := fetchStatus(ctx, &c.Cluster)
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(status)
	}
	fmt.Printf("%s\n%s%s\n%s\n%s", summarize(status), versionLine(status), usageLine(status), memberTable(status.Members), queueReport(status))
	return nil
}

// askCluster runs a subcommand of RAFTLIST on a connection of its own.
func askCluster(ctx context.Context, cluster *commandline.Cluster, args ...string) (respclient.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	conn, err := cluster.Dial(ctx)
	if err != nil {
		return respclient.Reply{}, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	reply, err := conn.Do(append([]string{"RAFTLIST"}, args...)...)
	if reply.Kind == respclient.Error {
		return reply, respclient.ServerError(printable(strings.TrimPrefix(string(reply.Text), "ERR ")))
	}
	if err != nil {
		return reply, fmt.Errorf("no answer from %s: %w; ask another node with --addr", cluster.Addr, err)
	}
	return reply, nil
}

func fetchStatus(ctx context.Context, cluster *commandline.Cluster) (status admin.ClusterStatus, err error) {
	reply, err := askCluster(ctx, cluster, "STATUS")
	if err == nil {
		err = json.Unmarshal(reply.Text, &status)
	}
	return status, err
}

// printJSON also escapes the control characters that JSON allows and a terminal would act on.
func printJSON[T admin.ClusterStatus | []admin.MemberStatus](value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, r := range string(encoded) {
		if r == '\n' || r > 0xffff || strconv.IsPrint(r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, `\u%04x`, r)
		}
	}
	_, err = fmt.Println(text.String())
	return err
}

// printable quotes a text that is empty, or has characters that a terminal would act on or hide.
func printable(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func summarize(status admin.ClusterStatus) string {
	if len(status.Members) == 0 {
		return printable(status.Node) + " has not joined a cluster yet; its log says what it waits for."
	}
	var voters, reachable int
	for _, m := range status.Members {
		if m.Voter {
			voters++
			if m.Reachable {
				reachable++
			}
		}
	}
	count := fmt.Sprintf("%s reaches %d of %d voters", printable(status.Node), reachable, voters)
	spare := reachable - (voters/2 + 1)
	switch {
	case spare < 0:
		return fmt.Sprintf("No majority: %s, and writes need %d. What follows may be out of date.", count, voters/2+1)
	case status.Leader == "":
		return fmt.Sprintf("No leader yet: %s.", count)
	case spare == 0:
		return fmt.Sprintf("%s leads. %s; one more failure would stop the cluster.", printable(status.Leader), count)
	}
	return fmt.Sprintf("%s leads. %s; %d can fail.", printable(status.Leader), count, spare)
}

func versionLine(status admin.ClusterStatus) string {
	switch {
	case len(status.Members) == 0:
		return ""
	case status.Version == 0: // The first release does not say.
		return fmt.Sprintf("The cluster is at version 1. %s is still to upgrade; a node that has been upgraded lists the others.\n", printable(status.Node))
	}
	line := fmt.Sprintf("The cluster is at version %d.", status.Version)
	if len(status.ToUpgrade) > 0 {
		line += fmt.Sprintf(" Still to upgrade, or to bring back: %s.", printable(strings.Join(status.ToUpgrade, ", ")))
	}
	return line + "\n"
}

func usageLine(status admin.ClusterStatus) string {
	u := status.Usage
	if len(status.Members) == 0 || u.MaxMemory == 0 { // The first release does not say.
		return ""
	}
	share := func(used, limit int64, name string) string {
		return fmt.Sprintf("%s of %s (%s)", humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit)), name)
	}
	line := "Data takes " + share(u.Memory, u.MaxMemory, "maxmemory")
	if u.MaxDisk > 0 {
		line += " and " + share(u.Disk, u.MaxDisk, "maxdisk")
	}
	return line + ".\n"
}

func tabulate(heading string, rows func(io.Writer)) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, heading)
	rows(columns)
	_ = columns.Flush() // a Builder takes everything
	return text.String()
}

func memberTable(members []admin.MemberStatus) string {
	var problems strings.Builder
	return tabulate("NAME\tROLE\tREACHABLE\tAPPLIED\tLAG\tCLIENT ADDRESS\tPEER ADDRESS\tID\tSUPPORTS", func(w io.Writer) {
		for _, m := range members {
			progress, client, supports := fmt.Sprintf("yes\t%d\t%d", m.AppliedIndex, m.Lag), "-", "-"
			if !m.Reachable {
				progress = "no\t-\t-"
				fmt.Fprintf(&problems, "%s: %s\n", printable(m.Name), printable(m.Problem))
			}
			if m.Supports != 0 {
				supports = fmt.Sprint(m.Supports)
			}
			if m.ClientAddress != "" {
				client = printable(m.ClientAddress)
			}
			_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", printable(m.Name), m.Role, progress, client, printable(m.PeerAddress), m.ID, supports)
		}
	}) + problems.String()
}

func queueReport(status admin.ClusterStatus) (report string) {
	if len(status.Queues) > 0 {
		report = queueTable(status.Queues)
	}
	if status.QueuesIncomplete {
		report += "The search for queues ran out of time, so some may be missing.\n"
	}
	return cmp.Or(report, "No queues.\n")
}

func queueTable(queues []admin.QueueStatus) string {
	return tabulate("QUEUE\tDB\tREADY\tLEASED\tDELAYED\tHELD\tDEAD\tWAITING\tOLDEST\tPAUSED", func(w io.Writer) {
		for _, q := range queues {
			oldest, paused := "-", "no"
			if q.Ready > 0 && q.OldestMillis > 0 {
				oldest = (time.Duration(q.OldestMillis) * time.Millisecond).Truncate(time.Second).String()
			}
			if q.Paused {
				paused = "yes"
			}
			_, _ = fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\t%s\n", printable(q.Name), q.DB, q.Ready, q.Leased, q.Delayed, q.Held, q.Dead, q.Waiting, oldest, paused)
		}
	})
}
