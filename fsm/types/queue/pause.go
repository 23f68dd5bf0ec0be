package queue

import (
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
)

// Paused implements command.Pauses. It costs nothing while no policy pauses anything.
func (t *policyTable) Paused(item *keyspace.Item) (paused bool, steps int) {
	policies := &t.byDB[item.DB]
	if !policies.Pausing || item.Value.Kind() != list.Kind {
		return false, 0
	}
	policy, steps := t.resolve(item.Key)
	return policy.Paused(), steps + policies.resolveSteps()
}

// Paused reads the field of that name.
func (p *queuePolicy) Paused() bool { return p.Numbers[pausedField] != 0 }

var (
	escapeGlob   = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `\`, `\\`)
	unescapeGlob = strings.NewReplacer(`\*`, `*`, `\?`, `?`, `\[`, `[`, `\\`, `\`)
)

// OnlyKey returns the one key that the policy can match, if it spells one out.
func (p *queuePolicy) OnlyKey() (key string, ok bool) {
	key = unescapeGlob.Replace(p.Pattern)
	return key, escapeGlob.Replace(key) == p.Pattern
}

func (t *policyTable) pause(c *command.Call)  { t.setPaused(c, true) }
func (t *policyTable) resume(c *command.Call) { t.setPaused(c, false) }

// setPaused edits the policy that matches nothing but the key. Resuming leaves no trace of it, unless a pattern pauses the key too.
func (t *policyTable) setPaused(c *command.Call, paused bool) {
	key, policies := c.BorrowKey(c.Args[1]), &t.byDB[c.DB]
	if current := t.inForce(c, key); current.Paused() == paused {
		c.Out.Int(0)
		return
	}
	own := queuePolicy{Pattern: escapeGlob.Replace(string(c.Args[1]))}
	if earlier := policies.Find(own.Pattern); earlier != nil {
		own = *earlier
	}
	own.Has[pausedField], own.Numbers[pausedField] = paused, 0
	if paused {
		own.Numbers[pausedField] = 1
	} else {
		without := policies.With(own.Pattern, &own)
		inherited, steps := without.Resolve(key.Name)
		c.Spend(steps + int(policies.Bytes/8))
		own.Has[pausedField] = inherited.Paused()
	}
	switch {
	case own.Has == [fieldCount]bool{}:
		t.replacePolicy(c, own.Pattern, nil)
	case t.admits(c, &own):
		t.replacePolicy(c, own.Pattern, &own)
	default:
		return
	}
	c.Out.Int(1)
}

// wake has the waiters look again at the keys whose policy has changed, since those may have resumed.
func (t *policyTable) wake(c *command.Call, pattern string) {
	if isPattern(pattern) {
		t.waiters.TouchDatabase(c, c.DB)
	} else {
		t.waiters.Touch(keyspace.Key{DB: c.DB, Name: pattern}, list.Kind)
	}
}
