package link

import (
	"fmt"
	"sort"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Listing is the text of the emitted instructions, for GNU as. A nil Listing records nothing.
type Listing struct {
	Heading string
	Comment string // what starts one
	Lines   []Line

	note    string // goes before the next instruction
	pos     source.Pos
	sources map[*source.File][]string
}

// Line is an instruction, at its place in Buffer.Code.
type Line struct {
	At            int32
	Text          string
	before, after string
}

// Add records the instruction that starts at at.
func (l *Listing) Add(at int, text string) {
	if l != nil {
		l.Lines, l.note = append(l.Lines, Line{At: int32(at), Text: text, before: l.note}), ""
	}
}

// Label puts a local label, which is a digit, after the last instruction.
func (l *Listing) Label(name byte) {
	if l != nil {
		l.Lines[len(l.Lines)-1].after += string(name) + ":\n"
	}
}

// Note quotes the source line of v, unless that was the last one quoted.
func (l *Listing) Note(v *ir.Value) {
	if l == nil || v == nil || !v.Pos.IsKnown() || v.Pos.Plain().File == l.pos.File && v.Pos.Line == l.pos.Line {
		return
	}
	pos := v.Pos.Plain()
	l.pos = pos
	if l.sources == nil {
		l.sources = map[*source.File][]string{}
	}
	if l.sources[pos.File] == nil {
		l.sources[pos.File] = strings.Split(pos.File.Text, "\n")
	}
	text := ""
	if lines, i := l.sources[pos.File], int(pos.Line-pos.File.LineOffset)-1; i >= 0 && i < len(lines) {
		text = strings.TrimSpace(lines[i])
	}
	l.note = fmt.Sprintf("\t%s %s:%d: %.100s\n", l.Comment, pos.File.Name, pos.Line, text)
}

// write copies the text of the code from start to end.
func (l *Listing) write(out *strings.Builder, start, end int32) {
	i := sort.Search(len(l.Lines), func(i int) bool { return l.Lines[i].At >= start })
	for ; i < len(l.Lines) && l.Lines[i].At < end; i++ {
		out.WriteString(l.Lines[i].before + "\t" + l.Lines[i].Text + "\n" + l.Lines[i].after)
	}
}

// Retract forgets the last instruction, which is about to be replaced.
func (l *Listing) Retract() {
	if l != nil {
		last := len(l.Lines) - 1
		l.Lines, l.note = l.Lines[:last], l.Lines[last].before+l.note
	}
}
