package store

import (
	"fmt"
	"path/filepath"
)

// DamageError says that a file no longer holds what was written to it.
type DamageError struct {
	Dir   string // the data directory
	File  string // relative to Dir
	Cause error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged: %v. Move %s aside and start again with the same flags: "+
		"the node rejoins as a new member and catches up from the others (a node that has no others needs a backup)",
		filepath.Join(e.Dir, e.File), e.Cause, e.Dir)
}

func (e *DamageError) Unwrap() error { return e.Cause }
