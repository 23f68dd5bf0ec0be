package script

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"raftlist/fsm/script/lua"
)

// jsonCodec is an instance of cjson. Redis keeps its settings from one script to the next; here they last for one run.
type jsonCodec struct {
	// A depth of 0 is no limit.
	encodeDepth, decodeDepth int
	precision                int
	// An array is sparse if its length is above both sparseSafe and sparseRatio times its items.
	sparseRatio, sparseSafe int
	// The invalid numbers are those that JSON lacks. keepsBuffer has no effect.
	convertsSparse, encodesInvalid, decodesInvalid, keepsBuffer jsonSwitch
	// complete treats odd numbers and zero bytes as cjson does.
	complete bool
}

type jsonSwitch int

const (
	off jsonSwitch = iota
	on
	asNull
)

const maxPrecision = 14

func newJSONCodec(rules *Rules) jsonCodec {
	return jsonCodec{
		encodeDepth: rules.JSONDepth, decodeDepth: rules.JSONDepth, precision: maxPrecision, sparseRatio: 2, sparseSafe: 10,
		decodesInvalid: on, keepsBuffer: on, complete: rules.Evaluator.Complete,
	}
}

func (r *Runner) basicJSONLibrary() *lua.Table {
	return lua.Library(map[string]lua.Native{"encode": r.json.encode, "decode": r.json.decode}, map[string]lua.Value{"null": lua.Null{}})
}

func (r *Runner) jsonLibrary() *lua.Table {
	return lua.Library(r.jsonFunctions(&r.json),
		map[string]lua.Value{"null": lua.Null{}, "_NAME": lua.String("cjson"), "_VERSION": lua.String("2.1.0")})
}

func (r *Runner) jsonFunctions(c *jsonCodec) map[string]lua.Native {
	return map[string]lua.Native{
		"encode": c.encode, "decode": c.decode, "new": r.newJSON,

		"encode_max_depth":        settings(integerSetting(&c.encodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":        settings(integerSetting(&c.decodeDepth, 1, math.MaxInt32)),
		"encode_number_precision": settings(integerSetting(&c.precision, 1, maxPrecision)),
		"encode_keep_buffer":      settings(switchSetting(&c.keepsBuffer, on)),
		"encode_invalid_numbers":  settings(switchSetting(&c.encodesInvalid, asNull)),
		"decode_invalid_numbers":  settings(switchSetting(&c.decodesInvalid, on)),
		"encode_sparse_array": settings(switchSetting(&c.convertsSparse, on),
			integerSetting(&c.sparseRatio, 0, math.MaxInt32), integerSetting(&c.sparseSafe, 0, math.MaxInt32)),
	}
}

// newJSON makes a library with settings of its own.
func (r *Runner) newJSON(t *lua.Thread, _ lua.Args) {
	table, functions := t.NewTable(), r.jsonFunctions(new(newJSONCodec(r.request.Rules)))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t.Set(table, lua.String(name), t.NewFunction(name, functions[name]))
	}
	t.Set(table, lua.String("null"), lua.Null{})
	t.Push(table)
}

// A setting takes its value from an argument unless that is nil, and returns its value.
type setting func(a lua.Args, i int) lua.Value

// settings makes a function with a setting for each argument.
func settings(all ...setting) lua.Native {
	return func(t *lua.Thread, a lua.Args) {
		a.Require(a.Len() <= len(all), len(all), "found too many arguments")
		for i, each := range all {
			t.Spend(2)
			t.Push(each(a, i))
		}
	}
}

func integerSetting(value *int, least, most int) setting {
	return func(a lua.Args, i int) lua.Value {
		n := int(int32(a.IntOr(i, *value)))
		if n < least || n > most {
			a.Require(false, 0, fmt.Sprintf("expected integer between %d and %d", least, most))
		}
		*value = n
		return lua.Number(n)
	}
}

func switchSetting(value *jsonSwitch, last jsonSwitch) setting {
	return func(a lua.Args, i int) lua.Value {
		switch a.At(i) {
		case nil:
		case lua.Bool(false):
			*value = off
		case lua.Bool(true):
			*value = on
		default:
			*value = jsonSwitch(a.Choice(i, []string{"off", "on", "null"}[:last+1]...))
		}
		if *value == asNull {
			return lua.String("null")
		}
		return lua.Bool(*value == on)
	}
}
