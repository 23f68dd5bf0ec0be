package web

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Access is what the console offers. The zero value is FullAccess.
type Access string

// The levels of access.
const (
	FullAccess Access = "full"
	ReadOnly   Access = "read-only"
	NoPayloads Access = "no-payloads"
)

// accessOf is what a request that passed the guard may do. Without a password, being on loopback is all that protects
// a node. So a request that shows signs of a proxy gets only names and counts.
func accessOf(r *http.Request, config Config) Access {
	has := func(header string) bool { return r.Header.Get(header) != "" }
	namesOtherHost := func(header string) bool {
		page, err := url.Parse(r.Header.Get(header))
		return has(header) && (err != nil || !strings.EqualFold(page.Host, r.Host))
	}
	if config.Password == "" && (slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via"}, has) ||
		namesOtherHost("Origin") || namesOtherHost("Referer")) {
		return NoPayloads
	}
	return cmp.Or(config.Access, FullAccess)
}

// guard returns a wrapper for the handlers that show more than health.
func guard(config Config) func(http.HandlerFunc) http.HandlerFunc {
	return func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			switch {
			case config.Password != "" && !hasPassword(r, config.Password):
				w.Header().Set("WWW-Authenticate", `Basic realm="raftlist", charset="UTF-8"`)
				http.Error(w, "give the node's password, by basic authentication with any user name or as a bearer token", http.StatusUnauthorized)
			case config.Password == "" && !isOwnHost(r.Host, config.Addresses):
				http.Error(w, "without a password this node answers only to an IP address, localhost or a name that it advertises: "+
					"use one of those, or set a password", http.StatusForbidden)
			default:
				next(w, r)
			}
		}
	}
}

func hasPassword(r *http.Request, password string) bool {
	_, given, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	// Comparing digests hides the length too.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// isOwnHost turns away a site that points its name at this node, which makes a browser treat the two as one origin.
func isOwnHost(asked string, addresses []string) bool {
	host := hostOf(asked)
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost" || slices.ContainsFunc(addresses, func(own string) bool { return host != "" && hostOf(own) == host })
}

func hostOf(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }
