package workload

import (
	"testing"

	"raftlist/cmd/internal/respclient"
)

func TestAnUnpredictableCallMustEndAsMeant(t *testing.T) {
	fails := func(text string) result {
		return result{reply: respclient.Reply{Kind: respclient.Error, Text: []byte(text)}}
	}
	succeeds, plain, bounded := result{reply: respclient.Reply{Kind: respclient.Integer}}, unpredictableCall{}, unpredictableCall{failure: "steps"}
	var good, bad unpredictableLog
	good.note(plain, succeeds)
	good.note(bounded, fails("ERR too many steps"))
	good.note(bounded, result{Ending: Unknown})
	bad.note(plain, fails("ERR no such function"))
	bad.note(bounded, fails("ERR no such function"))
	bad.note(bounded, succeeds)
	if len(good.wrong) != 0 || len(bad.wrong) != 3 {
		t.Errorf("got %q and %q", good.wrong, bad.wrong)
	}
}
