package commands

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
)

const (
	errNoAuth      = "NOAUTH Authentication required."
	errHelloNoAuth = "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
		"option can be used to authenticate the client and select the RESP protocol version at the same time"
	errWrongPass  = "WRONGPASS invalid username-password pair or user is disabled."
	errNoPassword = "ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?"

	defaultUser = "default"
)

// RequirePassword makes clients authenticate.
func (n *Node) RequirePassword(password string) {
	digest := sha256.Sum256([]byte(password))
	n.password = digest[:]
}

// HasPassword reports whether clients must authenticate.
func (n *Node) HasPassword() bool { return n.password != nil }

// accepts compares digests, so that its time tells nothing of the password, not even the length.
func (n *Node) accepts(user, password []byte) bool {
	digest := sha256.Sum256(password)
	return (n.password == nil || subtle.ConstantTimeCompare(digest[:], n.password) == 1) && string(user) == defaultUser
}

// logIn leaves the connection as it was if it fails.
func logIn(c *Call, user, password []byte) (problem string) {
	if !c.Node.accepts(user, password) {
		return errWrongPass
	}
	c.Login.LogIn()
	return ""
}

func auth(c *Call, args [][]byte) {
	switch {
	case len(args) > 3:
		c.Out.Error(errSyntax)
	case len(args) == 3:
		finish(c, logIn(c, args[1], args[2]))
	case !c.Node.HasPassword():
		c.Out.Error(errNoPassword)
	default:
		finish(c, logIn(c, []byte(defaultUser), args[1]))
	}
}

func hello(c *Call, args [][]byte) {
	if problem := negotiate(c, args[1:]); problem != "" {
		c.Out.Error(problem)
		return
	}
	number := func(field string, value int64) { c.Out.BulkString(field); c.Out.Int(value) }
	c.Out.Map(7)
	writeField(c.Out, "server", "redis")
	writeField(c.Out, "version", redisVersion)
	number("proto", int64(protocol(c.Out.RESP3)))
	number("id", int64(c.ID))
	writeField(c.Out, "mode", modeOf(c).name)
	writeField(c.Out, "role", "master")
	c.Out.BulkString("modules")
	c.Out.Array(0)
}

// negotiate applies all of HELLO's arguments, or none.
func negotiate(c *Call, args [][]byte) (problem string) {
	if len(args) == 0 {
		return helloProblem(c, nil)
	}
	version, ok := parseInteger(args[0])
	if !ok {
		return "ERR Protocol version is not an integer or out of range"
	}
	if version != 2 && version != 3 {
		return "NOPROTO unsupported protocol version"
	}
	name := c.Profile.Name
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
	if problem = helloProblem(c, credentials); problem == "" {
		c.Profile.Name, c.Out.RESP3 = name, version == 3
	}
	return problem
}

// helloProblem logs in with a user and a password, if HELLO has them.
func helloProblem(c *Call, credentials [][]byte) string {
	switch {
	case credentials != nil:
		return logIn(c, credentials[0], credentials[1])
	case !c.Login.Authenticated():
		return errHelloNoAuth
	default:
		return ""
	}
}

func protocol(resp3 bool) int {
	if resp3 {
		return 3
	}
	return 2
}
