// Package pubsub describes subscriptions.
package pubsub

import "raftlist/fsm"

type Event = fsm.Event
type TopicKind = fsm.TopicKind

const AddChannels = fsm.AddChannels
const AddPatterns = fsm.AddPatterns
const RemoveChannels = fsm.RemoveChannels
const RemovePatterns = fsm.RemovePatterns
const ByChannel = fsm.ByChannel
const ByPattern = fsm.ByPattern
const TopicKinds = fsm.TopicKinds
const Published = fsm.Published
const Subscribed = fsm.Subscribed
const Unsubscribed = fsm.Unsubscribed
