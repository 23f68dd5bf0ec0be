package queue

import (
	"cmp"
	"slices"
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/glob"
)

// MaxMillis is ten years, the longest lease, delay or window.
const MaxMillis = 10 * 365 * 24 * 60 * 60 * 1000

// MaxKeyBytes is the longest key that a policy can govern. Matching costs up to its length times the patterns'.
const MaxKeyBytes = 1024

// The suffixes of a queue's derived lists.
const (
	DeadSuffix    = ":dead"
	ArchiveSuffix = ":done"
)

// Field is a setting. Snapshots store fields in this order.
type Field int

// The fields. DeadLetter is the only one that is not a number.
const (
	Lease Field = iota
	DeliveryLimit
	DeadLetter
	DedupWindow
	MaxLength
	ArchiveLength
	ReclaimAfter
	FieldCount
)

// FieldInfo describes a field to users.
type FieldInfo struct {
	Name                 string
	Default, Least, Most int64
	// Optional fields are "none" at 0.
	Optional bool
}

// Info describes a field.
func (f Field) Info() FieldInfo { return fieldInfo[f] }

var fieldInfo = [FieldCount]FieldInfo{
	Lease:         {Name: "lease", Default: 30_000, Least: 1, Most: MaxMillis},
	DeliveryLimit: {Name: "max-deliveries", Default: 20, Most: 1_000_000},
	DeadLetter:    {Name: "dead-letter"},
	DedupWindow:   {Name: "dedup-window", Default: 300_000, Most: MaxMillis},
	MaxLength:     {Name: "max-length", Most: 1 << 40, Optional: true},
	ArchiveLength: {Name: "archive-length", Most: 1 << 40},
	ReclaimAfter:  {Name: "reclaim-after", Most: MaxMillis, Optional: true},
}

// Policy is some settings for a key or for the keys that match a pattern.
type Policy struct {
	Pattern string
	Has     [FieldCount]bool
	Numbers [FieldCount]int64
	// DeadLetter is, in a resolved policy, empty for the default.
	DeadLetter string
}

// Inherit takes from another policy the fields that p lacks.
func (p *Policy) Inherit(other *Policy) {
	if !p.Has[DeadLetter] {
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
func (p *Policy) DeadLetterOf(key string) string {
	if p.DeadLetter == "" || p.DeadLetter == key {
		return key + DeadSuffix
	}
	return p.DeadLetter
}

// IsPattern reports whether the policy can match more than the key that it spells.
func (p *Policy) IsPattern() bool { return strings.ContainsAny(p.Pattern, `*?[\`) }

// Policies is one database's policies. It never changes, so snapshots share it. The zero value has none.
type Policies struct {
	// All is in byte order, and Patterns, a part of it, in order of precedence.
	All, Patterns []*Policy
	// Bytes is the memory charged.
	Bytes int64
}

func newPolicies(all []*Policy) Policies {
	p := Policies{All: all}
	for _, policy := range all {
		p.Bytes += holdCost + int64(len(policy.Pattern)+len(policy.DeadLetter))
		if policy.IsPattern() {
			p.Patterns = append(p.Patterns, policy)
		}
	}
	slices.SortStableFunc(p.Patterns, func(a, b *Policy) int { return cmp.Compare(len(b.Pattern), len(a.Pattern)) })
	return p
}

func (p *Policies) search(pattern string) (index int, found bool) {
	return slices.BinarySearchFunc(p.All, pattern, func(policy *Policy, pattern string) int { return strings.Compare(policy.Pattern, pattern) })
}

// Find returns the policy that was set under exactly this text, or nil.
func (p *Policies) Find(pattern string) *Policy {
	if i, found := p.search(pattern); found {
		return p.All[i]
	}
	return nil
}

// With returns the policies with the one for a pattern replaced, or removed if policy is nil.
func (p *Policies) With(pattern string, policy *Policy) Policies {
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
func (p *Policies) Resolve(key string) (resolved Policy, steps int) {
	for field := range fieldInfo {
		resolved.Numbers[field] = fieldInfo[field].Default
	}
	if own := p.Find(key); own != nil {
		resolved.Inherit(own)
	}
	if len(key) > MaxKeyBytes || strings.HasSuffix(key, DeadSuffix) || strings.HasSuffix(key, ArchiveSuffix) {
		return resolved, 0
	}
	for _, policy := range p.Patterns {
		matcher := glob.New(policy.Pattern)
		if matcher.Match(key) {
			resolved.Inherit(policy)
		}
		steps += 1 + matcher.Steps()
	}
	return resolved, steps
}

// Encode writes the policies.
func (p *Policies) Encode(w *codec.Writer) {
	w.Count(len(p.All))
	for _, policy := range p.All {
		w.Text(policy.Pattern)
		w.Text(policy.DeadLetter)
		for field := range FieldCount {
			w.Bool(policy.Has[field])
			w.Int(policy.Numbers[field])
		}
	}
}

// DecodePolicies reads what Encode wrote.
func DecodePolicies(r *codec.Reader) Policies {
	var all []*Policy
	for range r.Each {
		policy := &Policy{Pattern: r.Text(), DeadLetter: r.Text()}
		for field, info := range fieldInfo {
			policy.Has[field], policy.Numbers[field] = r.Bool(), int64(r.Below(int(info.Most)+1))
		}
		all = append(all, policy)
	}
	return newPolicies(all)
}
