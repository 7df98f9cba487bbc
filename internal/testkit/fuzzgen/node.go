package fuzzgen

import (
	"fmt"
	"strings"
	"unicode"
)

// node is a piece of source text. It knows what may stand in its place, which is all that shrinking needs.
type node struct {
	parts   []any // nodes, and other values that are printed
	simpler []*node
}

// code makes a node from a template, in which $ stands for the next argument, and $2 for the second one again.
func code(template string, args ...any) *node {
	texts, next := strings.Split(template, "$"), 0
	n := &node{parts: []any{texts[0]}}
	for _, text := range texts[1:] {
		i := next
		if text != "" && unicode.IsDigit(rune(text[0])) {
			i, text = int(text[0]-'1'), text[1:]
		} else {
			next++
		}
		n.parts = append(n.parts, args[i], text)
	}
	return n
}

// line makes a statement that may be dropped.
func line(template string, args ...any) *node { return code(template+"\n", args...).or(&node{}) }

// or adds to what may replace n.
func (n *node) or(simpler ...*node) *node {
	n.simpler = append(n.simpler, simpler...)
	return n
}

func join(separator string, list []*node) *node {
	n := &node{}
	for i, child := range list {
		if i > 0 {
			n.parts = append(n.parts, separator)
		}
		n.parts = append(n.parts, child)
	}
	return n
}

func (n *node) write(text *strings.Builder) {
	for _, part := range n.parts {
		if child, ok := part.(*node); ok {
			child.write(text)
		} else {
			fmt.Fprint(text, part)
		}
	}
}

func (n *node) String() string {
	var text strings.Builder
	n.write(&text)
	return text.String()
}

// indent lays text out by its braces.
func indent(text string) string {
	var laid strings.Builder
	depth := 0
	for row := range strings.Lines(text) {
		if strings.HasPrefix(row, "}") {
			depth--
		}
		laid.WriteString(strings.Repeat("    ", max(depth, 0)) + row)
		if strings.HasSuffix(row, "{\n") {
			depth++
		}
	}
	return laid.String()
}

// keep forbids dropping n.
func (n *node) keep() *node {
	n.simpler = nil
	return n
}
