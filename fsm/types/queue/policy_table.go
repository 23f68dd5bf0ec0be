package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// policyTable is the policies of all databases.
type policyTable struct {
	byDB  [entry.Databases]policyList
	bytes int64
	// resolved spares a run of commands on one key from matching it again.
	resolved *resolution
	log      *undo.Log
	waiters  Waiters
}

const stepsWorthRemembering = 256

type resolution struct {
	key    keyspace.Key
	policy queuePolicy
	steps  int
}

// resolve gives the same steps whether or not it remembers the answer, since that differs between nodes.
func (t *policyTable) resolve(key keyspace.Key) (policy queuePolicy, steps int) {
	if last := t.resolved; last != nil && last.key == key {
		return last.policy, last.steps
	}
	if policy, steps = t.byDB[key.DB].Resolve(key.Name); steps > stepsWorthRemembering {
		t.resolved = &resolution{key.Clone(), policy, steps}
	}
	return policy, steps
}

// inForce is resolve, with its work counted.
func (t *policyTable) inForce(c *command.Call, key keyspace.Key) queuePolicy {
	policy, steps := t.resolve(key)
	c.Spend(steps)
	c.Weigh(t.byDB[key.DB].resolveSteps())
	return policy
}

// setting is a numeric field that is 0 by default. It costs nothing while there are no policies.
func (t *policyTable) setting(c *command.Call, key keyspace.Key, field policyField) int64 {
	if len(t.byDB[key.DB].All) == 0 {
		return 0
	}
	return t.inForce(c, key).Numbers[field]
}

func (t *policyTable) replace(db int, policies policyList) {
	was := t.byDB[db]
	if t.log != nil {
		// The policies themselves are shared, but for one.
		t.log.AddFunc(func() { t.replace(db, was) }, 16*len(was.All)+3*maxKeyBytes)
	}
	t.byDB[db], t.bytes, t.resolved = policies, t.bytes+policies.Bytes-was.Bytes, nil
}
