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

func randomKey(c *command.Call) {
	if item := drawKey(c); item != nil {
		c.Out.BulkString(item.Name)
	} else {
		c.Out.Null()
	}
}

// drawKey passes over keys that have expired. If it draws nothing else, it settles for the first that has not.
func drawKey(c *command.Call) (drawn *keyspace.Item) {
	const draws, scanCount = 100, 100
	keys, _ := c.Keys.Len(c.DB)
	if keys == 0 {
		return nil
	}
	for range draws {
		c.Weigh(2*command.LookupSteps(keys) + min(keys, 512)/8)
		if item := c.Keys.StoredAt(c.DB, c.Random().IntN(keys)); !item.Expired(c.Now) {
			return item
		}
	}
	for cursor := uint64(0); ; {
		c.Weigh(scanCount * command.ListedSteps)
		cursor = c.Keys.Scan(c.DB, cursor, scanCount, c.Now, func(item *keyspace.Item) { drawn = item })
		if drawn != nil || cursor == 0 {
			return drawn
		}
	}
}
