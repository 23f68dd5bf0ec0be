package check

import "testing"

func TestDeadWaitersMayTakeOnOneOccasion(t *testing.T) {
	for _, lengths := range [][]int{{1, 2, 3}, {0, 1, 2}, {1, 2, 0}} {
		if violation := (FedList{Lengths: lengths}).Violation(); violation != "" {
			t.Error(violation)
		}
	}
	for _, lengths := range [][]int{{0, 0, 0}, {0, 1, 1}, {1, 0, 0}} {
		if (FedList{Lengths: lengths}).Violation() == "" {
			t.Errorf("%v passed", lengths)
		}
	}
}
