// Package layout holds the tests of which package may import which, and of what the state machine must do without.
// They read the source for every platform, and leave out test files.
package layout
