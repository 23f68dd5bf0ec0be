package resp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const errNoCaching = "ERR client-side caching is not supported, since no invalidations are sent; turn it off in the client"

func (c *connection) clientID([][]byte) { c.out.Int(int64(c.id)) }

func (c *connection) clientSetName(args [][]byte) { c.setLabel(&c.name, "Client names", args[2]) }

func (c *connection) setLabel(label *string, what string, value []byte) {
	problem := checkLabel(what, value)
	if problem == "" {
		*label = string(value)
	}
	c.finish(problem)
}

func (c *connection) clientGetName([][]byte) {
	if c.name == "" {
		c.out.Null()
	} else {
		c.out.BulkString(c.name)
	}
}

func (c *connection) clientSetInfo(args [][]byte) {
	switch keyword(args[2]) {
	case "lib-name":
		c.setLabel(&c.library, string(args[2]), args[3])
	case "lib-ver":
		c.setLabel(&c.libraryVersion, string(args[2]), args[3])
	default:
		c.out.Error(fmt.Sprintf("ERR Unrecognized option '%s'", clip(args[2], quotedBytes)))
	}
}

func (c *connection) clientInfo([][]byte) {
	c.publish()
	c.out.Verbatim(c.describe())
}

func (c *connection) clientList(args [][]byte) {
	clients, problem := c.listed(args[2:])
	if problem != "" {
		c.out.Error(problem)
		return
	}
	c.publish()
	var text strings.Builder
	for _, client := range clients {
		text.WriteString(client.describe())
	}
	c.out.Verbatim(text.String())
}

func (c *connection) listed(args [][]byte) (clients []*connection, problem string) {
	switch {
	case len(args) == 0:
		return c.server.clients(), ""
	case len(args) == 2 && keyword(args[0]) == "type":
		matches, problem := typeFilter(args[1])
		return c.server.clientsMatching(matches), problem
	case len(args) >= 2 && keyword(args[0]) == "id":
		ids := map[uint64]bool{}
		for _, arg := range args[1:] {
			id, ok := parseInteger(arg)
			if !ok {
				return nil, "ERR Invalid client ID"
			}
			ids[uint64(id)] = true
		}
		return c.server.clientsMatching(func(other *connection) bool { return ids[other.id] }), ""
	default:
		return nil, errSyntax
	}
}

type filter func(*connection) bool

func always(answer bool) filter { return func(*connection) bool { return answer } }

func (s *Server) clientsMatching(filters ...filter) []*connection {
	return slices.DeleteFunc(s.clients(), func(c *connection) bool {
		return slices.ContainsFunc(filters, func(matches filter) bool { return !matches(c) })
	})
}

func typeFilter(name []byte) (matches filter, problem string) {
	kind := keyword(name)
	if !slices.Contains([]string{"normal", "master", "replica", "slave", "pubsub"}, kind) {
		problem = fmt.Sprintf("ERR Unknown client type '%s'", clip(name, quotedBytes))
	}
	return func(c *connection) bool {
		shown := c.listing()
		if shown.channels+shown.patterns > 0 {
			return kind == "pubsub"
		}
		return kind == "normal"
	}, problem
}

func (c *connection) clientKill(args [][]byte) {
	if len(args) == 3 {
		matches, _ := c.killFilter("addr", args[2])
		if c.killAll(matches) == 0 {
			c.out.Error("ERR No such client")
		} else {
			c.out.OK()
		}
		return
	}
	// As in Redis, the last filter of each kind counts.
	filters := map[string]filter{"skipme": func(other *connection) bool { return other != c }}
	for pair := range slices.Chunk(args[2:], 2) {
		kind, problem := keyword(pair[0]), errSyntax
		if len(pair) == 2 {
			filters[kind], problem = c.killFilter(kind, pair[1])
		}
		if problem != "" {
			c.out.Error(problem)
			return
		}
	}
	c.out.Int(int64(c.killAll(slices.Collect(maps.Values(filters))...)))
}

func (c *connection) killFilter(kind string, value []byte) (matches filter, problem string) {
	number, isNumber := parseInteger(value)
	switch word := keyword(value); {
	case kind == "id" && number < 1, kind == "id" && !isNumber:
		return nil, "ERR client-id should be greater than 0"
	case kind == "id":
		return func(other *connection) bool { return other.id == uint64(number) }, ""
	case kind == "maxage" && !isNumber:
		return nil, "ERR maxage is not an integer or out of range"
	case kind == "maxage" && number < 1:
		return nil, "ERR maxage should be greater than 0"
	case kind == "maxage":
		return func(other *connection) bool { return secondsSince(other.opened) >= number }, ""
	case kind == "type":
		return typeFilter(value)
	case kind == "addr":
		return func(other *connection) bool { return other.socket.RemoteAddr().String() == string(value) }, ""
	case kind == "laddr":
		return func(other *connection) bool { return other.socket.LocalAddr().String() == string(value) }, ""
	case kind == "user" && string(value) != defaultUser:
		return nil, fmt.Sprintf("ERR No such user '%s'", clip(value, quotedBytes))
	case kind == "user", kind == "skipme" && word == "no":
		return always(true), ""
	case kind == "skipme" && word == "yes":
		return func(other *connection) bool { return other != c }, ""
	default:
		return nil, errSyntax
	}
}

func (c *connection) killAll(filters ...filter) (killed int) {
	victims := c.server.clientsMatching(filters...)
	for _, victim := range victims {
		if victim == c {
			c.closing = true // It still gets this reply.
		} else {
			victim.kill()
		}
	}
	return len(victims)
}

func (c *connection) clientUnblock(args [][]byte) {
	mode := "timeout"
	if len(args) == 4 {
		mode = keyword(args[3])
	}
	why, known := map[string]interruption{"timeout": byUnblock, "error": byUnblockError}[mode]
	switch id, ok := parseInteger(args[2]); {
	case len(args) > 4:
		c.out.Error(subcommandSyntaxError(args))
	case !known:
		c.out.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	case !ok:
		c.out.Error(errNotInteger)
	default:
		target := c.server.client(uint64(id))
		c.out.Bool(target != nil && target.unblock(why))
	}
}

// clientTracking accepts only the mode in which nothing is cached without CLIENT CACHING, which is refused.
func (c *connection) clientTracking(args [][]byte) {
	options := map[string]bool{}
	for _, arg := range args[3:] {
		options[keyword(arg)] = true
	}
	delete(options, "noloop")
	switch state := keyword(args[2]); {
	case state != "on" && state != "off":
		c.out.Error(errSyntax)
	case state == "on" && (!options["optin"] || len(options) > 1):
		c.out.Error(errNoCaching)
	default:
		c.tracking = state == "on"
		c.out.OK()
	}
}

func (c *connection) clientCaching([][]byte) { c.out.Error(errNoCaching) }
