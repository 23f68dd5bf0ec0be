package importer

import (
	"fmt"
	"slices"
	"strings"
)

// Gap is a way in which a copy can fall short, and which a user can accept by name.
type Gap string

const (
	existingKeys   Gap = "existing"
	fieldExpiries  Gap = "field-expiries"
	functions      Gap = "functions"
	oneShard       Gap = "one-shard"
	otherDatabases Gap = "other-databases"
	otherTypes     Gap = "other-types"
	oversized      Gap = "oversized"
	staleReplica   Gap = "stale-replica"
	writes         Gap = "writes"
)

// UnmarshalText takes only the names of gaps.
func (g *Gap) UnmarshalText(text []byte) error {
	all := []Gap{existingKeys, fieldExpiries, functions, oneShard, otherDatabases, otherTypes, oversized, staleReplica, writes}
	if *g = Gap(strings.ToLower(strings.TrimSpace(string(text)))); !slices.Contains(all, *g) {
		return fmt.Errorf("%q is not one of %s", text, all)
	}
	return nil
}

// shortfall is something that keeps a copy from being complete.
type shortfall struct {
	// text names the cause, and the remedy if there is one.
	text string
	// gap is empty if the shortfall cannot be accepted.
	gap Gap
}

func (s shortfall) Error() string {
	if s.gap == "" {
		return s.text
	}
	return fmt.Sprintf("%s (--allow %s accepts this)", s.text, s.gap)
}
