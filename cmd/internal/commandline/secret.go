package commandline

import (
	"fmt"
	"os"
	"strings"
)

const (
	minSecretBytes = 16
	// maxCredentialBytes is the longest argument that a node takes before AUTH.
	maxCredentialBytes = 16 << 10
)

// Password returns the password in file or, without a file, in RAFTLIST_PASSWORD. It is empty if there is none.
func Password(file string) (string, error) {
	password, source, err := credential(file, "--password-file", "RAFTLIST_PASSWORD")
	if strings.ContainsAny(password, "\r\n") {
		return "", fmt.Errorf("%s has several lines; leave only the password in it", source)
	}
	return password, err
}

// Secret returns the cluster's secret in file or, without a file, in RAFTLIST_SECRET. It is empty if there is none.
func Secret(file string) (string, error) {
	secret, source, err := credential(file, "--secret-file", "RAFTLIST_SECRET")
	if secret != "" && len(secret) < minSecretBytes {
		return "", fmt.Errorf("%s is too short: a secret needs at least %d bytes; make one with `openssl rand -hex 32`", source, minSecretBytes)
	}
	return secret, err
}

// credential drops what editors add. Its errors leave out the file's name, which may be the credential typed by mistake.
func credential(file, flag, variable string) (value, source string, err error) {
	value, source = os.Getenv(variable), variable
	if file == "" && value == "" {
		return "", source, nil
	}
	if file != "" {
		content, err := os.ReadFile(file)
		if unreadable, ok := err.(*os.PathError); ok {
			return "", flag, fmt.Errorf("cannot read %s: %w; give the path of a file that this user may read, or set %s instead", flag, unreadable.Err, variable)
		} else if err != nil {
			return "", flag, err
		}
		value, source = string(content), flag
	}
	if strings.HasPrefix(value, "\xff\xfe") || strings.HasPrefix(value, "\xfe\xff") {
		return "", source, fmt.Errorf("%s is in UTF-16; save it as UTF-8", source)
	}
	value = strings.ReplaceAll(strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")), "\r\n", "\n")
	switch {
	case value == "":
		return "", source, fmt.Errorf("%s is empty; fill it, for example from `openssl rand -hex 32`", source)
	case len(value) > maxCredentialBytes:
		return "", source, fmt.Errorf("%s is longer than %d bytes; check that it is the right one", source, maxCredentialBytes)
	}
	return value, source, nil
}
