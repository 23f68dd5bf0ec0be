//go:build !linux

package backlog

import "errors"

func evict(string) error { return errors.New("dropping a file from the page cache needs Linux") }
