package jobfile

// This file turns TOML into a tree that keeps the order of keys and their lines, which a decoded map would lose.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// maxKeys keeps the search for repeated keys, which is quadratic, brief.
const maxKeys = 20_000

type kind uint8

const (
	table kind = iota
	list
	text
	number
)

type node struct {
	kind            kind
	name, text      string
	children        []*node
	line            int
	key, start, end int // where, in the text, its key begins and its value begins and ends
}

func (n *node) child(name string) *node {
	return lists.Find(n.children, func(c *node) bool { return c.name == name })
}

// items lets one value stand for a list of one.
func (n *node) items() []*node {
	if n.kind == list {
		return n.children
	}
	return []*node{n}
}

func (n *node) setting() Setting {
	return Setting{Name: n.name, Value: n.spell(), Line: n.line, node: n}
}

// spell gives the value as the command line would: a list as {1,2} and a table as {a=1,b=2}.
func (n *node) spell() string {
	switch n.kind {
	case list:
		return "{" + lists.Join(n.children, ",", (*node).spell) + "}"
	case table:
		return "{" + lists.Join(n.children, ",", func(c *node) string { return c.name + "=" + c.spell() }) + "}"
	}
	return n.text
}

type treeBuilder struct {
	text     string
	lineEnds []int
}

func parseTree(file *source.File) (*node, error) {
	if strings.Count(file.Text, "=")+strings.Count(file.Text, "[") > maxKeys {
		return nil, fmt.Errorf("%s has more than %d keys and lists: keep data in files of its own", file.Name, maxKeys)
	}
	raw := []byte(file.Text)
	if err := toml.Unmarshal(raw, new(map[string]any)); err != nil { // The parser below checks only the syntax.
		return nil, explain(file, err)
	}
	b := treeBuilder{text: file.Text}
	for i, c := range raw {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, i)
		}
	}
	root := &node{line: 1}
	var parser unstable.Parser
	parser.Reset(raw)
	for current := root; parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			b.addPair(current, e)
		case unstable.Table:
			current = b.descend(root, e)
		case unstable.ArrayTable:
			tables, key := b.descend(root, e), e.Key()
			key.Next()
			current = &node{name: tables.name, line: b.lineOf(key.Node())}
			tables.kind, tables.children = list, append(tables.children, current)
		}
	}
	return root, parser.Error()
}

func (b *treeBuilder) lineOf(n *unstable.Node) int {
	line, _ := slices.BinarySearch(b.lineEnds, int(n.Raw.Offset))
	return line + 1
}

// descend follows a dotted key, making the nodes that are not there yet.
func (b *treeBuilder) descend(n *node, e *unstable.Node) *node {
	for key := e.Key(); key.Next(); {
		if n.kind == list {
			n = n.children[len(n.children)-1]
		}
		next := n.child(string(key.Node().Data))
		if next == nil {
			next = &node{name: string(key.Node().Data), line: b.lineOf(key.Node())}
			n.children = append(n.children, next)
		}
		n = next
	}
	return n
}

func (b *treeBuilder) addPair(parent *node, pair *unstable.Node) {
	n := b.descend(parent, pair)
	for key := pair.Key(); key.Next(); {
		n.start = int(key.Node().Raw.Offset + key.Node().Raw.Length)
	}
	n.key, n.end = int(pair.Raw.Offset), int(pair.Raw.Offset+pair.Raw.Length)
	n.start = len(b.text) - len(strings.TrimLeft(b.text[n.start:], " \t="))
	b.fill(n, pair.Value())
}

func (b *treeBuilder) fill(n *node, value *unstable.Node) {
	n.kind, n.text = number, string(value.Data)
	switch value.Kind {
	case unstable.InlineTable:
		n.kind = table
		for pairs := value.Children(); pairs.Next(); {
			b.addPair(n, pairs.Node())
		}
	case unstable.Array:
		n.kind = list
		for items := value.Children(); items.Next(); {
			raw := items.Node().Raw
			item := &node{name: n.name, line: n.line, start: int(raw.Offset), end: int(raw.Offset + raw.Length)}
			b.fill(item, items.Node())
			n.children = append(n.children, item)
		}
	case unstable.Integer:
		x, _ := strconv.ParseInt(n.text, 0, 64) // Decoding has checked it.
		n.text = strconv.FormatInt(x, 10)
	case unstable.Float:
		n.text = strings.ReplaceAll(n.text, "_", "")
	case unstable.Bool:
		n.text = map[string]string{"false": "0", "true": "1"}[n.text]
	default:
		n.kind = text
	}
}

const backslashRemedy = `in a path write / for \, or use single quotes`

// explain adds the line to a syntax error, and the remedy for the usual ones.
func explain(file *source.File, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	decodeError, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", file.Name, message)
	}
	row, _ := decodeError.Position()
	lines := strings.Split(file.Text, "\n")
	line := strings.TrimSpace(lines[min(row, len(lines))-1])
	_, value, _ := strings.Cut(line, "=")
	switch value = strings.TrimSpace(value); {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		message = "this line is not UTF-8: save the job as that"
	case strings.ContainsAny(line, "“”‘’"):
		message = "this line has curly quotes: use straight ones"
	case strings.ContainsRune(line, '\u00a0'):
		message = "this line has a no-break space: use a plain one"
	case strings.Contains(value, `\`):
		message += "; " + backslashRemedy
	case line == "[launch]":
		message = "each launch begins with [[launch]], in double brackets"
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		message = "write " + strings.ToLower(value) + " in small letters"
	case strings.Trim(value, "0123456789-, ") == "" && strings.Contains(value, ","):
		message = "a number has a decimal point, as in 0.5, and a list has brackets, as in [640, 480]"
	case value != "" && !strings.ContainsAny(value, `"'[{`) && !strings.Contains(message, "already"):
		message += "; text goes in quotes"
	}
	return fmt.Errorf("%s:%d: %s", file.Name, row, message)
}
