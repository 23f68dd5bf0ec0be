package fsm

func init() {
	const shared = "Q.POLICY SET * max-deliveries 1 dead-letter failed"
	worstCases = append(worstCases, []worstInputs{
		{"delayed elements", 300_000, "", "Q.PUSH k v DELAY 1#", []string{
			"Q.DELAYED k OFFSET # COUNT 1000", "Q.CANCEL k " + someReceipt, "Q.PROMOTE k {" + someReceipt + "~*50}", "Q.PUSH k v AT 1#; RPUSH k v; Q.PURGE k",
		}},
		{"many queues", 300_000, "", "RPUSH k# a b; RPUSH l# a; Q.TAKE 1 l#", []string{
			"Q.SCAN 0 COUNT 100000", "Q.SCAN #00000000 MATCH x", "RPUSH once# a; LPOP once#", "Q.INFO k#", "Q.PAUSE k1; LPOP k#; Q.RESUME k1",
		}},
		{"dead letters", 300_000, shared, "RPUSH k a; Q.TAKE 1 k; Q.NACK k " + someReceipt, []string{
			"Q.DEAD k OFFSET # COUNT 1000", "Q.DISCARD k " + someReceipt, "Q.RETRY k 0000000000000000-629145600001", "Q.RETRYALL k 0", "Q.DISCARDALL k 0", "Q.DISCARDALL other 0",
		}},
		{"pushed dead letters", 300_000, "", "RPUSH k:dead #", []string{"Q.DEAD k OFFSET # COUNT 1", "Q.DEAD k COUNT 100000", "Q.RETRY k #.0.300000.1000.0", "Q.RETRYALL k #.300000.0"}},
	}...)
}
