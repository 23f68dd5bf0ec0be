package importer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

const (
	// The replies that are asked for at once may take this much of the source's memory, which counts them against its maxmemory.
	minFlightBytes = 256 << 10
	maxFlightBytes = 4 << 20
	// inspectionPause is how long a reply to INFO is relied on.
	inspectionPause = 50 * time.Millisecond
)

// measuringScript runs a read, and gives only the size of a reply that is over a limit. No command tells
// an element's size without sending it, and Redis never evicts for what a script frees before it ends.
// A reply with an integer that Lua would round also counts as over the limit.
const measuringScript = `local exact = true
local function size(reply)
  if type(reply) == 'number' and reply >= 2^53 then exact = false end
  if type(reply) == 'string' then return #reply + 16 end
  if type(reply) ~= 'table' then return 16 end
  local bytes = 0
  for _, item in ipairs(reply) do bytes = bytes + size(item) end
  return bytes
end
local reply = redis.call(unpack(ARGV, 2))
local bytes = size(reply)
if exact and bytes <= tonumber(ARGV[1]) then return reply end
reply = nil
collectgarbage()
return bytes`

// reader is the source. It keeps replies within the memory there, and notices what would spoil the copy.
type reader struct {
	pipeline
	database  int
	allowed   []Gap
	info      info
	inspected time.Time
}

// inspect fails if the source is not fit to be copied, or has not stayed as it was.
func (r *reader) inspect() error {
	reply, err := r.do("INFO")
	if err != nil {
		return err
	}
	now := parseInfo(string(reply.Text))
	var found []shortfall
	if !r.inspected.IsZero() {
		found = now.shortfallsSince(r.info)
	}
	r.info, r.inspected = now, time.Now()
	var failures []error
	for _, s := range append(found, now.shortfalls(r.database)...) {
		if !slices.Contains(r.allowed, s.gap) {
			failures = append(failures, s)
		}
	}
	return errors.Join(failures...)
}

func (r *reader) inspectIfDue() error {
	if time.Since(r.inspected) < inspectionPause {
		return nil
	}
	return r.inspect()
}

// confirm is the last inspection. A replica calls its link up for a minute after that has gone
// silent, so it has to hear from its master once more, which pings every ten seconds.
func (r *reader) confirm(progress func(string)) error {
	if err := r.inspect(); err != nil || !r.info.isReplica() || slices.Contains(r.allowed, staleReplica) {
		return err
	}
	progress("waiting for the replica to hear from its master")
	const offset = "slave_repl_offset"
	for began, heard := time.Now(), r.info.fields[offset]; r.info.fields[offset] == heard; {
		if time.Since(began) > silence {
			return shortfall{fmt.Sprintf("Redis is a replica that hears nothing from its master %s; import from the master", r.info.master()), staleReplica}
		}
		time.Sleep(inspectionPause)
		if err := r.inspect(); err != nil {
			return err
		}
	}
	return nil
}

// flightBytes leaves most of the room alone, for the copies that Redis and its Lua make of a reply.
func (r *reader) flightBytes() int {
	if room, limited := r.info.room(); limited {
		return min(max(room/8, minFlightBytes), maxFlightBytes)
	}
	return maxFlightBytes
}

// within returns a read that a source which can evict answers with an integer, if the reply is over so many bytes.
func (r *reader) within(bytes int, read []string) []string {
	if !r.info.canEvict() {
		return read
	}
	eval := "EVAL_RO"
	var major int
	if _, _ = fmt.Sscanf(r.info.fields["redis_version"], "%d", &major); major < 7 {
		eval = "EVAL"
	}
	return append([]string{eval, measuringScript, "0", strconv.Itoa(bytes)}, read...)
}

// readPiece asks for count elements, or for as many fewer as the source has room for. The reply may be an error.
func (r *reader) readPiece(count int, read func(count int) []string) (reply respclient.Reply, asked int, err error) {
	if err := r.inspectIfDue(); err != nil {
		return reply, 0, err
	}
	for command := r.within(r.flightBytes(), read(count)); ; {
		r.addRisky(into(&reply), command...)
		if err := r.flush(); err != nil || reply.Kind != respclient.Integer {
			return reply, count, err
		}
		if count > 1 {
			count /= 2
			command = r.within(r.flightBytes(), read(count))
			continue
		}
		if err := r.inspect(); err != nil {
			return reply, 0, err
		}
		if room, _ := r.info.room(); r.info.canEvict() && int(reply.Int) > room/2 {
			return reply, 0, fmt.Errorf("one element takes %.1f MiB, and %w", float64(reply.Int)/(1<<20), r.info.lacksRoom())
		}
		command = read(1)
	}
}
