package resp

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
)

// redisVersion is the release whose behaviour clients may count on.
const redisVersion = "7.2.0"

const (
	errSyntax     = "ERR syntax error"
	errNotInteger = "ERR value is not an integer or out of range"
)

// parseInteger is as strict as Redis: no plus, no spaces, no leading zeros.
func parseInteger(arg []byte) (n int64, ok bool) {
	var canonical [20]byte
	if len(arg) > len(canonical) {
		return 0, false
	}
	n, err := strconv.ParseInt(string(arg), 10, 64)
	return n, err == nil && string(strconv.AppendInt(canonical[:0], n, 10)) == string(arg)
}

// finish replies with an error if there is a problem, and otherwise with OK.
func (c *connection) finish(problem string) {
	if problem != "" {
		c.out.Error(problem)
	} else {
		c.out.OK()
	}
}

func (c *connection) ping(args [][]byte) {
	switch {
	case len(args) > 2:
		c.out.Error("ERR wrong number of arguments for 'ping' command")
	case c.onlyListens():
		startPush(&c.out, 2, "pong")
		c.out.Bulk(bytes.Join(args[1:], nil))
	case len(args) == 2:
		c.out.Bulk(args[1])
	default:
		c.out.Status("PONG")
	}
}

func (c *connection) echo(args [][]byte) { c.out.Bulk(args[1]) }

func (c *connection) selectDatabase(args [][]byte) {
	db, problem := parseDatabase(args[1])
	if problem == "" {
		c.db = db
	}
	c.finish(problem)
}

func parseDatabase(arg []byte) (db int, problem string) {
	switch n, ok := parseInteger(arg); {
	case !ok:
		return 0, errNotInteger
	case n < math.MinInt32 || n > math.MaxInt32:
		return 0, "ERR value is out of range, value must between -2147483648 and 2147483647"
	case n < 0 || n >= entry.Databases:
		return 0, "ERR DB index is out of range"
	default:
		return int(n), ""
	}
}

func (c *connection) quit([][]byte) {
	c.out.OK()
	c.closing = true
}

func (c *connection) reset([][]byte) {
	if !c.unsubscribeFromAll() {
		return
	}
	c.dropTransaction()
	c.demandPassword()
	c.profile = profile{library: c.library, libraryVersion: c.libraryVersion, last: c.last}
	c.out.RESP3 = false
	c.out.Status("RESET")
}

func (c *connection) hello(args [][]byte) {
	if problem := c.negotiate(args[1:]); problem != "" {
		c.out.Error(problem)
		return
	}
	number := func(field string, value int64) { c.out.BulkString(field); c.out.Int(value) }
	c.out.Map(7)
	writeField(&c.out, "server", "redis")
	writeField(&c.out, "version", redisVersion)
	number("proto", int64(c.protocol()))
	number("id", int64(c.id))
	writeField(&c.out, "mode", "standalone")
	writeField(&c.out, "role", "master")
	c.out.BulkString("modules")
	c.out.Array(0)
}

// negotiate applies all of HELLO's arguments, or none.
func (c *connection) negotiate(args [][]byte) (problem string) {
	if len(args) == 0 {
		return c.helloProblem(nil)
	}
	version, ok := parseInteger(args[0])
	if !ok {
		return "ERR Protocol version is not an integer or out of range"
	}
	if version != 2 && version != 3 {
		return "NOPROTO unsupported protocol version"
	}
	name := c.name
	var credentials [][]byte
	for args = args[1:]; len(args) > 0; {
		switch option := keyword(args[0]); {
		case option == "auth" && len(args) >= 3:
			credentials, args = args[1:3], args[3:]
		case option == "setname" && len(args) >= 2:
			if bad := checkLabel("Client names", args[1]); bad != "" {
				return bad
			}
			name, args = string(args[1]), args[2:]
		default:
			return fmt.Sprintf("ERR Syntax error in HELLO option '%s'", clip(args[0], quotedBytes))
		}
	}
	if problem = c.helloProblem(credentials); problem == "" {
		c.name, c.out.RESP3 = name, version == 3
	}
	return problem
}

// helloProblem logs in with a user and a password, if HELLO has them.
func (c *connection) helloProblem(credentials [][]byte) string {
	switch {
	case credentials != nil:
		return c.logIn(credentials[0], credentials[1])
	case c.stranger():
		return errHelloNoAuth
	default:
		return ""
	}
}

func (c *connection) protocol() int {
	if c.out.RESP3 {
		return 3
	}
	return 2
}

func (c *connection) allowLocalReads([][]byte) {
	c.readOnly = true
	c.out.OK()
}

func (c *connection) forbidLocalReads([][]byte) {
	c.readOnly = false
	c.out.OK()
}

// role says master on every node, since each takes writes.
func (c *connection) role([][]byte) {
	c.out.Array(3)
	c.out.BulkString("master")
	c.out.Int(int64(c.server.cluster.Status().AppliedIndex))
	c.out.Array(0)
}

func (c *connection) cluster([][]byte) { c.out.Error("ERR This instance has cluster support disabled") }

// functionFlush has nothing to do, as no function can be loaded.
func (c *connection) functionFlush(args [][]byte) {
	switch {
	case len(args) > 3:
		c.out.Error(subcommandSyntaxError(args))
	case len(args) == 3 && keyword(args[2]) != "sync" && keyword(args[2]) != "async":
		c.out.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	default:
		c.out.OK()
	}
}

func subcommandSyntaxError(args [][]byte) string {
	return fmt.Sprintf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], strings.ToUpper(string(args[0])))
}

func (c *connection) digest([][]byte) {
	index, digest := c.server.cluster.Digest()
	c.out.Array(2)
	c.out.Int(int64(index))
	c.out.BulkString(fmt.Sprintf("%016x", digest))
}

func (c *connection) help(parent *command.Row) {
	c.out.Array(1 + 2*len(parent.Subcommands))
	c.out.Status(strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range parent.Subcommands {
		_, name, _ := strings.Cut(sub.Name, "|")
		c.out.Status(strings.TrimSpace(strings.ToUpper(name) + " " + sub.Syntax))
		c.out.Status("    " + sub.Summary)
	}
}
