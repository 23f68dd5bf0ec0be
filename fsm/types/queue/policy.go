package queue

import (
	"cmp"
	"slices"
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/glob"
)

// maxMillis is ten years, the longest lease, delay or window.
const maxMillis = 10 * 365 * 24 * 60 * 60 * 1000

// maxKeyBytes is the longest key that a policy can govern. Matching costs up to its length times the patterns'.
const maxKeyBytes = 1024

// The suffixes of a queue's derived lists.
const (
	deadSuffix    = ":dead"
	archiveSuffix = ":done"
)

// policyField is a setting. Snapshots store fields in this order.
type policyField int

// The fields. deadLetterField is the only one that is not a number.
const (
	leaseField policyField = iota
	maxDeliveriesField
	deadLetterField
	dedupWindowField
	maxLengthField
	archiveLengthField
	reclaimAfterField
	backoffField
	backoffMaxField
	pausedField
	fieldCount
)

// fieldsIn is the number of fields in a version that steers queues, or in one that does not.
func fieldsIn(steering bool) policyField {
	if steering {
		return fieldCount
	}
	return backoffField
}

// fieldInfo describes a field to users.
type fieldInfo struct {
	Name                 string
	Default, Least, Most int64
	// Optional fields are "none" at 0.
	Optional bool
}

// Info describes a field.
func (f policyField) Info() fieldInfo { return fieldInfos[f] }

var fieldInfos = [fieldCount]fieldInfo{
	leaseField:         {Name: "lease", Default: 30_000, Least: 1, Most: maxMillis},
	maxDeliveriesField: {Name: "max-deliveries", Default: 20, Most: 1_000_000},
	deadLetterField:    {Name: "dead-letter"},
	dedupWindowField:   {Name: "dedup-window", Default: 300_000, Most: maxMillis},
	maxLengthField:     {Name: "max-length", Most: 1 << 40, Optional: true},
	archiveLengthField: {Name: "archive-length", Most: 1 << 40},
	reclaimAfterField:  {Name: "reclaim-after", Most: maxMillis, Optional: true},
	backoffField:       {Name: "backoff", Most: maxMillis, Optional: true},
	backoffMaxField:    {Name: "backoff-max", Most: maxMillis, Optional: true},
	pausedField:        {Name: "paused", Most: 1},
}

var defaultNumbers = func() (numbers [fieldCount]int64) {
	for field, info := range fieldInfos {
		numbers[field] = info.Default
	}
	return numbers
}()

// queuePolicy is some settings for a key or for the keys that match a pattern.
type queuePolicy struct {
	Pattern string
	Has     [fieldCount]bool
	Numbers [fieldCount]int64
	// DeadLetter is, in a resolved policy, empty for the default.
	DeadLetter string
}

// Inherit takes from another policy the fields that p lacks.
func (p *queuePolicy) Inherit(other *queuePolicy) {
	if !p.Has[deadLetterField] {
		p.DeadLetter = other.DeadLetter
	}
	for field, has := range other.Has {
		if has && !p.Has[field] {
			p.Has[field], p.Numbers[field] = true, other.Numbers[field]
		}
	}
}

// DeadLetterOf names the dead-letter list of a key. A pattern may match
// the very list that it names, which then gets the default instead of itself.
func (p *queuePolicy) DeadLetterOf(key string) string {
	if p.DeadLetter == "" || p.DeadLetter == key {
		return key + deadSuffix
	}
	return p.DeadLetter
}

// IsPattern reports whether the policy can match more than the key that it spells.
func (p *queuePolicy) IsPattern() bool { return isPattern(p.Pattern) }

func isPattern(text string) bool { return strings.ContainsAny(text, `*?[\`) }

func (p *queuePolicy) isNone(field policyField) bool {
	return field.Info().Optional && p.Numbers[field] == 0
}

// policyList is one database's policies. It never changes, so snapshots share it. The zero value has none.
type policyList struct {
	// All is in byte order, and Patterns, a part of it, in order of precedence.
	All, Patterns []*queuePolicy
	// Bytes is the memory charged.
	Bytes int64
	// Pausing says that some policy pauses its keys.
	Pausing bool
	// namers has the policy that names each dead-letter list, or nil if several do.
	namers map[string]*queuePolicy
}

func newPolicies(all []*queuePolicy) policyList {
	p := policyList{All: all, namers: map[string]*queuePolicy{}}
	for _, policy := range all {
		p.Bytes += holdCost + int64(len(policy.Pattern)+len(policy.DeadLetter))
		if policy.IsPattern() {
			p.Patterns = append(p.Patterns, policy)
		}
		p.Pausing = p.Pausing || policy.Paused()
		if _, named := p.namers[policy.DeadLetter]; named {
			p.namers[policy.DeadLetter] = nil
		} else if policy.DeadLetter != "" {
			p.namers[policy.DeadLetter] = policy
		}
	}
	slices.SortStableFunc(p.Patterns, func(a, b *queuePolicy) int { return cmp.Compare(len(b.Pattern), len(a.Pattern)) })
	return p
}

func (p *policyList) search(pattern string) (index int, found bool) {
	return slices.BinarySearchFunc(p.All, pattern, func(policy *queuePolicy, pattern string) int { return strings.Compare(policy.Pattern, pattern) })
}

// Find returns the policy that was set under exactly this text, or nil.
func (p *policyList) Find(pattern string) *queuePolicy {
	if i, found := p.search(pattern); found {
		return p.All[i]
	}
	return nil
}

// With returns the policies with the one for a pattern replaced, or removed if policy is nil.
func (p *policyList) With(pattern string, policy *queuePolicy) policyList {
	all := slices.Clone(p.All)
	i, found := p.search(pattern)
	if found {
		all = slices.Delete(all, i, i+1)
	}
	if policy != nil {
		all = slices.Insert(all, i, policy)
	}
	return newPolicies(all)
}

// Resolve returns the settings in force for a key: for each field the key's own,
// else the longest matching pattern's, else the default. It also returns the steps that matching took.
func (p *policyList) Resolve(key string) (resolved queuePolicy, steps int) {
	resolved.Numbers = defaultNumbers
	steps = p.eachFor(key, resolved.Inherit)
	if own := p.pausedByName(key); own != nil {
		resolved.Numbers[pausedField] = own.Numbers[pausedField]
	}
	return resolved, steps
}

// eachFor visits the policies that apply to a key, in order of precedence, and returns the steps that matching took.
func (p *policyList) eachFor(key string, visit func(*queuePolicy)) (steps int) {
	if own := p.Find(key); own != nil {
		visit(own)
	}
	if len(key) > maxKeyBytes || isDerived(key) {
		return 0
	}
	for _, policy := range p.Patterns {
		matcher := glob.New(policy.Pattern)
		if matcher.Match(key) {
			visit(policy)
		}
		steps += 1 + matcher.Steps()
	}
	return steps
}

// resolveSteps is the work of Resolve beside matching.
func (p *policyList) resolveSteps() int { return command.ListedSteps + 4*len(p.Patterns) }

func isDerived(key string) bool {
	return strings.HasSuffix(key, deadSuffix) || strings.HasSuffix(key, archiveSuffix)
}

// pausedByName returns the policy, if any, that pauses or resumes a key which looks like a pattern, by spelling it with escapes.
func (p *policyList) pausedByName(key string) *queuePolicy {
	if p.Pausing && len(key) <= maxKeyBytes && isPattern(key) {
		if own := p.Find(escapeGlob.Replace(key)); own != nil && own.Has[pausedField] {
			return own
		}
	}
	return nil
}

// IsTerminal reports whether a list is for dead letters or an archive.
func (p *policyList) IsTerminal(name string) bool {
	_, named := p.namers[name]
	return named || isDerived(name)
}

// IsSoleUser reports whether no other queue can have a queue's dead-letter list as its own.
func (p *policyList) IsSoleUser(queue, deadLetters string) bool {
	if namer, named := p.namers[deadLetters]; named && (namer == nil || namer.IsPattern() || namer.Pattern != queue) {
		return false
	}
	owner, isDefault := strings.CutSuffix(deadLetters, deadSuffix)
	return !isDefault || owner == queue
}

// Encode writes the policies, with the fields of the first version.
func (p *policyList) Encode(w *codec.Writer) {
	w.Count(len(p.All))
	for _, policy := range p.All {
		w.Text(policy.Pattern)
		w.Text(policy.DeadLetter)
		policy.encodeFields(w, 0, fieldsIn(false))
	}
}

// decodePolicies reads what Encode wrote.
func decodePolicies(r *codec.Reader) policyList {
	var all []*queuePolicy
	for range r.Each {
		policy := &queuePolicy{Pattern: r.Text(), DeadLetter: r.Text()}
		policy.decodeFields(r, 0, fieldsIn(false))
		all = append(all, policy)
	}
	return newPolicies(all)
}

func (p *queuePolicy) encodeFields(w *codec.Writer, from, to policyField) {
	for field := from; field < to; field++ {
		w.Bool(p.Has[field])
		w.Int(p.Numbers[field])
	}
}

func (p *queuePolicy) decodeFields(r *codec.Reader, from, to policyField) {
	for field := from; field < to; field++ {
		p.Has[field], p.Numbers[field] = r.Bool(), int64(r.Below(int(field.Info().Most)+1))
	}
}
