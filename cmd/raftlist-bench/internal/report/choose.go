package report

import (
	"fmt"
	"slices"
	"strings"
)

// Choose picks by name, in the order of names.
func Choose[T any](flag string, names []string, all []T, nameOf func(T) string) ([]T, error) {
	var known []string
	for _, item := range all {
		known = append(known, nameOf(item))
	}
	var chosen []T
	for _, name := range names {
		i := slices.Index(known, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("nothing is called %q; %s takes %s", name, flag, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
