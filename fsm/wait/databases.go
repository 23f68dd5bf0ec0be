package wait

import (
	"slices"

	"raftlist/fsm/command"
)

// TouchDatabase has every line of a database walked, since any of its keys may have changed.
func (all *Lines) TouchDatabase(c *command.Call, db int) {
	var keys []lineKey
	nameBytes := 0
	for key := range all.byKey {
		if key.DB == db {
			keys, nameBytes = append(keys, key), nameBytes+len(key.Name)+len(key.group)
		}
	}
	c.Weigh(len(all.byKey)*command.ListedSteps + len(keys)*command.NewKeySteps + command.SortSteps(len(keys), nameBytes))
	slices.SortFunc(keys, compareLineKeys)
	for _, key := range keys {
		all.touch(key)
	}
}
