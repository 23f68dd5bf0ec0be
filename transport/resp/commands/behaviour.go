package commands

import (
	"raftlist/fsm/connection"
	"raftlist/fsm/pubsub"
)

// Traits say how a connection treats a command.
type Traits uint16

// The traits.
const (
	// Early commands neither depend on the ops ahead of them nor change how those are answered, so they need not wait for them.
	Early Traits = 1 << iota
	// Unqueued commands run at once inside MULTI.
	Unqueued
	// Commits runs the transaction. Refusing such a command discards that.
	Commits
	// StartsWatch makes the next transaction conditional. It fails inside one.
	StartsWatch
	// EndsWatch undoes that.
	EndsWatch
	// Unqueueable commands do not give exactly one reply, and so cannot be part of a transaction.
	Unqueueable
	// Unsubscribes means that no message for its topics may follow the reply.
	Unsubscribes
	// streams marks a command that goes at the pace of its client.
	streams
	// publishes marks the commands that send a message.
	publishes
	// beforeAuth commands need no password.
	beforeAuth
	// whileListening commands may come from a RESP2 subscriber.
	whileListening
)

type handler func(c *Call, args [][]byte)

// behaviour is what a node adds to the description of a command.
type behaviour struct {
	// run is nil for a command that is replicated, Commits, or is left to Offer.
	run    handler
	traits Traits
	// database returns the database that the command would switch to, if it does.
	database func(args [][]byte) (db int, ok bool)
	// redact replaces the arguments that may be passwords, if there can be any.
	redact func(args [][]byte)
}

// behaviours needs no row for a subcommand HELP.
func behaviours() map[string]behaviour {
	return map[string]behaviour{
		"ping":             {run: ping, traits: Early | whileListening},
		"echo":             {run: echo, traits: Early},
		"select":           {run: selectDatabase, traits: Early, database: parseSelect},
		"multi":            {run: multi, traits: Early | Unqueued},
		"discard":          {run: discard, traits: Early | Unqueued},
		"exec":             {traits: Commits},
		"watch":            {traits: StartsWatch},
		"unwatch":          {traits: EndsWatch},
		"quit":             {run: quit, traits: Unqueued | beforeAuth | whileListening},
		"reset":            {run: reset, traits: Unqueued | beforeAuth | whileListening},
		"hello":            {run: hello, traits: beforeAuth, redact: redactHello},
		"auth":             {run: auth, traits: beforeAuth, redact: redactAuth},
		"subscribe":        {run: subscribe(pubsub.ByChannel, "subscribe"), traits: whileListening},
		"psubscribe":       {run: subscribe(pubsub.ByPattern, "psubscribe"), traits: whileListening},
		"unsubscribe":      {run: unsubscribe(pubsub.ByChannel, "unsubscribe"), traits: whileListening | Unsubscribes},
		"punsubscribe":     {run: unsubscribe(pubsub.ByPattern, "punsubscribe"), traits: whileListening | Unsubscribes},
		"readonly":         {run: allowLocalReads},
		"readwrite":        {run: forbidLocalReads},
		"info":             {run: info},
		"role":             {run: role},
		"wait":             {run: tellCopies(connection.Wait)},
		"waitaof":          {run: tellCopies(connection.WaitAOF)},
		"cluster":          {run: cluster},
		"asking":           {run: asking, traits: Early},
		"function|flush":   {run: functionFlush},
		"raftlist|digest":  {run: digest},
		"raftlist|backup":  {traits: Unqueueable | streams},
		"client|id":        {run: clientID},
		"client|setname":   {run: clientSetName},
		"client|getname":   {run: clientGetName},
		"client|setinfo":   {run: clientSetInfo},
		"client|list":      {run: clientList},
		"client|info":      {run: clientInfo},
		"client|kill":      {run: clientKill},
		"client|unblock":   {run: clientUnblock},
		"client|tracking":  {run: clientTracking},
		"client|caching":   {run: clientCaching},
		"config|get":       {run: configGet},
		"config|set":       {run: configSet, redact: redactSettings},
		"config|resetstat": {run: configResetStat},
		"command":          {run: commandInfo},
		"command|info":     {run: commandInfo},
		"command|count":    {run: commandCount},
		"command|list":     {run: commandList},
		"command|docs":     {run: commandDocs},
		"command|getkeys":  {run: commandGetKeys},

		"client|reply":    {run: clientReply, traits: Early | Unqueueable},
		"client|no-evict": {run: clientNoEvict},
		"client|no-touch": {run: clientNoTouch},
		"monitor":         {run: startMonitor},
		"publish":         {traits: publishes},
		"spublish":        {traits: publishes},
		"ssubscribe":      {run: subscribeToShards, traits: whileListening},
		"sunsubscribe":    {run: unsubscribe(pubsub.ByShard, "sunsubscribe"), traits: whileListening | Unsubscribes},

		"slowlog|get":       {run: slowLogGet},
		"slowlog|len":       {run: slowLogLen},
		"slowlog|reset":     {run: slowLogReset},
		"latency|histogram": {run: latencyHistogram},
		"latency|latest":    {run: latencyLatest},
		"latency|history":   {run: latencyHistory},
		"latency|reset":     {run: latencyReset},

		"sentinel|get-master-addr-by-name": {run: sentinelAddress},
		"sentinel|masters":                 {run: sentinelMasters},
		"sentinel|master":                  {run: aboutMaster(writeMaster)},
		"sentinel|sentinels":               {run: aboutMaster(writeSentinels)},
		"sentinel|replicas":                {run: aboutMaster(writeReplicas)},
		"sentinel|slaves":                  {run: aboutMaster(writeReplicas)},
	}
}
