package hraft

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// plainBufferBytes lets an ordinary append pass in one system call. Larger entries pass the buffer by.
const plainBufferBytes = 256 << 10

// plainAppends makes and takes appends in the plain format, on streams that carry nothing else.
type plainAppends struct {
	network Network
	logger  hclog.Logger
	// calls are those that have arrived.
	calls chan raft.RPC

	mu sync.Mutex
	// idle has a stream for each route that is not in use.
	idle map[raft.ServerAddress]*plainStream
}

type plainStream struct {
	net.Conn
	reader *bufio.Reader
	writer plainWriter
}

func newPlainAppends(network Network, logger hclog.Logger) *plainAppends {
	return &plainAppends{network: network, logger: logger, calls: make(chan raft.RPC), idle: map[raft.ServerAddress]*plainStream{}}
}

func (p *plainAppends) dial(route raft.ServerAddress) (*plainStream, error) {
	conn, err := dialRoute(p.network, route)
	if err != nil {
		return nil, err
	}
	return &plainStream{conn, bufio.NewReader(conn), plainWriter{bufio.NewWriterSize(conn, plainBufferBytes)}}, nil
}

// send makes one call. After an error its stream is closed, since an answer may yet come on it.
func (p *plainAppends) send(route raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) (err error) {
	s := p.exchange(route, nil)
	if s == nil {
		if s, err = p.dial(route); err != nil {
			return err
		}
	}
	if err = s.writer.request(request); err == nil {
		err = readPlainResponse(s.reader, response)
	}
	if err == nil {
		s = p.exchange(route, s)
	}
	if s != nil {
		_ = s.Close()
	}
	return err
}

// exchange makes a stream, or none, the idle one of a route. It returns the one before.
func (p *plainAppends) exchange(route raft.ServerAddress, s *plainStream) *plainStream {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.idle[route]
	if p.idle[route] = s; s == nil {
		delete(p.idle, route)
	}
	return before
}

// serve answers a stream's calls until one fails. The leader learns of that from the stream's end, and calls again.
func (p *plainAppends) serve(source io.Reader, sink io.Writer) {
	reader, writer, closed := bufio.NewReaderSize(source, plainBufferBytes), plainWriter{bufio.NewWriter(sink)}, p.network.Context().Done()
	answers := make(chan raft.RPCResponse, 1)
	for {
		request, err := readPlainRequest(reader)
		if errors.Is(err, errPlainAppend) {
			p.logger.Error("cannot read an append", "error", err)
		}
		if err != nil {
			return
		}
		select {
		case p.calls <- raft.RPC{Command: request, RespChan: answers}:
		case <-closed:
			return
		}
		select {
		case answer := <-answers:
			if response, ok := answer.Response.(*raft.AppendEntriesResponse); !ok || answer.Error != nil || writer.response(response) != nil {
				return
			}
		case <-closed:
			return
		}
	}
}

// sortedStream is an accepted stream as the library sees it. If the first
// byte shows it to be plain, it is served here, and the library finds it empty.
type sortedStream struct {
	net.Conn
	plain  *plainAppends
	sorted bool
}

func (s *sortedStream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if s.sorted || n == 0 {
		return n, err
	}
	if s.sorted = true; p[0] != plainAppendType {
		return n, err
	}
	s.plain.serve(io.MultiReader(bytes.NewReader(p[:n]), s.Conn), s.Conn)
	return 0, io.EOF
}
