package fsm

import (
	"math/rand/v2"

	"raftlist/fsm/reply"
	"raftlist/fsm/undo"
)

// trial is a script or transaction under way, which is undone whole if it meets a limit of ours.
type trial struct {
	open bool
	log  undo.Log
	// memory judges what the trial stores and what its log holds.
	memory trialMemory
	before loose
}

// loose is the state that is in no container, and so cannot record its own changes.
type loose struct {
	settings
	seed                            rand.PCG
	lastID                          uint64
	remembered                      int
	expiriesSet, queueExpiriesSet   int
	touchedLines, events, audiences int
}

func (m *Machine) openTrial() {
	t := &m.trial
	t.open, t.memory = true, trialMemory{usedAtStart: m.dataBytes()}
	t.before = loose{m.settings, m.seed, m.queues.lastID, m.queues.remembered, m.keys.ExpiriesSet, m.queues.keys.ExpiriesSet,
		len(m.lines.touched), len(m.subscriptions.events), len(m.subscriptions.audience)}
	m.keys.Record(&t.log)
	m.queues.keys.Record(&t.log)
	m.record(&t.log)
}

func (m *Machine) record(log *undo.Log) {
	m.queues.log, m.watches.log, m.subscriptions.log, m.scripts.log = log, log, log, log
}

// runOnTrial runs a script, in a trial of its own unless it is part of a transaction's.
func (c *call) runOnTrial() {
	m := c.machine
	if !m.trial.open {
		m.openTrial()
	}
	m.trial.memory.beginScript(m.dataBytes())
	if c.command.run(c); c.limitMet == "" && !m.scriptFits() {
		c.limitMet = errOutOfMemory
	}
}

// closeTrial ends the op's trial. If that met a limit, the error replaces all that was replied since start.
func (c *call) closeTrial(start reply.Mark) {
	if c.limitMet == "" {
		c.machine.keepTrial()
		return
	}
	c.machine.undoTrial()
	if c.out.Rewind(start); c.mode == inTransaction {
		c.out.Error(errAborted + c.limitMet)
	} else {
		c.out.Error(c.limitMet)
	}
}

func (m *Machine) keepTrial() {
	m.trial.open = false
	m.record(nil)
	m.keys.Keep()
	m.queues.keys.Keep()
	m.trial.log.Clear()
}

func (m *Machine) undoTrial() {
	m.trial.open = false
	m.record(nil)
	m.keys.Revert()
	m.queues.keys.Revert()
	m.trial.log.Revert()

	was := &m.trial.before
	m.settings, m.seed = was.settings, was.seed
	m.queues.lastID, m.queues.remembered = was.lastID, was.remembered
	m.keys.ExpiriesSet, m.queues.keys.ExpiriesSet = was.expiriesSet, was.queueExpiriesSet
	m.lines.untouch(was.touchedLines)
	m.subscriptions.truncate(was.events, was.audiences)
}

// meetLimit answers with the error for a limit that Redis does not have, or would not apply here. That ends a trial.
func (c *call) meetLimit(text string) {
	if c.out.Error(text); c.machine.trial.open {
		c.limitMet = text
	}
}

// refuseReply is for a reply that would pass its limit, and is not in out.
func (c *call) refuseReply() {
	c.meetLimit(errReplyTooLarge)
	c.replyLimit = 0 // Or a transaction that goes on could render and drop such a reply a million times.
}
