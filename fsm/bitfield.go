package fsm

var bitfieldCommands []*Command
