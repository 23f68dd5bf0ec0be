package node

// inTouch reports whether this node has a working way to a majority: it leads, which Raft lets it do
// only while most voters answer, or it hears from a leader and has a forwarding link to it. It takes
// no lock that the machine holds, and notices a silent failure within about half a second.
func (f *frontend) inTouch() bool {
	member := f.member.Load()
	return member != nil && (member.View().Leading || member.HearsLeader() && f.replica.queries.served())
}
