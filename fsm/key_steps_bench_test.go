package fsm

func init() {
	worstCases = append(worstCases, []worstInputs{
		{"keys of any type", 300_000, "", "SET key:# 1 EX 1#; RPUSH ids #; HSET hash f# #", []string{
			"MEMORY USAGE key:#", "TOUCH {key:#~*50}", "SUBSTR key:# 0 -1", "RANDOMKEY", "COPY key:# key:# REPLACE", "MOVE key:# 1", "SWAPDB 0 1", "SET k# v; SWAPDB 0 1",
			"OBJECT ENCODING key:#; OBJECT REFCOUNT key:#; OBJECT IDLETIME key:#; OBJECT FREQ key:#",
			"COPY ids d REPLACE", "COPY hash d REPLACE", "SORT ids BY key:* GET key:*", "SORT ids BY x GET # STORE d",
		}},
		{"members to sort", 300_000, "", "SADD set #; ZADD zset #.1 #; XADD stream #-1 f v", []string{
			"COPY stream d REPLACE", "COPY set d REPLACE", "COPY zset d REPLACE", "SORT set LIMIT 0 1", "SORT set ALPHA STORE d", "SORT set BY x LIMIT # 1", "SORT zset BY x DESC LIMIT # 1",
		}},
		{"few elements to sort", 500, "SET string {v*16000000}", "SADD set #; HSET hash # #; RPUSH long {j*10000}#; RPUSH tiny {1~*100}", []string{
			"OBJECT ENCODING set", "OBJECT ENCODING hash", "SORT set", "SORT long ALPHA LIMIT 0 1", "SORT long BY * LIMIT 0 1", "SORT long BY x STORE d", "SORT set {GET~x~*100}", "SORT_RO none {GET~*->f~*100}",
			"COPY string d REPLACE", "COPY tiny d REPLACE", "COPY long d REPLACE",
		}},
	}...)
}
