package workload

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/chaos/prose"
)

const (
	ballastValueBytes = 128
	ballastLists      = 4
	ballastPageValues = 2000
	ballastPatience   = time.Minute
	// ballastComplaints bounds the report of a ballast that is wrong throughout.
	ballastComplaints = 10
)

// Ballast is data that lies still during a run, so that snapshots, installs and
// restarts take time. Half of its bytes are in small keys, and half in long lists.
type Ballast struct {
	Bytes int
	Seed  uint64
}

// ballastPage is some values that follow from the seed. They are keys of their own, or a stretch of a list.
type ballastPage struct {
	name   string
	inList bool
	first  int
	values []string
}

func (b Ballast) pageCount() int {
	const round = 2 * ballastLists * ballastPageValues * ballastValueBytes
	return (b.Bytes + round - 1) / round * 2 * ballastLists
}

func (b Ballast) page(number int) ballastPage {
	page := ballastPage{name: "ballast:key:", first: number / 2 * ballastPageValues}
	if page.inList = number%2 == 1; page.inList {
		page.name, page.first = ballastList(number/2%ballastLists), number/2/ballastLists*ballastPageValues
	}
	var seed [32]byte
	copy(seed[:], fmt.Sprintf("%x.%x", b.Seed, number))
	noise := make([]byte, ballastPageValues*ballastValueBytes/2)
	_, _ = rand.NewChaCha8(seed).Read(noise) // never fails
	for part := range slices.Chunk(noise, ballastValueBytes/2) {
		page.values = append(page.values, hex.EncodeToString(part))
	}
	return page
}

func ballastList(number int) string { return "ballast:list:" + strconv.Itoa(number) }

func (p ballastPage) key(i int) string { return p.name + strconv.Itoa(p.first+i) }
func (p ballastPage) last() string     { return strconv.Itoa(p.first + len(p.values) - 1) }

// write is safe to repeat.
func (p ballastPage) write() request {
	if p.inList {
		return transaction(append([]string{"RPUSH", p.name}, p.values...), []string{"LTRIM", p.name, "0", p.last()})
	}
	args := []string{"MSET"}
	for i, value := range p.values {
		args = append(args, p.key(i), value)
	}
	return command(args...)
}

func (p ballastPage) read() request {
	if p.inList {
		return command("LRANGE", p.name, strconv.Itoa(p.first), p.last())
	}
	args := []string{"MGET"}
	for i := range p.values {
		args = append(args, p.key(i))
	}
	return command(args...)
}

// complaint describes the first wrong value, if there is one.
func (p ballastPage) complaint(got []string) string {
	if len(got) != len(p.values) {
		return fmt.Sprintf("%s has %d of %d values from number %d on", p.name, len(got), len(p.values), p.first)
	}
	for i, want := range p.values {
		if got[i] != want {
			return fmt.Sprintf("number %d of %s is %q, not %q", p.first+i, p.name, got[i], want)
		}
	}
	return ""
}

func ballastClient(addrs []string) *client {
	return newClient(Env{Addrs: addrs, Patience: ballastPatience}, 0)
}

// Load stores the ballast.
func (b Ballast) Load(ctx context.Context, addrs []string) error {
	c := ballastClient(addrs)
	defer c.close()
	for number := range b.pageCount() {
		results, err := c.retry(ctx, b.page(number).write())
		if err != nil {
			return err
		}
		if results[0].failed() {
			return fmt.Errorf("the cluster refused it: %s", results[0].reply)
		}
	}
	return nil
}

// Check reads every value back. An error means that it could not tell.
func (b Ballast) Check(ctx context.Context, addrs []string) (Check, error) {
	c := ballastClient(addrs)
	defer c.close()
	keys := b.pageCount() / 2 * ballastPageValues
	check := Check{Name: "the ballast is whole", Detail: fmt.Sprintf("%s keys and %d lists of %s elements, each of %d bytes",
		prose.Number(keys), ballastLists, prose.Number(keys/ballastLists), ballastValueBytes)}
	for number := range ballastLists {
		results, err := c.retry(ctx, command("LLEN", ballastList(number)))
		if err != nil {
			return check, err
		}
		if length := results[0].reply; length.Int != int64(keys/ballastLists) {
			check.Violations = append(check.Violations, fmt.Sprintf("the length of %s is %s", ballastList(number), length))
		}
	}
	for number := 0; number < b.pageCount() && len(check.Violations) < ballastComplaints; number++ {
		page := b.page(number)
		results, err := c.retry(ctx, page.read())
		if err != nil {
			return check, err
		}
		if complaint := page.complaint(results[0].reply.Strings()); complaint != "" {
			check.Violations = append(check.Violations, complaint)
		}
	}
	return check, nil
}
