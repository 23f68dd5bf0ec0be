package fsm

var connectionCommands []*Command
