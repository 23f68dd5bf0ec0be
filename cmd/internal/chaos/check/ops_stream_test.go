package check

import (
	"testing"

	"raftlist/cmd/internal/respclient"
)

func TestHistoriesOfStreams(t *testing.T) {
	s := Stream{Key: "s", Group: "g"}
	entry := func(id, value string) reply { return array(bulk(id), list("v", value)) }
	delivered := func(entry reply) reply { return array(array(bulk("s"), array(entry))) }
	pending := func(owner string, deliveries int) reply {
		return array(array(bulk("1-0"), bulk(owner), integer(1234), integer(deliveries)))
	}
	var (
		x, y          = entry("1-0", "x"), entry("1-1", "y")
		yes, no, none = integer(1), integer(0), array()
		group         = says(s.CreateGroup(), reply{Kind: respclient.Status, Text: []byte("OK")})
		first, second = says(s.Add("x"), bulk("1-0")), says(s.Add("y"), bulk("1-1"))
		read, wait    = s.ReadGroup("a"), s.BlockingReadGroup("b", "20")
		taken         = says(read, delivered(x))
		acked         = says(s.Acknowledge(0), yes)
		deleted       = says(s.Delete(0), yes)
		claim         = s.ClaimAll("c")
		claimed       = array(bulk("0-0"), array(x), none)
	)
	expectEndings(t, map[string]ending{
		"lost entry":                    {History{first, second}, s.Range(), array(x, y), array(x)},
		"entries out of order":          {History{first, second}, s.Range(), array(x, y), array(y, x)},
		"unknown entry doubled":         {History{unanswered(first.Op)}, s.Range(), array(x), array(x, entry("1-1", "x"))},
		"id given out again":            {History{first, deleted}, second.Op, bulk("1-1"), bulk("1-0")},
		"lost group":                    {History{group}, s.Pending(), none, s.noGroup("")},
		"read without a group":          {History{first}, read, s.noGroup(" in XREADGROUP with GROUP option"), delivered(x)},
		"false empty":                   {History{group, first}, read, delivered(x), null()},
		"entry passed over":             {History{group, first, second}, wait, delivered(x), delivered(y)},
		"delivered twice":               {History{group, first, second, taken}, wait, delivered(y), delivered(x)},
		"deleted entry delivered":       {History{group, first, second, deleted}, wait, delivered(y), delivered(x)},
		"timeout took an entry":         {History{group, first, says(wait, null())}, s.Pending(), none, pending("b", 1)},
		"timeout moved the group":       {History{group, first, says(wait, null())}, read, delivered(x), null()},
		"delivery not pending":          {History{group, first, taken}, s.Pending(), pending("a", 1), none},
		"wrong owner":                   {History{group, first, taken}, s.Pending(), pending("a", 1), pending("b", 1)},
		"unknown read lost its entry":   {History{group, first, unanswered(wait), says(s.Pending(), pending("b", 1)), says(s.Pending(), none)}, read, delivered(x), null()},
		"put back behind newer entries": {History{group, first, second, unanswered(wait), says(s.Pending(), pending("b", 1)), says(s.Pending(), none)}, read, delivered(x), delivered(y)},
		"claimed entry put back":        {History{group, first, unanswered(wait), says(claim, claimed)}, read, null(), delivered(x)},
		"unknown read took two":         {History{group, first, second, unanswered(wait)}, read, delivered(y), null()},
		"acknowledged twice":            {History{group, first, taken, acked}, acked.Op, no, yes},
		"acknowledged entry claimed":    {History{group, first, taken, acked}, claim, array(bulk("0-0"), none, none), claimed},
		"claim not counted":             {History{group, first, taken, says(claim, claimed)}, s.Pending(), pending("c", 2), pending("c", 1)},
		"unknown claim doubled":         {History{group, first, taken, unanswered(claim)}, s.Pending(), pending("c", 2), pending("c", 3)},
		"deletion ended a delivery":     {History{group, first, taken, deleted}, s.Pending(), pending("a", 1), none},
		"deleted entry claimed":         {History{group, first, taken, deleted}, claim, array(bulk("0-0"), none, list("1-0")), claimed},
		"stale read within transaction": {History{group, first, taken}, Transaction(s.Pending()), array(pending("a", 1)), array(none)},
	})
}
