package script

import (
	"raftlist/fsm/reply"
	"raftlist/fsm/script/lua"
)

// spellOperations is the cost of spelling a fraction.
const spellOperations = 30

// readReply converts the first of some rendered replies.
func readReply(t *lua.Thread, rendered []byte) (value lua.Value, rest []byte) {
	t.Spend(4)
	item, rest := reply.Next(rendered)
	switch kind := item.Kind; {
	case kind == '+':
		return tagged(t, "ok", t.CopyBytes(item.Text)), rest
	case kind == '-':
		return tagged(t, "err", t.CopyBytes(item.Text)), rest
	case kind == '_':
		return nil, rest
	case kind == ',':
		n, _ := t.ToNumber(lua.String(item.Text))
		return tagged(t, "double", n), rest
	case kind == ':':
		return lua.Number(item.Number).Value(), rest
	case item.Number < 0:
		return lua.Bool(false), rest
	case kind == '$':
		return t.CopyBytes(item.Text), rest
	case kind == '=':
		parts := tagged(t, "string", t.CopyBytes(item.Text[len("txt:"):]))
		t.Set(parts, lua.String("format"), t.CopyBytes(item.Text[:len("txt")]))
		return tagged(t, "verbatim_string", parts), rest
	case kind == '(':
		return tagged(t, "big_number", t.CopyBytes(item.Text)), rest
	case kind == '#':
		return lua.Bool(item.Text[0] == 't'), rest
	case kind == '%' || kind == '~':
		return readPairs(t, kind, item.Number, rest)
	}
	items := make([]lua.Value, item.Number)
	for i := range items {
		items[i], rest = readReply(t, rest)
	}
	return t.NewTable(items...), rest
}

func readPairs(t *lua.Thread, kind byte, count int64, rest []byte) (lua.Value, []byte) {
	table := t.NewTable()
	for range count {
		var key lua.Value
		value := lua.Value(lua.Bool(true))
		if key, rest = readReply(t, rest); kind == '%' {
			value, rest = readReply(t, rest)
		}
		t.Set(table, key, value)
	}
	if kind == '%' {
		return tagged(t, "map", table), rest
	}
	return tagged(t, "set", table), rest
}

// writeReply renders a script's result. If that is an error, it returns the text.
func (r *Runner) writeReply(value lua.Value, out *reply.Writer) (errorText string) {
	t := &r.thread
	t.Allocate(32)
	switch v := value.(type) {
	case lua.String:
		t.Allocate(len(v))
		out.BulkString(string(v))
	case lua.Number:
		out.Int(v.Int())
	case lua.Bool:
		if r.replies.RESP3 {
			out.Boolean(bool(v))
		} else if v {
			out.Int(1)
		} else {
			out.Null()
		}
	case *lua.Table:
		t.Enter()
		errorText = r.writeTable(v, out)
		t.Leave()
	default:
		out.Null()
	}
	if out.Size() > r.request.ReplySize {
		t.Halt(lua.ReplyLimit)
	}
	return errorText
}

func (r *Runner) writeTable(table *lua.Table, out *reply.Writer) (errorText string) {
	t := &r.thread
	if text, ok := t.Get(table, lua.String("err")).(lua.String); ok {
		t.Allocate(len(text))
		errorText = untilZero(string(text))
		out.Error(errorText)
	} else if text, ok := t.Get(table, lua.String("ok")).(lua.String); ok {
		t.Allocate(len(text))
		out.Status(untilZero(string(text)))
	} else if n, ok := t.Get(table, lua.String("double")).(lua.Number); ok {
		t.Spend(spellOperations)
		out.Double(spell(n))
	} else if r.request.Rules.AllReplyTypes && writeText(t, table, out) {
		return ""
	} else if pairs, ok := t.Get(table, lua.String("map")).(*lua.Table); ok {
		out.Map(countPairs(t, pairs))
		for key, value := t.Next(pairs, nil); key != nil; key, value = t.Next(pairs, key) {
			r.writeReply(key, out)
			r.writeReply(value, out)
		}
	} else if members, ok := t.Get(table, lua.String("set")).(*lua.Table); ok {
		out.Set(countPairs(t, members))
		for key, _ := t.Next(members, nil); key != nil; key, _ = t.Next(members, key) {
			r.writeReply(key, out)
		}
	} else {
		r.writeArray(table, out)
	}
	return errorText
}

// writeText reports whether a table was a big number or a verbatim string.
func writeText(t *lua.Thread, table *lua.Table, out *reply.Writer) bool {
	if digits, ok := t.Get(table, lua.String("big_number")).(lua.String); ok {
		t.Allocate(3 * len(digits))
		out.BigNumber(string(digits))
		return true
	}
	parts, ok := t.Get(table, lua.String("verbatim_string")).(*lua.Table)
	if !ok {
		return false
	}
	format, hasFormat := t.Get(parts, lua.String("format")).(lua.String)
	text, hasText := t.Get(parts, lua.String("string")).(lua.String)
	if hasFormat && hasText {
		t.Allocate(2 * len(text))
		out.VerbatimAs((untilZero(string(format[:min(len(format), 3)])) + "   ")[:3], string(text))
	}
	return hasFormat && hasText
}

// writeArray stops at the first nil.
func (r *Runner) writeArray(table *lua.Table, out *reply.Writer) {
	count := 0
	for r.thread.Get(table, lua.Number(count+1)) != nil {
		r.thread.Spend(1)
		count++
	}
	out.Array(count)
	for i := range count {
		r.writeReply(r.thread.Get(table, lua.Number(i+1)), out)
	}
}

func countPairs(t *lua.Thread, table *lua.Table) (count int) {
	for key, _ := t.Next(table, nil); key != nil; key, _ = t.Next(table, key) {
		count++
	}
	return count
}
