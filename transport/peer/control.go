package peer

import (
	"context"
	"encoding/json"
	"io"
	"time"
)

const (
	maxCallBytes = 64 << 10
	callTimeout  = 10 * time.Second
)

// CallError is the other node's own answer to a call, as opposed to a failure to get one.
type CallError string

func (e CallError) Error() string { return string(e) }

type callReply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// Call makes one control call to whichever node is at address.
func (p *Port) Call(ctx context.Context, address string, request json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s, err := p.dial(ctx, kindControl, 0, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	var reply callReply
	err = s.within(ctx, func() error {
		if err := writeLine(s, request); err != nil {
			return err
		}
		return json.NewDecoder(io.LimitReader(s, maxCallBytes)).Decode(&reply)
	})
	if err == nil && reply.Error != "" {
		err = CallError(reply.Error)
	}
	return reply.Result, err
}

func (p *Port) answerCall(s *socket, caller Caller) error {
	ctx, cancel := context.WithTimeout(p.ctx, callTimeout)
	defer cancel()
	defer func() { _ = s.Close() }()
	return s.within(ctx, func() error {
		var request json.RawMessage
		if err := json.NewDecoder(io.LimitReader(s, maxCallBytes)).Decode(&request); err != nil {
			return err
		}
		result, err := p.config.Control(ctx, caller, request)
		if err != nil {
			return writeLine(s, callReply{Error: err.Error()})
		}
		return writeLine(s, callReply{Result: result})
	})
}
