package hraft

// signal never waits. The channel has room for one signal, which stands for all that are not taken yet.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
