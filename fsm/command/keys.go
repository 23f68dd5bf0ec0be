package command

// Keys says which arguments are keys, counting the command's name as 0.
type Keys struct {
	// First, Last and Step give fixed positions. A negative Last counts from the end.
	First, Last, Step int
	// CountAt, if not 0, is the position of a number of keys that follow it.
	CountAt int
	// Locate, if not nil, finds all the keys of a command in which options decide where they are.
	Locate func(args [][]byte) [][]byte
	// Keyword tells clients what Locate does, if the keys are the first half of what follows that word.
	// They look for it from position KeywordFrom on.
	Keyword     string
	KeywordFrom int
}

// Common positions of keys.
var (
	OneKey            = Keys{First: 1, Last: 1, Step: 1}
	TwoKeys           = Keys{First: 1, Last: 2, Step: 1}
	EveryKey          = Keys{First: 1, Last: -1, Step: 1}
	KeysBeforeTimeout = Keys{First: 1, Last: -2, Step: 1}
)

// Movable reports whether the fixed positions are not the whole story.
func (k Keys) Movable() bool { return k.CountAt != 0 || k.Locate != nil }

// None reports whether the command never has a key.
func (k Keys) None() bool { return k.First == 0 && !k.Movable() }

// Of returns the keys among arguments that the command accepts, or none if their count is wrong.
func (k Keys) Of(args [][]byte) (keys [][]byte) {
	if k.Locate != nil {
		return k.Locate(args)
	}
	if k.Last < 0 {
		k.Last += len(args)
	}
	for i := k.First; i > 0 && i <= k.Last; i += k.Step {
		keys = append(keys, args[i])
	}
	if k.CountAt == 0 {
		return keys
	}
	counted := args[k.CountAt+1:]
	if count, ok := ParseInt(args[k.CountAt]); ok && count > 0 && count <= int64(len(counted)) {
		return append(keys, counted[:count]...)
	}
	return nil
}
