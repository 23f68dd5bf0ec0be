package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const errNoCaching = "ERR client-side caching is not supported, since no invalidations are sent; turn it off in the client"

func clientID(c *Call, _ [][]byte) { c.Out.Int(int64(c.ID)) }

func clientSetName(c *Call, args [][]byte) { setLabel(c, &c.Profile.Name, "Client names", args[2]) }

func setLabel(c *Call, label *string, what string, value []byte) {
	problem := checkLabel(what, value)
	if problem == "" {
		*label = string(value)
	}
	finish(c, problem)
}

func clientGetName(c *Call, _ [][]byte) {
	if c.Profile.Name == "" {
		c.Out.Null()
	} else {
		c.Out.BulkString(c.Profile.Name)
	}
}

func clientSetInfo(c *Call, args [][]byte) {
	switch keyword(args[2]) {
	case "lib-name":
		setLabel(c, &c.Profile.Library, string(args[2]), args[3])
	case "lib-ver":
		setLabel(c, &c.Profile.LibraryVersion, string(args[2]), args[3])
	default:
		c.Out.Error(fmt.Sprintf("ERR Unrecognized option '%s'", clip(args[2], quotedBytes)))
	}
}

func clientNoEvict(c *Call, args [][]byte) { setFlag(c, &c.Profile.NoEvict, args[2]) }
func clientNoTouch(c *Call, args [][]byte) { setFlag(c, &c.Profile.NoTouch, args[2]) }

func setFlag(c *Call, flag *bool, value []byte) {
	if state := keyword(value); state == "on" || state == "off" {
		*flag = state == "on"
		c.Out.OK()
	} else {
		c.Out.Error(errSyntax)
	}
}

func clientInfo(c *Call, _ [][]byte) {
	c.Publish()
	c.Out.Verbatim(c.Self.Listing().line())
}

func clientList(c *Call, args [][]byte) {
	clients, problem := listed(c, args[2:])
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	c.Publish()
	var text strings.Builder
	for _, client := range clients {
		text.WriteString(client.Listing().line())
	}
	c.Out.Verbatim(text.String())
}

func listed(c *Call, args [][]byte) (clients []Client, problem string) {
	switch {
	case len(args) == 0:
		return c.Node.clients.All(), ""
	case len(args) == 2 && keyword(args[0]) == "type":
		matches, problem := typeFilter(args[1])
		return matching(c, matches), problem
	case len(args) >= 2 && keyword(args[0]) == "id":
		ids := map[uint64]bool{}
		for _, arg := range args[1:] {
			id, ok := parseInteger(arg)
			if !ok {
				return nil, "ERR Invalid client ID"
			}
			ids[uint64(id)] = true
		}
		return matching(c, func(other Listing) bool { return ids[other.ID] }), ""
	default:
		return nil, errSyntax
	}
}

type filter func(Listing) bool

func matching(c *Call, filters ...filter) []Client {
	return slices.DeleteFunc(c.Node.clients.All(), func(client Client) bool {
		listing := client.Listing()
		return slices.ContainsFunc(filters, func(matches filter) bool { return !matches(listing) })
	})
}

func typeFilter(name []byte) (matches filter, problem string) {
	kind := keyword(name)
	if !slices.Contains([]string{"normal", "master", "replica", "slave", "pubsub"}, kind) {
		problem = fmt.Sprintf("ERR Unknown client type '%s'", clip(name, quotedBytes))
	}
	return func(other Listing) bool {
		if other.subscribed() {
			return kind == "pubsub"
		}
		return kind == "normal"
	}, problem
}

func clientKill(c *Call, args [][]byte) {
	if len(args) == 3 {
		matches, _ := killFilter(c, "addr", args[2])
		if killAll(c, matches) == 0 {
			c.Out.Error("ERR No such client")
		} else {
			c.Out.OK()
		}
		return
	}
	// As in Redis, the last filter of each kind counts.
	filters := map[string]filter{"skipme": func(other Listing) bool { return other.ID != c.ID }}
	for pair := range slices.Chunk(args[2:], 2) {
		kind, problem := keyword(pair[0]), errSyntax
		if len(pair) == 2 {
			filters[kind], problem = killFilter(c, kind, pair[1])
		}
		if problem != "" {
			c.Out.Error(problem)
			return
		}
	}
	c.Out.Int(int64(killAll(c, slices.Collect(maps.Values(filters))...)))
}

func killFilter(c *Call, kind string, value []byte) (matches filter, problem string) {
	number, isNumber := parseInteger(value)
	switch word := keyword(value); {
	case kind == "id" && number < 1, kind == "id" && !isNumber:
		return nil, "ERR client-id should be greater than 0"
	case kind == "id":
		return func(other Listing) bool { return other.ID == uint64(number) }, ""
	case kind == "maxage" && !isNumber:
		return nil, "ERR maxage is not an integer or out of range"
	case kind == "maxage" && number < 1:
		return nil, "ERR maxage should be greater than 0"
	case kind == "maxage":
		return func(other Listing) bool { return secondsSince(other.Opened) >= number }, ""
	case kind == "type":
		return typeFilter(value)
	case kind == "addr":
		return func(other Listing) bool { return other.Remote.String() == string(value) }, ""
	case kind == "laddr":
		return func(other Listing) bool { return other.Local.String() == string(value) }, ""
	case kind == "user" && string(value) != defaultUser:
		return nil, fmt.Sprintf("ERR No such user '%s'", clip(value, quotedBytes))
	case kind == "user", kind == "skipme" && word == "no":
		return func(Listing) bool { return true }, ""
	case kind == "skipme" && word == "yes":
		return func(other Listing) bool { return other.ID != c.ID }, ""
	default:
		return nil, errSyntax
	}
}

func killAll(c *Call, filters ...filter) (killed int) {
	victims := matching(c, filters...)
	for _, victim := range victims {
		if victim == c.Self {
			c.Socket.HangUp() // It still gets this reply.
		} else {
			victim.Kill()
		}
	}
	return len(victims)
}

func clientUnblock(c *Call, args [][]byte) {
	mode := "timeout"
	if len(args) == 4 {
		mode = keyword(args[3])
	}
	switch id, ok := parseInteger(args[2]); {
	case len(args) > 4:
		c.Out.Error(subcommandSyntaxError(args))
	case mode != "timeout" && mode != "error":
		c.Out.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	case !ok:
		c.Out.Error(errNotInteger)
	default:
		c.Out.Bool(c.Node.clients.Unblock(uint64(id), mode == "error"))
	}
}

// clientTracking accepts only the mode in which nothing is cached without CLIENT CACHING, which is refused.
func clientTracking(c *Call, args [][]byte) {
	options := map[string]bool{}
	for _, arg := range args[3:] {
		options[keyword(arg)] = true
	}
	delete(options, "noloop")
	switch state := keyword(args[2]); {
	case state != "on" && state != "off":
		c.Out.Error(errSyntax)
	case state == "on" && (!options["optin"] || len(options) > 1):
		c.Out.Error(errNoCaching)
	default:
		c.Profile.Tracking = state == "on"
		c.Out.OK()
	}
}

func clientCaching(c *Call, _ [][]byte) { c.Out.Error(errNoCaching) }
