package check

import "fmt"

// FedList is a list that only the blocked clients of one node wait on, fed while that node was dead or frozen.
type FedList struct {
	Node int
	Key  string
	// Lengths has the list's length after each push of one element. Every call was answered before the next began.
	Lengths []int
}

// Violation is empty unless elements went on more than one occasion. The batch
// that the node had under way can account for one, however many it took.
func (b FedList) Violation() string {
	occasions, previous := 0, 0
	for _, length := range b.Lengths {
		if length <= previous {
			occasions++
		}
		previous = length
	}
	if occasions <= 1 {
		return ""
	}
	return fmt.Sprintf("blocked clients of node%d took from %s on %d occasions while it was dead or frozen: its lengths after each push were %v",
		b.Node+1, b.Key, occasions, b.Lengths)
}
