// Package hraft runs hashicorp/raft with every patch that leans on the library's internals.
// The patches wrap the log, stable store, transport and state machine that Raft is given, and Start
// puts them together. They were written for v1.7.3: check each assumption below before taking another.
//
// # The transport, from Raft outwards
//
//   - pipelinedTransport gives Raft a pipeline of ours while the window is above one. It assumes that Raft sends from
//     one goroutine, at most one append for each new entry or CommitTimeout, and leaves a pipeline at the first refusal.
//     So it makes up a refusal when a follower has to catch up, was long silent or is no longer distant. It returns no error,
//     since Raft would log that with the same data race as below.
//   - pacedTransport lets a follower rest when a commit did not need it. It assumes that Raft sends a
//     follower one append at a time, and heartbeats from another goroutine.
//   - movedTransport narrows a data race in the library to an instant. It assumes that Raft publishes a new configuration
//     before it updates the addresses that it replicates to.
//   - durableTransport holds a follower's acceptance back until the leader's own copy is on disk.
//   - trackedTransport tells progress what each follower needs, and how fast it is catching up.
//   - observedTransport tells the Observer what followers have acknowledged.
//   - timedTransport times heartbeats for distance, which sizes the window from those and from the leader's syncs.
//   - inbound turns off the heartbeat fast path, which changes the term outside the main loop, and answers
//     the known leader itself. It takes out of an append what the snapshot covers, and declines a snapshot
//     that the node's history passes through, since an install clears the whole log. It assumes that the
//     main loop takes one call at a time, ignores an append of term 0, and checks no previous entry at index 0.
//   - outbound cuts appends to size and retries them, where Raft would back off for ten seconds. It assumes
//     that a heartbeat has no entries and no indexes, and it tells one kind of refusal by the answer's fields.
//     It also puts a snapshot's blocks into the stream, and corrects the size. It assumes that Raft passes on the
//     reader that the store opened, and that the follower's Raft counts what it gives its sink, not what that stores.
//   - plainAppends carries appends in a format of ours, once all members know that. It assumes that Raft reads
//     no field of an answer's header, and takes the leader's address from Addr. Its calls pass inbound like the library's.
//   - The library's own transport is assumed to pool connections by the address string, and to start a call with a byte
//     that gives its type. Its pipeline deadlocks when it is full, and is never used.
//
// # The log, from Raft to the disk
//
//   - overlappedLog lets the leader sync an entry while its followers do. It assumes that Raft counts the
//     leader's copy when StoreLogs returns, and learns of the others' only from AppendEntries.
//   - earlyCommits lets a follower commit what it and its leader have on disk, when the two are a majority. It hands
//     Raft an empty append, and assumes that Raft checks the term and the previous entry as for any other.
//   - observedLog tells the Observer what the leader must have on disk.
//   - retainingLog puts off a compaction that a follower would miss. It assumes that any other
//     deletion reaches the log's end.
//   - installLog keeps a conflicting tail through an install. It assumes that Raft then deletes the
//     whole log, but remembers where it ended until an append shows the conflict.
//
// # The rest
//
//   - pacedMachine keeps a follower from storing entries faster than it applies them, since Raft
//     counts an entry as applied once it is queued.
//   - The snapshot store takes a sink for an install unless the state machine claims it. It assumes that Raft
//     gives Persist the very sink that it created, and follows each install with a Restore before the next.
//   - resumeAppends appends a barrier when Raft has left a pipeline with entries uncommitted. It assumes that Raft
//     closes a pipeline after it has stopped sending on it, and wakes every follower's sender for a barrier.
//   - until ends the wait for a future that a shutdown has stranded. It assumes that each future that is a pointer
//     has the field ShutdownCh, which only the caller's wait reads.
//   - singleVotes, termWatcher and Bootstrap know the keys under which Raft saves its vote and term.
//   - views assumes that an observer's filter runs on the goroutine that made the change.
//   - Campaign, StandForElection and LastPosition say what they assume. slogSink knows Raft's messages by their text.
//
// # How they interact
//
//   - overlappedLog is safe only with durableTransport. So a pipeline passes each answer, in order, through the wrappers
//     from movedTransport to observedTransport. They see such an append only once it is answered, and cannot change it.
//     A full append is made directly, as is one whose connection has failed, and no later one overtakes it.
//   - overlappedLog must be nearest to Raft, and is the log that the transport reads, since the others lack the
//     entry that is being synced. It syncs one at a time, whatever the window, so observedLog counts one entry less.
//   - overlappedLog holds up Raft's main loop if it is given an entry during a sync, so the proposer waits for NextSync.
//   - A leader promises an entry before overlappedLog takes the next, so the members are still those of that entry.
//     A follower may then apply it before the leader has committed it, so reads must wait for PromisedIndex too.
//   - pacedTransport looks at the commit index after durableTransport's wait. trackedTransport and
//     observedTransport lie beyond both, so they hear an answer when it arrives. A follower with a pipeline never rests.
//   - A commit must never wait for pacedMachine. It holds back only answers to appends that are all
//     committed, so trackedTransport hides the commit index from a follower that a commit may be waiting for.
//   - Three patches prevent repeated installs. inbound lets a follower go on from its snapshot with an empty
//     log. retainingLog keeps the entries after the leader's snapshot until that follower has them. installLog
//     keeps a follower's Raft from refusing them. A follower of the first release has no installLog, and
//     because of inbound it refuses appends instead of taking the same snapshot twice. So outbound goes by
//     that refusal, and has Maintain take a snapshot past the follower's old tail.
//   - Whether Raft is compacting or clearing, its deletions pass retainingLog and then installLog.
//     Only Maintain's deletion of entry 1 goes straight to the disk, since retainingLog would keep that entry.
//   - inbound's early answer to a heartbeat keeps the leader's lease while the main loop is busy, and proves
//     nothing else. Do not build reads on VerifyLeader.
package hraft
