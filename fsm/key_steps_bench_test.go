package fsm

func init() {
	worstCases = append(worstCases, []worstInputs{
		{"keys of any type", 1_000_000, "", "SET key:# 1 EX 1#", []string{
			"MEMORY USAGE key:#", "TOUCH {key:#~*50}", "SUBSTR key:# 0 -1",
		}},
	}...)
}
