package syntax

import (
	"reflect"
	"testing"
)

func TestParse(t *testing.T) {
	key, value := Argument{Kind: Value, Name: "key"}, Argument{Kind: Value, Name: "value"}
	ends := []Argument{{Kind: Word, Name: "left", Token: "LEFT"}, {Kind: Word, Name: "right", Token: "RIGHT"}}
	for text, want := range map[string][]Argument{
		"":                          nil,
		"[key [key ...]]":           {{Kind: Value, Name: "key", Optional: true, Multiple: true}},
		"key value [key value ...]": {{Kind: Block, Name: "key-value", Multiple: true, Arguments: []Argument{key, value}}},
		"ID id [id ...]":            {{Kind: Value, Name: "id", Token: "ID", Multiple: true}},
		"key <LEFT | RIGHT> [COUNT count]": {
			key,
			{Kind: OneOf, Name: "left-right", Arguments: ends},
			{Kind: Value, Name: "count", Token: "COUNT", Optional: true},
		},
		"[LEFT | RIGHT] value": {{Kind: OneOf, Name: "left-right", Optional: true, Arguments: ends}, value},
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestMalformedSyntaxIsRefused(t *testing.T) {
	for _, text := range []string{"[key", "key]", "<A | >", "[]", "a | b", "key [value ...]", "[key ...]", "key ...", "<a]"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %+v, want an error", text, got)
		}
	}
}
