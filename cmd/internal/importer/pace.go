package importer

const (
	// overheadBytes is more than Redis needs for an element beside its content.
	overheadBytes = 160
	// waryElements is the size of a piece while much larger elements lie somewhere ahead.
	waryElements = 4
)

// pace chooses how many elements of one value to read at a time.
type pace struct {
	count int
	// elements and bytes are what is left of the value, the latter as Redis stores it.
	elements, bytes int
}

func newPace(elements, bytes, pieceBytes int) pace {
	if bytes <= pieceBytes {
		return pace{pieceElements, elements, bytes}
	}
	return pace{1, elements, bytes}
}

// advance takes note of a piece for which count elements were asked.
func (p *pace) advance(count, elements, bytes, pieceBytes int) {
	p.elements, p.bytes = p.elements-elements, p.bytes-bytes
	p.count = max(1, min(2*count, count*pieceBytes/max(bytes, 1), pieceElements))
	if expected := p.elements * (2*bytes/max(elements, 1) + overheadBytes); p.bytes > expected+maxElementBytes {
		p.count = min(p.count, waryElements)
	}
}
