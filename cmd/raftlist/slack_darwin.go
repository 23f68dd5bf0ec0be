package main

// relaxTimers has no setting to change on macOS.
func relaxTimers() {}
