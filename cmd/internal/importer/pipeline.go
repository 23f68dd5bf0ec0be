package importer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"raftlist/cmd/internal/respclient"
)

const (
	// pipelineBytes is how much is gathered before it is sent.
	pipelineBytes = 1 << 20
	// argumentBytes is about what framing adds to an argument.
	argumentBytes = 16
	silence       = time.Minute
)

// handler takes a command's reply, which may be an error reply.
type handler func(respclient.Reply) error

// pipeline gathers commands for one server. It never sends one twice.
type pipeline struct {
	name     string
	conn     *respclient.Conn
	unsent   []byte
	handlers []handler
	// awaitedBytes is the size of the large replies that the unsent commands ask for.
	awaitedBytes int
	// unread counts the replies that were left when a handler failed.
	unread int
}

// add queues a command. An error reply to it ends the import.
func (p *pipeline) add(handle handler, command ...string) {
	name := command[0]
	p.addRisky(func(reply respclient.Reply) error {
		if reply.Kind == respclient.Error {
			return p.refusal(name, reply)
		}
		return handle(reply)
	}, command...)
}

func (p *pipeline) refusal(command string, reply respclient.Reply) error {
	return fmt.Errorf("%s answered %s with: %w", p.name, command, explainRights(respclient.ServerError(reply.Text)))
}

func (p *pipeline) addRisky(handle handler, command ...string) {
	p.unsent, p.handlers = respclient.AppendCommand(p.unsent, command...), append(p.handlers, handle)
}

// addTransaction gives handle the commands' replies, or none if a watched key has changed.
func (p *pipeline) addTransaction(handle func([]respclient.Reply) error, commands ...[]string) {
	p.add(ignore, "MULTI")
	for _, command := range commands {
		p.add(ignore, command...)
	}
	p.add(func(reply respclient.Reply) error {
		if reply.Kind != respclient.Null && len(reply.Items) != len(commands) {
			return fmt.Errorf("%s answered EXEC with %.60q", p.name, reply)
		}
		return handle(reply.Items)
	}, "EXEC")
}

func ignore(respclient.Reply) error { return nil }

func into(kept *respclient.Reply) handler {
	return func(reply respclient.Reply) error {
		*kept = reply
		return nil
	}
}

func (p *pipeline) do(command ...string) (reply respclient.Reply, err error) {
	p.add(into(&reply), command...)
	err = p.flush()
	return reply, err
}

// doLast drops what is queued, and runs a command after a handler has failed.
func (p *pipeline) doLast(command ...string) error {
	p.unsent, p.handlers = nil, slices.Repeat([]handler{ignore}, p.unread)
	_, err := p.do(command...)
	return err
}

func (p *pipeline) flushIfFull() error {
	if len(p.unsent)+p.awaitedBytes < pipelineBytes {
		return nil
	}
	return p.flush()
}

// flush sends what is queued, and handles one reply at a time.
func (p *pipeline) flush() error {
	unsent, handlers := p.unsent, p.handlers
	p.unsent, p.handlers, p.awaitedBytes = nil, nil, 0
	_ = p.conn.SetDeadline(time.Now().Add(silence)) // fails only once closed
	if _, err := p.conn.Write(unsent); err != nil {
		return fmt.Errorf("writing to %s: %w", p.name, err)
	}
	for i, handle := range handlers {
		_ = p.conn.SetDeadline(time.Now().Add(silence))
		reply, err := p.conn.Receive()
		if err != nil && !errors.As(err, new(respclient.ServerError)) {
			return fmt.Errorf("reading from %s: %w", p.name, err)
		}
		if err := handle(reply); err != nil {
			p.unread = len(handlers) - i - 1
			return err
		}
	}
	return nil
}
