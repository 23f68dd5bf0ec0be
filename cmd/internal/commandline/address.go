package commandline

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Address is a flag of the form HOST:PORT, or empty.
type Address string

// UnmarshalText checks the form and drops spaces around it.
func (a *Address) UnmarshalText(text []byte) error {
	*a = Address(strings.TrimSpace(string(text)))
	if *a == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(string(*a))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q is not an address; write HOST:PORT, such as 127.0.0.1:6379", text)
	}
	return nil
}

// Strings returns the addresses that are not empty, as after a trailing comma.
func Strings(addresses []Address) []string {
	var texts []string
	for _, address := range addresses {
		if address != "" {
			texts = append(texts, string(address))
		}
	}
	return texts
}
