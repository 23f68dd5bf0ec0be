package faults

import (
	"fmt"
	"os"
	"os/exec"
)

// A child's first argument looks like a flag, so that a program that forgot
// RunIfChild stops with a usage error instead of starting clusters of its own.
const (
	embeddedChild = "--node-in-this-program"
	diskChild     = "--node-with-faulty-disk"
	syncChild     = "--program-with-slow-sync"
)

// RunIfChild belongs at the top of main or TestMain. If Start ran this process
// as a node, it becomes that node and never returns.
func RunIfChild() {
	if len(os.Args) < 3 {
		return
	}
	var err error
	switch os.Args[1] {
	case embeddedChild:
		err = serveEmbedded(os.Args[2:])
	case diskChild, syncChild:
		err = execSupervised(os.Args[1], os.Args[2:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runAsChild(cmd *exec.Cmd, program, role string, args []string) {
	cmd.Path, cmd.Args = program, append([]string{program, role}, args...)
}
