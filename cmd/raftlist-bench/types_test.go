package main

import (
	"strings"
	"testing"
)

func TestRowsAreChosenByCommand(t *testing.T) {
	c := typesCommand{Only: []string{"hash", "set", "stream"}, Rows: []string{"hdel", " XCLAIM"}}
	families, err := c.chosen()
	var got []string
	for _, f := range families {
		for _, p := range f.Probes {
			got = append(got, p.Name)
		}
	}
	if want := "HSET + HDEL, XACK + XCLAIM"; err != nil || len(families) != 2 || strings.Join(got, ", ") != want {
		t.Errorf("got %q of %d types and %v, want %s", got, len(families), err, want)
	}
	c.Rows = []string{"ZSCORE"}
	if _, err := c.chosen(); err == nil {
		t.Error("a command of another type was accepted")
	}
}
