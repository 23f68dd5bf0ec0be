package peer

// Stamp says how far a node had got during one of its starts.
type Stamp struct {
	Boot  uint64 `json:"boot"`
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
}

// StampKeeper is a node's memory of the others. In every handshake each end says what it has seen
// of the other, so a node whose directory was rolled back learns of that before anything else passes.
type StampKeeper interface {
	// Stamp returns this node's own.
	Stamp() Stamp
	// Seen returns what is known of a node.
	Seen(node uint64) []Stamp
	// Note takes the stamp of a member that was dialed, before the connection is used.
	Note(node uint64, stamp Stamp)
	// Check fails if this node lacks what the one at an address has seen of it.
	Check(address string, seen []Stamp) error
}

// checkStamps ends every connection of a node that was rolled back, also those with members that cannot tell.
func (p *Port) checkStamps(address string, seen []Stamp) error {
	err := p.config.Stamps.Check(address, seen)
	if err != nil {
		p.cancel()
	}
	return err
}

// noStamps stands in for a missing StampKeeper. It behaves as a node of the first release does.
type noStamps struct{}

func (noStamps) Stamp() Stamp                { return Stamp{} }
func (noStamps) Seen(uint64) []Stamp         { return nil }
func (noStamps) Note(uint64, Stamp)          {}
func (noStamps) Check(string, []Stamp) error { return nil }
