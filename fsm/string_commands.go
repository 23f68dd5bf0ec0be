package fsm

var stringCommands []*Command
