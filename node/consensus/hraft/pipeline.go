package hraft

import (
	"context"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/transport/pause"
)

const (
	// pipelinedAppends bounds the appends in flight to one follower.
	pipelinedAppends = 2 * MaxWindow
	// resumeTime is how long a commit or a new entry may take to make a barrier needless.
	resumeTime = 5 * time.Millisecond
)

// pipelinedTransport lets Raft send a distant follower several appends at a time.
type pipelinedTransport struct {
	fullTransport
	// vet wraps a transport in all that looks at a follower's answer.
	vet func(fullTransport) fullTransport
	// direct makes one call at a time, and retries it.
	direct  fullTransport
	connect func(raft.ServerID, raft.ServerAddress) (*plainStream, error)
	// wanted reports whether several entries may be in flight.
	wanted func() bool
	// left is signalled when Raft has left a pipeline.
	left chan<- struct{}
	// ctx ends when the network closes.
	ctx context.Context
}

// AppendEntriesPipeline implements raft.Transport. Raft asks after each append that succeeds.
func (t pipelinedTransport) AppendEntriesPipeline(id raft.ServerID, address raft.ServerAddress) (raft.AppendPipeline, error) {
	if !t.wanted() {
		return nil, raft.ErrPipelineReplicationNotSupported
	}
	p := &pipeline{pipelinedTransport: t, id: id, address: address,
		pending: make(chan *pipelinedAppend, pipelinedAppends), answered: make(chan raft.AppendFuture)}
	p.ctx, p.cancel = context.WithCancel(t.ctx)
	go p.collect()
	return p, nil
}

// pipeline sends appends on one stream without waiting for their answers, each of which passes the wrappers. An append
// that is large, or whose stream fails, is made directly instead. Nothing waits for Raft once that has stopped listening.
type pipeline struct {
	pipelinedTransport
	id      raft.ServerID
	address raft.ServerAddress
	cancel  context.CancelFunc
	// conn is nil until it is needed. Only Raft's sending goroutine uses the field.
	conn     *pipelineConn
	pending  chan *pipelinedAppend
	answered chan raft.AppendFuture
}

// pipelineConn is abandoned after an error, since later answers on it mean nothing. That closes the stream.
type pipelineConn struct {
	*plainStream
	ctx     context.Context
	abandon context.CancelFunc
}

// pipelinedAppend implements raft.AppendFuture.
type pipelinedAppend struct {
	request  *raft.AppendEntriesRequest
	response *raft.AppendEntriesResponse
	began    time.Time
	// conn is where it was sent, or nil. done is closed when it has its answer.
	conn *pipelineConn
	done chan struct{}
}

func (a *pipelinedAppend) Error() error                          { return nil }
func (a *pipelinedAppend) Start() time.Time                      { return a.began }
func (a *pipelinedAppend) Request() *raft.AppendEntriesRequest   { return a.request }
func (a *pipelinedAppend) Response() *raft.AppendEntriesResponse { return a.response }

// AppendEntries implements raft.AppendPipeline. It waits for an append that has to be made directly, so that no later one overtakes it.
// It never fails, since Raft would read the member's record without a lock. A pipeline that has ended drops appends: Raft has had a refusal, or is stopping.
func (p *pipeline) AppendEntries(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) (raft.AppendFuture, error) {
	a := &pipelinedAppend{request: request, response: response, began: time.Now(), done: make(chan struct{})}
	if p.ctx.Err() != nil {
		return a, nil
	}
	if p.conn != nil && p.conn.ctx.Err() != nil {
		p.conn = nil
	} else if !isFull(request.Entries) {
		a.conn = p.send(*request)
	}
	select {
	case p.pending <- a:
	case <-p.ctx.Done():
	}
	if a.conn == nil {
		select {
		case <-a.done:
		case <-p.ctx.Done():
		}
	}
	return a, nil
}

// send returns the connection that took a request, or nil.
func (p *pipeline) send(request raft.AppendEntriesRequest) *pipelineConn {
	if p.conn == nil {
		opened, err := p.connect(p.id, p.address)
		if err != nil {
			return nil
		}
		ctx, abandon := context.WithCancel(p.ctx)
		context.AfterFunc(ctx, func() { _ = opened.Close() })
		p.conn = &pipelineConn{opened, ctx, abandon}
	}
	request.LeaderCommitIndex = matchedCommit(&request)
	if p.conn.writer.request(&request) != nil {
		p.conn.abandon()
		p.conn = nil
	}
	return p.conn
}

// collect gives Raft the answers in order. A refusal sends Raft back to single appends, which alone can catch a follower up.
func (p *pipeline) collect() {
	defer p.cancel()
	for {
		var a *pipelinedAppend
		select {
		case a = <-p.pending:
		case <-p.ctx.Done():
			return
		}
		// After a long silence, progress would take a follower that has the old appends for one that has caught up.
		answer := p.answerTo(a)
		if time.Since(a.began) > quietTime || p.vet(answer).AppendEntries(p.id, p.address, a.request, a.response) != nil {
			*a.response = raft.AppendEntriesResponse{}
		}
		if close(a.done); !p.tell(a) || !a.response.Success {
			return
		}
		if len(a.request.Entries) == maxAppendEntries || !p.wanted() {
			p.tell(&pipelinedAppend{request: a.request, response: new(raft.AppendEntriesResponse), began: a.began})
			return
		}
	}
}

func (p *pipeline) tell(a *pipelinedAppend) bool {
	select {
	case p.answered <- a:
		return true
	case <-p.ctx.Done():
		return false
	}
}

// answerTo waits for an append's answer, and returns a transport that gives it.
func (p *pipeline) answerTo(a *pipelinedAppend) fullTransport {
	if a.conn == nil || a.conn.ctx.Err() != nil {
		return p.redo()
	}
	var answer givenAnswer
	if readPlainResponse(a.conn.reader, &answer.response) == nil {
		return answer
	}
	a.conn.abandon()
	return p.redo()
}

// redo sends nothing for a pipeline that Raft has left.
func (p *pipeline) redo() fullTransport {
	if p.ctx.Err() != nil {
		return givenAnswer{}
	}
	return p.direct
}

// Consumer implements raft.AppendPipeline.
func (p *pipeline) Consumer() <-chan raft.AppendFuture { return p.answered }

// Close implements raft.AppendPipeline.
func (p *pipeline) Close() error {
	p.cancel()
	signal(p.left)
	return nil
}

// resumeAppends has Raft send again what it had in a pipeline that it has left. Raft waits for a new entry
// or CommitTimeout first, and a leader whose window is full makes no entry. So a barrier stands in for one.
func resumeAppends(ctx context.Context, r *raft.Raft, left <-chan struct{}) {
	for {
		select {
		case <-left:
		case <-ctx.Done():
			return
		}
		if last := r.LastIndex(); pause.For(ctx, resumeTime) && r.LastIndex() == last && r.CommitIndex() < last {
			r.Barrier(barrierTimeout) // Only a leader appends it.
		}
	}
}

// givenAnswer is a transport for one append that has its answer already.
type givenAnswer struct {
	fullTransport
	response raft.AppendEntriesResponse
}

// AppendEntries implements raft.Transport.
func (t givenAnswer) AppendEntries(_ raft.ServerID, _ raft.ServerAddress, _ *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	*response = t.response
	return nil
}
