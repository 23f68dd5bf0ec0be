//go:build external

package compare

var _ = register(family{notComparable: map[string]string{"monitor": describesServer, "slowlog": describesServer, "latency": describesServer}})
