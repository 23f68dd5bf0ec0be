package keys

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/scan"
)

func matchingKeys(c *command.Call) {
	if names, _, ok := searchKeys(c, scan.Options{Count: math.MaxInt, Pattern: string(c.Args[1])}); ok {
		c.WriteStrings(names)
	}
}

func scanKeys(c *command.Call) {
	cursor, ok := scan.Cursor(c, c.Args[1])
	if !ok {
		return
	}
	if search, problem := scan.Parse(cursor, c.Args[2:], scan.Keys); problem != "" {
		c.Out.Error(problem)
	} else if names, next, ok := searchKeys(c, search); ok {
		scan.StartReply(c, next)
		c.WriteStrings(names)
	}
}

func searchKeys(c *command.Call, search scan.Options) (names []string, next uint64, ok bool) {
	matcher := c.Matcher(search.Pattern)
	next = c.Keys.ScanStored(c.DB, search.Cursor, search.Count, func(item *keyspace.Item) {
		if c.Weigh(command.ListedSteps); item.Expired(c.Now) {
			return
		}
		scan.Spend(c, item.Name)
		if (search.TypeName == nil || command.IsWord(search.TypeName, item.Value.TypeName())) && matcher.Match(item.Name) {
			names = grow.Append(names, item.Name)
		}
	})
	return names, next, c.MatchedAll(matcher)
}
