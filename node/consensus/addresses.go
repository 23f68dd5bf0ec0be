package consensus

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// tidyAddresses brings the node's own address and its peers to one spelling,
// with the peers sorted and each listed once.
func tidyAddresses(own string, typed []string) (string, []string, error) {
	own, err := TidyAddress(strings.TrimSpace(own))
	if err != nil {
		return "", nil, fmt.Errorf("this node's peer address: %w", err)
	}
	var peers []string
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for _, field := range strings.FieldsFunc(strings.Join(typed, ","), isSeparator) {
		address, err := TidyAddress(field)
		if err != nil {
			return "", nil, fmt.Errorf("--peers: %w", err)
		}
		if isWildcard(address) {
			return "", nil, fmt.Errorf("--peers: other nodes cannot dial %q; name that node's host or IP address", field)
		}
		peers = append(peers, address)
	}
	slices.SortFunc(peers, compareAddresses)
	peers = slices.Compact(peers)
	if len(peers) > 0 && isWildcard(own) {
		return "", nil, fmt.Errorf("other nodes cannot dial %s; give this node's host or IP address with --peer-advertise", own)
	}
	return own, peers, nil
}

// TidyAddress checks a peer address and returns the spelling that the cluster uses.
func TidyAddress(address string) (string, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil || strings.Contains(host, "/") {
		return "", fmt.Errorf("%q is not HOST:PORT, as in 10.0.0.1:7379 or [::1]:7379", address)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return "", fmt.Errorf("%q needs a port from 1 to 65535", address)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	} else {
		host = strings.ToLower(host)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

func isWildcard(tidy string) bool {
	host, _, _ := net.SplitHostPort(tidy)
	return host == "" || net.ParseIP(host).IsUnspecified()
}

// compareAddresses orders tidy addresses by host name, then by port number.
func compareAddresses(a, b string) int {
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	return strings.Compare(fmt.Sprintf("%s %5s", hostA, portA), fmt.Sprintf("%s %5s", hostB, portB))
}
