package consensus

import (
	"encoding/json"
	"maps"
	"slices"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

// leftBehindKey has the members' addresses from before the whole cluster moved.
const leftBehindKey = "LeftBehind"

// placesToLook returns every address, but for this node's own, at which a member may be.
func placesToLook(config Config, r *hraft.Instance, port *peer.Port) []string {
	recorded := addressesOf(r)
	delete(recorded, config.Dir.Identity().Node)
	places := slices.Concat(config.Peers, slices.Collect(maps.Values(recorded)), slices.Collect(maps.Values(port.Addresses.Callers())))
	places = slices.DeleteFunc(places, func(address string) bool { return address == config.Address })
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

// leaveBehind is for a node whose --peers lists it at a new address and has none of the recorded ones.
// Its cluster has moved, or is a copy. The original may then still run at the old addresses, and would take
// the copy's leader for its own. The note is saved, since a member that is down keeps its old address.
func leaveBehind(config Config, r *hraft.Instance, port *peer.Port) error {
	recorded, stable := addressesOf(r), config.Dir.Stable()
	listed := func(address string) bool { return slices.Contains(config.Peers, address) }
	if len(recorded) > 1 && len(config.Peers) > 1 && listed(config.Address) && !slices.ContainsFunc(slices.Collect(maps.Values(recorded)), listed) {
		note, err := json.Marshal(recorded)
		if err == nil {
			err = stable.Set([]byte(leftBehindKey), note)
		}
		if err != nil {
			return err
		}
		config.Logger.Info("--peers has none of the members' recorded addresses; looking for them at the new ones only")
	}
	var former map[uint64]string
	if note, err := stable.Get([]byte(leftBehindKey)); err == nil {
		if err := json.Unmarshal(note, &former); err != nil {
			return err
		}
	}
	maps.DeleteFunc(former, func(node uint64, address string) bool { return recorded[node] != address || listed(address) })
	port.Addresses.LeaveBehind(slices.Collect(maps.Values(former)))
	return nil
}
