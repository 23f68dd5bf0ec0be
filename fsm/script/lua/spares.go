package lua

import "math/bits"

// spares are a little memory that a thread uses again, in place of allocating. No result or charge depends on them.
type spares struct {
	// strings are the latest tiny ones, by glance. The names of fields come up again and again.
	strings [256]Value
	// fields are those that small tables have outgrown, emptied, by the logarithm of their number.
	fields [5][]field
	// buffer is for the next Builder.
	buffer []byte
}

const (
	// tinyStringBytes is below shortStringBytes, so a recount cannot tell that such strings share their bytes.
	tinyStringBytes  = 32
	spareBufferBytes = 16 << 10
)

// Intern returns a copy of a text, or an equal string that was made lately. It counts nothing.
func (t *Thread) Intern(text string) Value {
	if len(text) > tinyStringBytes {
		return adopt(String(text).Bytes())
	}
	latest := &t.spares.strings[glance(text)]
	if known, ok := (*latest).(String); !ok || string(known) != text {
		*latest = adopt(String(text).Bytes())
	}
	return *latest
}

// takeFields returns empty fields. Their number is 0 or a power of two.
func (s *spares) takeFields(count int) (fields []field) {
	if i := bits.TrailingZeros(uint(count)); i < len(s.fields) && s.fields[i] != nil {
		fields, s.fields[i] = s.fields[i], nil
		return fields
	}
	return make([]field, count)
}

func (s *spares) keepFields(fields []field) {
	if i := bits.TrailingZeros(uint(len(fields))); i < len(s.fields) {
		clear(fields)
		s.fields[i] = fields
	}
}
