package socket

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"os"
	"sync/atomic"

	"raftlist/transport/spill"
)

// recordBytes is the most that one TLS record carries.
const recordBytes = 16 << 10

// encryption is the TLS of one connection. TLS reads ahead, so the socket alone cannot say whether input is at hand.
type encryption struct {
	*tls.Conn
	records records
	// next is a byte that readable took out, if peeked.
	next   [1]byte
	peeked bool
	// ended says that the client has said goodbye, which can come before the socket closes.
	ended atomic.Bool
}

func newEncryption(conn *spill.Conn, config *tls.Config) *encryption {
	e := &encryption{records: records{Conn: conn}}
	e.Conn = tls.Server(&e.records, config)
	return e
}

// handshake tells a client that speaks in the clear what is wrong.
func (e *encryption) handshake(ctx context.Context) error {
	err := e.HandshakeContext(ctx)
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = plain.Conn.Write([]byte("-ERR this port needs TLS; turn it on in the client, as with redis-cli --tls\r\n"))
	}
	return err
}

func (e *encryption) Read(p []byte) (int, error) {
	if e.peeked && len(p) > 0 {
		p[0], e.peeked = e.next[0], false
		// The rest of its record is at hand, if there is any.
		n, _ := e.readNow(p[1:])
		return 1 + n, nil
	}
	n, err := e.Conn.Read(p)
	if err != nil && !TimedOut(err) {
		e.ended.Store(true)
	}
	if n > 0 {
		return n, nil // A lasting error comes again.
	}
	return 0, err
}

func (e *encryption) readNow(p []byte) (int, error) {
	e.records.impatient = true
	defer func() { e.records.impatient = false }()
	return e.Read(p)
}

func (e *encryption) readable() bool {
	if e.peeked {
		return true
	}
	n, err := e.readNow(e.next[:])
	e.peeked = n > 0
	return !TimedOut(err)
}

// records is the socket as TLS sees it. It follows where records end, which TLS does not tell.
type records struct {
	*spill.Conn
	// impatient reads time out instead of waiting.
	impatient bool
	// The record that is arriving has so many bytes of its header, or lacks so many of its body.
	header             [5]byte
	inHeader, bodyLeft int
}

func (r *records) Read(p []byte) (n int, err error) {
	if !r.impatient {
		n, err = r.Conn.Read(p)
	} else if n, err = r.ReadNow(p); n == 0 && err == nil {
		err = os.ErrDeadlineExceeded
	}
	for rest := p[:n]; len(rest) > 0; {
		body := min(r.bodyLeft, len(rest))
		r.bodyLeft -= body
		header := copy(r.header[r.inHeader:], rest[body:])
		if r.inHeader += header; r.inHeader == len(r.header) {
			r.inHeader, r.bodyLeft = 0, int(binary.BigEndian.Uint16(r.header[3:]))
		}
		rest = rest[body+header:]
	}
	return n, err
}

func (r *records) cutShort() bool { return r.inHeader+r.bodyLeft > 0 }
