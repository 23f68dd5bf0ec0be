package keys

import (
	"strings"

	"raftlist/fsm/command"
)

const sortSyntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"

// sortOptions is what SORT asks for. Its texts are the command's own memory.
type sortOptions struct {
	// by is what stands for an element in comparisons, and gets what stands for it in the result.
	by   pattern
	gets []pattern
	// unsorted says that a BY had no star.
	unsorted, descending, alpha bool
	// A negative count is no limit.
	offset, count int64
	stores        bool
	destination   []byte
}

func readSortOptions(c *command.Call) (o sortOptions, ok bool) {
	c.Weigh(len(c.Args) * command.ListedSteps)
	o.by, o.count = pattern{itself: true}, -1
	for args := c.Args[2:]; len(args) > 0; args = args[1:] {
		is := func(word string, values int) bool { return len(args) > values && command.IsWord(args[0], word) }
		switch {
		case is("asc", 0):
			o.descending = false
		case is("desc", 0):
			o.descending = true
		case is("alpha", 0):
			o.alpha = true
		case is("limit", 2):
			if o.offset, ok = c.Integer(args[1]); !ok {
				return o, false
			}
			if o.count, ok = c.Integer(args[2]); !ok {
				return o, false
			}
			args = args[2:]
		case is("by", 1):
			o.by, args = parsePattern(args[1]), args[1:]
			o.unsorted = o.unsorted || !o.by.starred
		case is("get", 1):
			o.gets, args = append(o.gets, parsePattern(args[1])), args[1:]
		case is("store", 1) && c.Row.Is(command.Write):
			o.stores, o.destination, args = true, args[1], args[1:]
		default:
			c.Out.Error(command.ErrSyntax)
			return o, false
		}
	}
	if len(o.gets) == 0 {
		o.gets = []pattern{{itself: true}}
	}
	return o, true
}

// sortKeys returns the key to sort, and the one that the last STORE names.
func sortKeys(args [][]byte) [][]byte {
	keys := [][]byte{args[1]}
	for i := 2; i < len(args)-1; i++ {
		switch {
		case command.IsWord(args[i], "limit"):
			i += 2
		case command.IsWord(args[i], "by") || command.IsWord(args[i], "get"):
			i++
		case command.IsWord(args[i], "store"):
			i++
			keys = append(keys[:1], args[i])
		}
	}
	return keys
}

// limit returns the part of so many elements that LIMIT keeps.
func (o *sortOptions) limit(length int) (skip, count int) {
	skip = int(min(max(o.offset, 0), int64(length)))
	if o.count < 0 {
		return skip, length - skip
	}
	return skip, int(min(o.count, int64(length-skip)))
}

// pattern leads from an element to a text: "#" to itself, "a*b" to the string at the key with the
// element in place of the star, and "a*b->f" to a field of the hash there. Any other leads nowhere.
type pattern struct {
	itself, starred       bool
	prefix, suffix, field string
}

// parsePattern looks for the star and the arrow only up to a zero byte, as Redis does.
func parsePattern(arg []byte) pattern {
	whole := command.BorrowText(arg)
	seen, _, _ := strings.Cut(whole, "\x00")
	prefix, rest, starred := strings.Cut(seen, "*")
	if !starred {
		return pattern{itself: seen == "#"}
	}
	if suffix, field, _ := strings.Cut(rest, "->"); field != "" {
		return pattern{starred: true, prefix: prefix, suffix: suffix, field: whole[len(seen)-len(field):]}
	}
	return pattern{starred: true, prefix: prefix, suffix: whole[len(prefix)+1:]}
}
