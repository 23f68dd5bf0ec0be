package resp

import (
	"crypto/sha256"
	"crypto/subtle"
	"time"
)

const (
	errNoAuth      = "NOAUTH Authentication required."
	errHelloNoAuth = "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
		"option can be used to authenticate the client and select the RESP protocol version at the same time"
	errWrongPass  = "WRONGPASS invalid username-password pair or user is disabled."
	errNoPassword = "ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?"

	defaultUser = "default"
	// strangerBytes of replies stop the reading from a client that has not authenticated.
	strangerBytes = 4 << 10
)

// RequirePassword makes clients authenticate. Call it before Serve.
func (s *Server) RequirePassword(password string) {
	digest := sha256.Sum256([]byte(password))
	s.password = digest[:]
}

// accepts compares digests, so that its time tells nothing of the password, not even the length.
func (s *Server) accepts(user, password []byte) bool {
	digest := sha256.Sum256(password)
	return (s.password == nil || subtle.ConstantTimeCompare(digest[:], s.password) == 1) && string(user) == defaultUser
}

// greet takes a new connection through the TLS handshake, if any, and reports whether it may go on.
func (c *connection) greet() bool {
	c.demandPassword()
	if c.socket.tls == nil {
		return true
	}
	defer time.AfterFunc(c.limits.admission, c.kill).Stop()
	return c.socket.tls.handshake(c.life) == nil
}

// stranger reports whether the client has yet to authenticate.
func (c *connection) stranger() bool { return c.eviction != nil }

// demandPassword gives the client little time and memory until it authenticates.
func (c *connection) demandPassword() {
	if c.server.password != nil && !c.stranger() {
		c.eviction = time.AfterFunc(c.limits.admission, c.kill)
		c.input.Limits.Unauthenticated, c.limits.unsentBytes = true, strangerBytes
	}
}

func (c *connection) waivePassword() {
	if c.stranger() {
		c.eviction.Stop()
		c.eviction = nil
		c.input.Limits.Unauthenticated, c.limits.unsentBytes = false, c.server.limits.unsentBytes
	}
}

// logIn leaves the connection as it was if it fails.
func (c *connection) logIn(user, password []byte) (problem string) {
	if !c.server.accepts(user, password) {
		return errWrongPass
	}
	c.waivePassword()
	return ""
}

func (c *connection) auth(args [][]byte) {
	switch {
	case len(args) > 3:
		c.out.Error(errSyntax)
	case len(args) == 3:
		c.finish(c.logIn(args[1], args[2]))
	case c.server.password == nil:
		c.out.Error(errNoPassword)
	default:
		c.finish(c.logIn([]byte(defaultUser), args[1]))
	}
}
