package fsm

var keyCommands []*Command
