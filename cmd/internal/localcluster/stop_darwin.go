package localcluster

// awaitStop has nothing to wait for on macOS, where sending the signal suspends the process.
func awaitStop(int) {}
