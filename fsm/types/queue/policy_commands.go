package queue

import (
	"slices"
	"strings"

	"raftlist/fsm/command"
)

// Every push to a list may have to look at the policies of its database.
const (
	maxPolicies        = 10_000
	maxPatternPolicies = 256
)

func (t *policyTable) setPolicy(c *command.Call) {
	policies, changed := &t.byDB[c.DB], queuePolicy{Pattern: string(c.Args[2])}
	if len(c.Args)%2 == 0 {
		c.Out.Error("ERR " + quoted(c.Args[len(c.Args)-1]) + " needs a value")
		return
	}
	for pair := range slices.Chunk(c.Args[3:], 2) {
		if !setField(c, &changed, pair[0], pair[1]) {
			return
		}
	}
	if !t.admits(c, &changed) {
		return
	}
	if earlier := policies.Find(changed.Pattern); earlier != nil {
		changed.Inherit(earlier)
	}
	t.replacePolicy(c, changed.Pattern, &changed)
	c.Out.OK()
}

// admits answers with an error if a policy would pass the limits.
func (t *policyTable) admits(c *command.Call, policy *queuePolicy) bool {
	switch policies := &t.byDB[c.DB]; {
	case len(policy.Pattern) > maxKeyBytes:
		c.Out.Error("ERR a policy's key or pattern can be at most 1024 bytes")
	case policies.Find(policy.Pattern) == nil && (len(policies.All) == maxPolicies || policy.IsPattern() && len(policies.Patterns) == maxPatternPolicies):
		c.Out.Error("ERR a database can have 10000 policies, 256 of them for patterns; remove one with Q.POLICY DEL")
	default:
		return true
	}
	return false
}

func (t *policyTable) replacePolicy(c *command.Call, pattern string, policy *queuePolicy) {
	policies := &t.byDB[c.DB]
	if c.Spend(int(policies.Bytes / 8)); policies.Pausing {
		t.wake(c, pattern)
	}
	t.replace(c.DB, policies.With(pattern, policy))
}

func setField(c *command.Call, policy *queuePolicy, name, value []byte) (ok bool) {
	c.Weigh(queueSteps)
	var names []string
	for field := range fieldsIn(c.SteersQueues()) {
		info := field.Info()
		if names = append(names, info.Name); !command.IsWord(name, info.Name) {
			continue
		}
		switch policy.Has[field], policy.Numbers[field] = true, 0; {
		case field == deadLetterField:
			return setDeadLetter(c, policy, string(value))
		case info.Least == 0 && command.IsWord(value, "none"):
			return true
		}
		policy.Numbers[field], ok = readNumber(c, info.Name, value, info.Least, info.Most)
		return ok
	}
	c.Out.Error("ERR unknown policy field " + quoted(name) + "; the fields are " + strings.Join(names, ", "))
	return false
}

func setDeadLetter(c *command.Call, policy *queuePolicy, name string) bool {
	switch {
	case name == policy.Pattern:
		c.Out.Error("ERR a key cannot be its own dead-letter list")
	case name == "" || len(name) > maxKeyBytes:
		c.Out.Error("ERR dead-letter must be a key of 1 to 1024 bytes")
	default:
		policy.DeadLetter = name
		return true
	}
	return false
}

func (t *policyTable) deletePolicy(c *command.Call) {
	found := t.byDB[c.DB].Find(string(c.Args[2])) != nil
	if c.Out.Bool(found); found {
		t.replacePolicy(c, string(c.Args[2]), nil)
	}
}

func (t *policyTable) getPolicy(c *command.Call) {
	key := c.BorrowKey(c.Args[2])
	policy := t.inForce(c, key)
	policy.DeadLetter = policy.DeadLetterOf(key.Name)
	for field := range fieldsIn(c.SteersQueues()) {
		policy.Has[field] = true
	}
	writePolicy(c, &policy)
}

func (t *policyTable) listPolicies(c *command.Call) {
	policies := t.byDB[c.DB].All
	c.Out.Map(len(policies))
	for _, policy := range policies {
		c.Out.BulkString(policy.Pattern)
		writePolicy(c, policy)
	}
}

func writePolicy(c *command.Call, policy *queuePolicy) {
	c.Weigh(queueSteps)
	var fields []policyField
	for field := range fieldCount {
		if policy.Has[field] {
			fields = append(fields, field)
		}
	}
	c.Out.Map(len(fields))
	for _, field := range fields {
		switch c.Out.BulkString(field.Info().Name); {
		case field == deadLetterField:
			c.Out.BulkString(policy.DeadLetter)
		case policy.isNone(field):
			c.Out.BulkString("none")
		default:
			c.Out.Int(policy.Numbers[field])
		}
	}
}
