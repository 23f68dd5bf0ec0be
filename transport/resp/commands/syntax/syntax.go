// Package syntax parses the Syntax of a row of the command table into the tree that COMMAND DOCS gives.
package syntax

import (
	"fmt"
	"reflect"
	"strings"
)

// Kind is an argument's type, as COMMAND DOCS names it.
type Kind string

// The kinds.
const (
	Value Kind = "string"
	Word  Kind = "pure-token"
	OneOf Kind = "oneof"
	Block Kind = "block"
)

// Argument is a node of the tree.
type Argument struct {
	Kind Kind
	Name string
	// Token is a word to type first.
	Token              string
	Optional, Multiple bool
	Arguments          []Argument
}

// Parse reads a syntax such as "key [key ...] <LEFT | RIGHT> [COUNT count]".
func Parse(text string) ([]Argument, error) {
	p := parser{words: strings.Fields(strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ").Replace(text))}
	arguments := attachTokens(p.sequence())
	if p.failed || len(p.words) > 0 {
		return nil, fmt.Errorf("malformed command syntax %q", text)
	}
	return arguments, nil
}

type parser struct {
	words  []string
	failed bool
}

func (p *parser) accept(word string) bool {
	found := len(p.words) > 0 && p.words[0] == word
	if found {
		p.words = p.words[1:]
	}
	return found
}

func (p *parser) require(ok bool) { p.failed = p.failed || !ok }

func (p *parser) sequence() (arguments []Argument) {
	for len(p.words) > 0 && !p.failed {
		switch word := p.words[0]; {
		case word == "]" || word == ">" || word == "|" || word == "...":
			return arguments
		case p.accept("<"):
			arguments = append(arguments, p.choice(p.sequence(), ">"))
		case p.accept("["):
			arguments = p.optional(arguments)
		case word == strings.ToUpper(word):
			arguments, p.words = append(arguments, Argument{Kind: Word, Name: strings.ToLower(word), Token: word}), p.words[1:]
		default:
			arguments, p.words = append(arguments, Argument{Kind: Value, Name: word}), p.words[1:]
		}
	}
	return arguments
}

// optional reads what follows "[": an optional part, or a repeat of the end of before.
func (p *parser) optional(before []Argument) []Argument {
	first := p.sequence()
	if !p.accept("...") {
		argument := p.choice(first, "]")
		argument.Optional = true
		return append(before, argument)
	}
	start := max(len(before)-len(first), 0)
	p.require(p.accept("]") && reflect.DeepEqual(before[start:], first))
	argument := p.join(Block, first)
	argument.Multiple = true
	return append(before[:start], argument)
}

func (p *parser) choice(first []Argument, end string) Argument {
	choices := []Argument{p.join(Block, attachTokens(first))}
	for p.accept("|") {
		choices = append(choices, p.join(Block, attachTokens(p.sequence())))
	}
	p.require(p.accept(end))
	return p.join(OneOf, choices)
}

func (p *parser) join(kind Kind, parts []Argument) Argument {
	if p.require(len(parts) > 0); len(parts) == 1 {
		return parts[0]
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.Name)
	}
	return Argument{Kind: kind, Name: strings.Join(names, "-"), Arguments: parts}
}

// attachTokens makes one argument of a word and the value that it introduces.
func attachTokens(arguments []Argument) (attached []Argument) {
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		if argument.Kind == Word && !argument.Optional && i+1 < len(arguments) {
			if next := arguments[i+1]; next.Token == "" && !next.Optional {
				next.Token = argument.Token
				argument, i = next, i+1
			}
		}
		attached = append(attached, argument)
	}
	return attached
}
