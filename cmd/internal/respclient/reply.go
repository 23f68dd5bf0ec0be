package respclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Kind is a reply's type, named by its first byte.
type Kind byte

// The reply types of RESP2 and RESP3. Null also stands for RESP2's two nulls.
const (
	Status   Kind = '+'
	Error    Kind = '-'
	Integer  Kind = ':'
	Bulk     Kind = '$'
	Array    Kind = '*'
	Null     Kind = '_'
	Double   Kind = ','
	Boolean  Kind = '#'
	Verbatim Kind = '='
	Map      Kind = '%'
	Set      Kind = '~'
	Push     Kind = '>'
)

// maxBulkBytes is Redis's own limit; a greater length means a broken stream.
const maxBulkBytes = 512 << 20

// ServerError is an error reply. The connection is still usable after one.
type ServerError string

func (e ServerError) Error() string { return string(e) }

// ErrorCode is the first word of the error reply in err, such as CLUSTERDOWN. It is empty for any other error.
func ErrorCode(err error) string {
	reply, _ := errors.AsType[ServerError](err)
	code, _, _ := strings.Cut(string(reply), " ")
	return code
}

// Reply is one decoded reply.
type Reply struct {
	Kind  Kind
	Int   int64
	Text  []byte
	Items []Reply // a map's keys and values alternate
}

// String gives a short form to compare and print, such as [jobs 3 (nil)].
func (r Reply) String() string {
	switch r.Kind {
	case Null:
		return "(nil)"
	case Integer:
		return strconv.FormatInt(r.Int, 10)
	case Array, Map, Set, Push:
		return "[" + strings.Join(r.Strings(), " ") + "]"
	default:
		return string(r.Text)
	}
}

// Strings gives the short form of each item.
func (r Reply) Strings() []string {
	items := make([]string, len(r.Items))
	for i, item := range r.Items {
		items[i] = item.String()
	}
	return items
}

func (r *Reply) read(in *bufio.Reader) error {
	line, err := in.ReadSlice('\n')
	if err != nil {
		return err
	}
	if len(line) < 3 || line[len(line)-2] != '\r' {
		return malformed(line)
	}
	*r = Reply{Kind: Kind(line[0]), Text: r.Text[:0], Items: r.Items[:0]}
	rest := line[1 : len(line)-2]
	switch r.Kind {
	case Status, Error, Null, Double, Boolean:
		r.Text = append(r.Text, rest...)
		return nil
	}
	number, err := strconv.ParseInt(string(rest), 10, 64)
	switch {
	case err != nil:
	case r.Kind == Integer:
		r.Int = number
		return nil
	case number == -1 && (r.Kind == Bulk || r.Kind == Array):
		r.Kind = Null
		return nil
	case number < 0 || number > maxBulkBytes:
	case r.Kind == Bulk || r.Kind == Verbatim:
		return r.readText(in, int(number))
	case r.Kind == Array || r.Kind == Set || r.Kind == Push:
		return r.readItems(in, number)
	case r.Kind == Map:
		return r.readItems(in, 2*number)
	}
	return malformed(line)
}

func (r *Reply) readText(in *bufio.Reader, length int) error {
	text := slices.Grow(r.Text, length+2)[:length+2]
	if _, err := io.ReadFull(in, text); err != nil {
		return err
	}
	if !bytes.HasSuffix(text, []byte("\r\n")) {
		return malformed(text)
	}
	r.Text = text[:length]
	return nil
}

func (r *Reply) readItems(in *bufio.Reader, count int64) error {
	for i := range count {
		r.Items = slices.Grow(r.Items, 1)[:i+1] // An earlier item lends its memory.
		if err := r.Items[i].read(in); err != nil {
			return err
		}
	}
	return nil
}

func malformed(text []byte) error {
	return fmt.Errorf("not a RESP reply: %.60q", text)
}
