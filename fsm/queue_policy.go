package fsm

import (
	"slices"
	"strings"

	"raftlist/fsm/queue"
)

// Every push to a list may have to look at the policies of its database.
const (
	maxPolicies        = 10_000
	maxPatternPolicies = 256
)

func setPolicy(c *call) {
	policies, changed := &c.machine.queues.policies[c.db], queue.Policy{Pattern: string(c.args[2])}
	if len(c.args)%2 == 0 {
		c.out.Error("ERR " + quoted(c.args[len(c.args)-1]) + " needs a value")
		return
	}
	for pair := range slices.Chunk(c.args[3:], 2) {
		if !c.setField(&changed, pair[0], pair[1]) {
			return
		}
	}
	earlier := policies.Find(changed.Pattern)
	switch {
	case len(changed.Pattern) > queue.MaxKeyBytes:
		c.out.Error("ERR a policy's key or pattern can be at most 1024 bytes")
	case earlier == nil && (len(policies.All) == maxPolicies || changed.IsPattern() && len(policies.Patterns) == maxPatternPolicies):
		c.out.Error("ERR a database can have 10000 policies, 256 of them for patterns; remove one with Q.POLICY DEL")
	default:
		if earlier != nil {
			changed.Inherit(earlier)
		}
		c.replacePolicy(changed.Pattern, &changed)
		c.out.OK()
	}
}

func (c *call) replacePolicy(pattern string, policy *queue.Policy) {
	policies := &c.machine.queues.policies[c.db]
	c.spend(int(policies.Bytes / 8))
	c.machine.queues.setPolicies(c.db, policies.With(pattern, policy))
}

func (c *call) setField(policy *queue.Policy, name, value []byte) (ok bool) {
	c.weigh(queueSteps)
	var names []string
	for field := range queue.FieldCount {
		info := field.Info()
		if names = append(names, info.Name); !isWord(name, info.Name) {
			continue
		}
		switch policy.Has[field], policy.Numbers[field] = true, 0; {
		case field == queue.DeadLetter:
			return c.setDeadLetter(policy, string(value))
		case info.Least == 0 && isWord(value, "none"):
			return true
		}
		policy.Numbers[field], ok = c.number(info.Name, value, info.Least, info.Most)
		return ok
	}
	c.out.Error("ERR unknown policy field " + quoted(name) + "; the fields are " + strings.Join(names, ", "))
	return false
}

func (c *call) setDeadLetter(policy *queue.Policy, name string) bool {
	switch {
	case name == policy.Pattern:
		c.out.Error("ERR a key cannot be its own dead-letter list")
	case name == "" || len(name) > queue.MaxKeyBytes:
		c.out.Error("ERR dead-letter must be a key of 1 to 1024 bytes")
	default:
		policy.DeadLetter = name
		return true
	}
	return false
}

func deletePolicy(c *call) {
	found := c.machine.queues.policies[c.db].Find(string(c.args[2])) != nil
	if c.out.Bool(found); found {
		c.replacePolicy(string(c.args[2]), nil)
	}
}

func getPolicy(c *call) {
	key := c.borrowKey(c.args[2])
	policy := c.policy(key)
	policy.DeadLetter = policy.DeadLetterOf(key.Name)
	for field := range policy.Has {
		policy.Has[field] = true
	}
	c.writePolicy(&policy)
}

func listPolicies(c *call) {
	all := c.machine.queues.policies[c.db].All
	c.out.Map(len(all))
	for _, policy := range all {
		c.out.BulkString(policy.Pattern)
		c.writePolicy(policy)
	}
}

func (c *call) writePolicy(policy *queue.Policy) {
	c.weigh(queueSteps)
	var fields []queue.Field
	for field := range queue.FieldCount {
		if policy.Has[field] {
			fields = append(fields, field)
		}
	}
	c.out.Map(len(fields))
	for _, field := range fields {
		switch c.out.BulkString(field.Info().Name); {
		case field == queue.DeadLetter:
			c.out.BulkString(policy.DeadLetter)
		case field.Info().Optional && policy.Numbers[field] == 0:
			c.out.BulkString("none")
		default:
			c.out.Int(policy.Numbers[field])
		}
	}
}
