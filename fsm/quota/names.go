// Package quota describes the operator's limits.
package quota

import "raftlist/fsm"

const LimitFactorSetting = fsm.LimitFactorSetting
const MaxLimitFactor = fsm.MaxLimitFactor
