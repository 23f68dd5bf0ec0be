// Package refusal marks the reasons for which a node stops that only an operator
// can remove, so that a supervisor need not start it again.
package refusal

import "errors"

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Mark returns err as a refusal, with the same text. Nil stays nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}

// Is reports whether err is a refusal or wraps one.
func Is(err error) bool { return errors.As(err, new(refusal)) }
