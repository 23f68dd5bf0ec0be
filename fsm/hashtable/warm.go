package hashtable

const (
	// WarmNames is the most names that Warm takes.
	WarmNames = 64
	// CachedItems is about how many items stay in the processor's cache without Warm.
	CachedItems = 2048
	// A longer name takes more time to hash than to wait for.
	warmNameBytes = 256
)

// Warm brings what looking names up will read into the processor's cache. Each step goes through all
// names, so that its waits for memory overlap. The result only keeps the compiler from dropping the reads.
func (m *Map[V]) Warm(names []string) (noise uint64) {
	const likelySlots = 4
	var all [WarmNames]struct {
		key
		node   *node[V]
		likely []slot[V]
	}
	count := 0
	for _, name := range names {
		if len(name) <= warmNameBytes {
			all[count].key, all[count].node = keyOf(name), &m.root
			count++
		}
	}
	lookups := all[:count]
	for deeper := true; deeper; {
		deeper = false
		for i := range lookups {
			if l := &lookups[i]; l.node.branches != nil {
				l.node, deeper = &l.node.branches[l.node.branch(l.hash)], true
			}
		}
	}
	for i := range lookups {
		p := &lookups[i].node.page
		home := p.home(lookups[i].hash)
		lookups[i].likely = p.slots[home:min(home+likelySlots, len(p.slots))]
	}
	for i := range lookups {
		if likely := lookups[i].likely; len(likely) > 0 {
			noise += likely[0].hash + likely[len(likely)/2].hash + likely[len(likely)-1].hash
		}
	}
	for i := range lookups {
		l, p := &lookups[i], &lookups[i].node.page
		if at := p.near(l.hash); at < len(p.slots) && p.slots[at].hash == l.hash {
			l.name = p.slots[at].name
		}
	}
	for i := range lookups {
		if name := lookups[i].name; name != "" {
			noise += uint64(name[0]) + uint64(name[len(name)-1])
		}
	}
	return noise
}
