package fsm

func init() {
	worstCases = append(worstCases, []worstInputs{
		{"new stream", 1, "", "", []string{
			"XADD k * f v; DEL k", "XADD k MAXLEN ~ 10 * f v", "XADD k * {f~v~*50}", "XADD k MAXLEN 1 * f {v*9000}", "XGROUP CREATE k g 0 MKSTREAM; XGROUP DESTROY k g", "XREAD STREAMS {k~*50} {0~*50}",
		}},
		{"stream", 1_000_000, "XGROUP CREATE k g 0 MKSTREAM", "XADD k # f v", []string{
			"XLEN k", "XRANGE k # + COUNT 1", "XRANGE k - +", "XREVRANGE k # - COUNT 100", "XREAD COUNT 1 STREAMS {k~*50} {#~*50}", "XDEL k {#~*50}", "XTRIM k MAXLEN ~ 0 LIMIT 1", "XTRIM k MINID ~ 999999 LIMIT 200",
			"XSETID k 1000000", "XREADGROUP GROUP g c COUNT 1 STREAMS k >", "XREADGROUP GROUP g c COUNT 100 STREAMS k >", "XREADGROUP GROUP g c NOACK COUNT 100 STREAMS k >", "XGROUP SETID k g #", "XINFO STREAM k",
		}},
		{"long stream", 100_000, "XGROUP CREATE k g 0 MKSTREAM", "XADD k # f {v*1000}; XCLAIM k g c 0 # FORCE JUSTID", []string{
			"XRANGE k # + COUNT 1", "XREVRANGE k # - COUNT 1000", "XREAD STREAMS k #", "XDEL k {#~*50}", "XCLAIM k g d 0 {#~*50} JUSTID", "XAUTOCLAIM k g d 999 #", "XTRIM k MAXLEN ~ 0 LIMIT 1",
			"XTRIM k MINID #", "XADD k MAXLEN 100000 100000-* f {v*1000}", "XGROUP SETID k g #; XREADGROUP GROUP g c COUNT 1 STREAMS k >", "XREADGROUP GROUP g c COUNT 100 STREAMS k #",
		}},
		{"pending entries", 300_000, "XGROUP CREATE k g 0 MKSTREAM", "XADD k # f v; XCLAIM k g c 0 # FORCE", []string{
			"XACK k g {#~*50}", "XCLAIM k g d 0 {#~*50}", "XAUTOCLAIM k g d 0 #", "XAUTOCLAIM k g d 999 #", "XPENDING k g IDLE 999 - + 1", "XPENDING k g # + 100 c", "XREADGROUP GROUP g c COUNT 100 STREAMS k #",
			"XGROUP DELCONSUMER k g c", "XINFO STREAM k FULL COUNT 0",
		}},
		{"groups and consumers", 100_000, "XGROUP CREATE k g 0 MKSTREAM", "XADD k # f v; XGROUP CREATE k g# 0; XCLAIM k g c# 0 # FORCE", []string{
			"XINFO GROUPS k", "XINFO CONSUMERS k g", "XPENDING k g", "XGROUP CREATECONSUMER k g# c", "XREADGROUP GROUP g# c# COUNT 1 STREAMS k >", "XACK k g {#~*50}",
		}},
		{"long consumer names", 1000, "XGROUP CREATE k g 0 MKSTREAM", "XGROUP CREATECONSUMER k g {c*100000}#", []string{"XREADGROUP GROUP g {c*100000}# STREAMS {k~*20} {>~*20}"}},
	}...)
}
