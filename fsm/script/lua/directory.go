package lua

// glance is a hash that reads three bytes at most. It suits names that are fixed, and caches in which a collision does no harm.
func glance(text string) uint8 {
	if text == "" {
		return 0
	}
	return uint8(len(text))*29 + text[0]*7 + text[len(text)/2]*3 + text[len(text)-1]
}

// directory is the index of a library, which nearly every call of a script goes through twice. For each glance it has
// the place of the first field in a chain plus 1, or else 0.
type directory [256]int32

func (table *Table) addMember(name string, value Value) {
	first := &table.directory[glance(name)]
	table.fields = append(table.fields, field{key: String(name), value: value, next: *first})
	*first = int32(len(table.fields))
}

func (table *Table) findMember(name String) (place int, found bool) {
	place = int(table.directory[glance(string(name))]) - 1
	for place >= 0 && table.fields[place].key.(String) != name {
		place = int(table.fields[place].next) - 1
	}
	return place, place >= 0
}
