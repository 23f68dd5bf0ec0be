package peer

// Stamp says how far a node had got during one of its starts.
type Stamp struct {
	Boot  uint64 `json:"boot"`
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
}

// Witness is a node's memory of the others. In every handshake each end says what it has seen
// of the other, so a node that has lost its past learns of that before anything else passes.
type Witness interface {
	// Stamp returns this node's own.
	Stamp() Stamp
	// Seen returns what is known of a node.
	Seen(node uint64) []Stamp
	// Note takes the stamp of a member that was dialed, before the connection is used.
	Note(node uint64, stamp Stamp)
	// Confront fails if this node lacks what the one at an address has seen of it.
	Confront(address string, seen []Stamp) error
}

// confront ends every connection of a node that has lost its past, also those with members that cannot tell.
func (p *Port) confront(address string, seen []Stamp) error {
	err := p.config.Witness.Confront(address, seen)
	if err != nil {
		p.cancel()
	}
	return err
}

// forgetful stands in for a missing Witness. It behaves as a node of the first release does.
type forgetful struct{}

func (forgetful) Stamp() Stamp                   { return Stamp{} }
func (forgetful) Seen(uint64) []Stamp            { return nil }
func (forgetful) Note(uint64, Stamp)             {}
func (forgetful) Confront(string, []Stamp) error { return nil }
