package builtin

// The library is a set of templates in the .cl files. Each is a header line and one function:
//
//	//@ fmin fmax; elementwise; scalars 1; T=floats
//	$T f($T x, $T y) { ... }
//
// The header lists the names that the template defines, then clauses. "X=a b c" makes one overload for each value
// of the variable X, where "-" is the empty value and the words in valueSets stand for several. A name may hold
// variables, as in vload$N, and "X:Y=a:b c:d" pairs two of them.
// The other clauses set an Overload's Spread, Scalars and Since; an elementwise template's N is its Width. Lookup reads
// only the headers, and a body is expanded (see expand.go) only when it is compiled.

import (
	"embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed *.cl
var files embed.FS

// Lookup returns the overloads of a built-in function, or nil if there is none of that name.
func Lookup(name string) []Overload {
	var overloads []Overload
	for _, e := range index() {
		if mayMatch(e.pattern, name) {
			overloads = e.appendOverloads(overloads, name)
		}
	}
	return overloads
}

// entry is one of the names in a header.
type entry struct {
	pattern string
	*template
}

// index lists the whole library's names. Only headers hold an at sign, which makes them quick to find.
var index = sync.OnceValue(func() []entry {
	entries := make([]entry, 0, 400)
	for _, family := range [...]string{ // in the order that overloads are listed in
		"float", "exponential", "power", "trigonometric", "special", "native", "common", "geometric", "half", "integer",
		"relational", "convert", "memory", "group", "atomic", "ordered", "subgroup", "subgroup_active",
		"subgroup_intel",
	} {
		file, _ := files.ReadFile(family + ".cl")
		for _, piece := range strings.Split(string(file), "@")[1:] {
			header, text, _ := strings.Cut(piece[1:], "\n")
			names, clauses, _ := strings.Cut(header, ";")
			t := &template{clauses: clauses, text: text}
			for pattern := range strings.SplitSeq(names, " ") {
				entries = append(entries, entry{pattern, t})
			}
		}
	}
	return entries
})

// mayMatch is a quick test that rules out nearly every name that a pattern does not stand for.
func mayMatch(pattern, name string) bool {
	if name == "" || pattern[0] != name[0] {
		return false
	}
	prefix, _, open := strings.Cut(pattern, "$")
	return pattern == name || open && strings.HasPrefix(name, prefix)
}

// template is the clauses of one header and the function under it.
type template struct {
	clauses string
	text    string // from the function's first line to the next header
}

// variable is a clause of the form X=values or X:Y=pairs.
type variable struct {
	letter, partner byte
	values          []string
}

// parseClauses returns what all of a template's overloads share, and the variables that tell them apart.
func (t *template) parseClauses() (shared Overload, variables []variable) {
	for clause := range strings.SplitSeq(t.clauses, ";") {
		clause = strings.TrimSpace(clause)
		switch {
		case clause == "":
		case clause == "elementwise":
			shared.Spread = Elementwise
		case clause == "relational":
			shared.Spread = Relational
		case strings.HasPrefix(clause, "since "):
			shared.Since, _ = strconv.Atoi(clause[len("since "):])
		case strings.HasPrefix(clause, "scalars "):
			for digit := range strings.FieldsSeq(strings.TrimPrefix(clause, "scalars ")) {
				shared.Scalars |= 1 << (digit[0] - '0')
			}
		default:
			letters, words, _ := strings.Cut(clause, "=")
			v := variable{letter: letters[0], partner: letters[len(letters)-1]}
			for word := range strings.FieldsSeq(words) {
				if set, ok := valueSets[word]; ok {
					v.values = append(v.values, set...)
				} else {
					v.values = append(v.values, word)
				}
			}
			variables = append(variables, v)
		}
	}
	return shared, variables
}

// valueSets are the words that stand for other values of a variable.
var valueSets = map[string][]string{
	"-":         {""},
	"signed":    {"char", "short", "int", "long"},
	"unsigned":  {"uchar", "ushort", "uint", "ulong"},
	"integers":  {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"},
	"floats":    {"float", "double"},
	"numbers":   {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double", "half"},
	"collected": {"int", "uint", "long", "ulong", "float", "double", "half"},
	"atomics":   {"int", "uint", "long", "ulong", "float", "double"},
	"widths":    {"2", "3", "4", "8", "16"},
	"modes":     {"_rte", "_rtz", "_rtp", "_rtn"},
	"blocks":    {":uint", "_ui:uint", "_uc:uchar", "_us:ushort", "_ul:ulong"},
}

// bind narrows the variables in a pattern to the values that make it spell name, and reports whether there are any.
func bind(pattern, name string, variables []variable) bool {
	prefix, rest, open := strings.Cut(pattern, "$")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !open {
		return ok && name == ""
	}
	for i, v := range variables {
		if v.letter != rest[0] {
			continue
		}
		for k, value := range v.values {
			value, _, _ = strings.Cut(value, ":")
			if tail, ok := strings.CutPrefix(name, value); ok && bind(rest[1:], tail, variables) {
				variables[i].values = v.values[k : k+1]
				return true
			}
		}
	}
	return false
}

// combine calls visit with every choice of values for the variables.
func combine(s scope, variables []variable, visit func(scope)) {
	if len(variables) == 0 {
		visit(s)
		return
	}
	for _, value := range variables[0].values {
		value, paired, isPair := strings.Cut(value, ":")
		chosen := s.with(variables[0].letter, value)
		if isPair {
			chosen = chosen.with(variables[0].partner, paired)
		}
		combine(chosen, variables[1:], visit)
	}
}

func (e entry) appendOverloads(overloads []Overload, name string) []Overload {
	shared, variables := e.parseClauses()
	if !bind(e.pattern, name, variables) {
		return overloads
	}
	signature, _, _ := strings.Cut(e.text, ") {")
	combine(scope{name: name}, variables, func(s scope) {
		o := shared
		o.Result, o.Params = splitSignature(s.expand(signature))
		if width, ok := s.value('N'); ok && o.Spread == Elementwise {
			o.Width, _ = strconv.Atoi(width)
			if width == "" {
				o.Spread = Exact
			}
		}
		o.Source = func() string { return s.expand(e.text) }
		overloads = append(overloads, o)
	})
	return overloads
}

// splitSignature finds the types in text such as "float f(float x, int* e".
func splitSignature(signature string) (result string, params []string) {
	result, list, _ := strings.Cut(signature, " f(")
	if list == "" {
		return result, nil
	}
	params = strings.Split(list, ", ")
	for i, param := range params {
		params[i] = param[:strings.LastIndexByte(param, ' ')]
	}
	return result, params
}
