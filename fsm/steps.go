package fsm

import (
	"math/big"
	"math/bits"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/zset"
)

// What work weighs, in steps of at most about 8 ns. BenchmarkStep times each command's worst input
// against these. They change results, so changing one means a new entry.Version.
const (
	commandSteps  = 16
	argumentSteps = 3
	// An argument may be hashed, copied and compared several times.
	argumentBytesPerStep = 8
	copiedBytesPerStep   = 16
	hashedBytesPerStep   = 32
	// listedSteps is for each key, member or lease that is passed in order.
	listedSteps = 16
	newKeySteps = 48
	queueSteps  = 64
	flushSteps  = 256
)

// spend counts work that grows with the data.
func (c *call) spend(steps int) { c.steps += steps }

// weigh is spend for work that only the versions which weigh all work count.
func (c *call) weigh(steps int) {
	if c.machine.rules.weighsAllWork {
		c.steps += steps
	}
}

// weighChange is weigh for a change that takes as long again to undo.
func (c *call) weighChange(steps int) {
	if c.weigh(steps); c.machine.trial.open {
		c.weigh(steps)
	}
}

// estimate is spend for the versions that do not weigh all work, where it stands in for a weigh.
func (c *call) estimate(steps int) {
	if !c.machine.rules.weighsAllWork {
		c.steps += steps
	}
}

// stepsLeft is how much more work the op may do.
func (c *call) stepsLeft() int { return c.machine.rules.opSteps*c.machine.limitFactor - c.steps }

// weighCommand counts what every command does: reading its arguments, replying, and logging its changes.
func (c *call) weighCommand(repliedBytes int) {
	log := &c.machine.trial.log
	c.weigh(int(argumentBytes(c.args))/argumentBytesPerStep + log.Steps)
	log.Steps = 0
	if c.mode != inScript { // A script counts these by itself.
		c.weigh(commandSteps + len(c.args)*argumentSteps + repliedBytes/copiedBytesPerStep)
	}
}

// lookupSteps is the work of finding one of so many keys or members. It rises as they outgrow the processor's caches.
func lookupSteps(count int) int { return 4 + 7*max(bits.Len(uint(count))-12, 0) }

// treeSteps is the work of finding a place in a tree of so many items.
func treeSteps(count int) int { return 2*bits.Len(uint(count)) + 2*lookupSteps(count) }

func (c *call) weighKeyLookup() {
	keys, _ := c.keys.Len(c.db)
	c.weigh(2 * lookupSteps(keys))
}

// weighMembers counts looking up, or changing, the members that the command's arguments name.
func (c *call) weighMembers(item *keyspace.Item) {
	members, each := len(c.args)-2, 6+lookupSteps(lengthOf(item))*3/4
	if c.command.Accepts(4) && !c.command.Accepts(3) { // Each comes with a value or score.
		members /= 2
	}
	if c.command.Is(Write) {
		c.weighChange(members * each)
	} else {
		c.weigh(members * each)
	}
}

// weighListEdit counts a change at an index of a list, which moves the rest of a chunk.
// One that adds or takes so many bytes that chunks split or vanish also moves those up to the nearer end.
func (c *call) weighListEdit(item *keyspace.Item, index, changedBytes int) {
	const chunkElements, chunkBytes = 8192, 4096
	length := lengthOf(item)
	chunks := min(index, length-index, int(item.Value.Bytes()/chunkBytes))
	c.weigh(min(length, chunkElements)/8 + int(min(item.Value.Bytes(), 2*chunkBytes))/64 + 2*chunks*min(changedBytes, chunkBytes)/chunkBytes)
}

// parseScore is zset.ParseScore, with its work counted.
func (c *call) parseScore(text []byte) (score float64, ok bool) {
	c.weigh(zset.ParseSteps(text))
	return zset.ParseScore(string(text))
}

// longDouble is parseLongDouble, with its work counted.
func (c *call) longDouble(text []byte) *big.Float {
	c.weigh(longDoubleSteps(text))
	return parseLongDouble(text)
}
