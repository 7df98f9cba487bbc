package report

// This file ties findings, costs, IR and assembly to the lines of the source.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// maxListing keeps a page light enough for a browser.
const maxListing = 20_000

type sourceFile struct {
	Name  string
	Lines []sourceLine
	text  string
}

// linePlace is how listings name a line. After a #line, that need not be where it stands in its file.
type linePlace struct{ file, line string }

type sourceLine struct {
	ID, Text          string
	Number            int32
	Cost, Fullness    float64
	Findings, Remarks []string
}

type listing struct {
	Title  string
	Blocks []codeBlock
	Cut    int // how many lines are left out
}

// codeBlock is adjacent lines of code that come from one line of the source, if ID is not empty.
type codeBlock struct {
	ID    string
	Lines []string
}

// lineAt adds the position's file to the page if it is not there yet.
func (r *Report) lineAt(pos source.Pos) *sourceLine {
	if !pos.IsKnown() {
		return &sourceLine{}
	}
	at := slices.IndexFunc(r.Sources, func(f *sourceFile) bool { return f.text == pos.File.Text })
	if at < 0 {
		f := &sourceFile{Name: pos.File.Name, text: pos.File.Text}
		for text := range strings.Lines(f.text) {
			number := int32(len(f.Lines) + 1)
			f.Lines = append(f.Lines,
				sourceLine{ID: fmt.Sprintf("f%d-%d", len(r.Sources), number), Number: number, Text: strings.TrimSuffix(text, "\n")})
		}
		at, r.Sources = len(r.Sources), append(r.Sources, f)
	}
	lines, i := r.Sources[at].Lines, int(pos.Line-pos.File.LineOffset)-1
	if i < 0 || i >= len(lines) {
		return &sourceLine{}
	}
	r.lines[linePlace{pos.File.Name, strconv.Itoa(int(pos.Line))}] = &lines[i]
	return &lines[i]
}

// idOf returns "" for a line that is not on the page.
func (r *Report) idOf(file, line string) string {
	if found := r.lines[linePlace{file, line}]; found != nil {
		return found.ID
	}
	return ""
}

func (r *Report) annotate(kernel *ir.Kernel, core *ir.Func) {
	r.lineAt(kernel.Pos)
	for v := range ir.Values(core.Blocks) {
		r.lineAt(v.Pos)
	}
	for _, f := range r.Findings {
		if f.Kind != check.WrongOutput { // That stands in the job, which has no code.
			line := r.lineAt(f.Pos)
			line.Findings = append(line.Findings, f.Kind+": "+f.Message)
		}
	}
	if r.Profile == nil {
		return
	}
	for _, counted := range r.Profile.Lines {
		line := r.lineAt(counted.Pos)
		line.Cost, line.Fullness = counted.Cost/r.Profile.Total.Cost, counted.Fullness()
	}
	for _, remark := range r.Profile.Remarks {
		line := r.lineAt(remark.Pos)
		line.Remarks = append(line.Remarks, "This line "+remark.Text+".")
	}
}

func (l *listing) add(number int, id, line string) {
	if number >= maxListing {
		l.Cut++
		return
	}
	if len(l.Blocks) == 0 || l.Blocks[len(l.Blocks)-1].ID != id {
		l.Blocks = append(l.Blocks, codeBlock{ID: id})
	}
	last := &l.Blocks[len(l.Blocks)-1]
	last.Lines = append(last.Lines, line)
}

// listIR takes text whose lines end in at=FILE:LINE:COLUMN, and which names its files at the end.
func (r *Report) listIR(text string) listing {
	l, lines, files := listing{Title: "IR"}, strings.Split(text, "\n"), map[string]string{}
	for _, line := range lines {
		var symbol, name string
		if strings.HasPrefix(line, "file ") {
			_, _ = fmt.Sscanf(line, "file %s name=%q", &symbol, &name) // A file that is not understood has no links.
			files[symbol] = name
		}
	}
	for i, line := range lines {
		id := ""
		if at := strings.LastIndex(line, " at="); at >= 0 {
			if parts := strings.Split(line[at+len(" at="):], ":"); len(parts) == 3 {
				id, line = r.idOf(files[parts[0]], parts[1]), strings.TrimRight(line[:at], " ")
			}
		}
		l.add(i, id, line)
	}
	return l
}

// listAssembly takes text in which a comment, "# FILE:LINE: source", comes before each line's instructions.
func (r *Report) listAssembly(text string) listing {
	l, id, names := listing{Title: "Assembly"}, "", map[string]bool{}
	for place := range r.lines {
		names[place.file] = true
	}
	files := slices.Sorted(maps.Keys(names))
	for i, line := range strings.Split(text, "\n") {
		for _, file := range files {
			if rest, isIt := strings.CutPrefix(line, "\t# "+file+":"); isIt {
				number, _, _ := strings.Cut(rest, ":")
				id = r.idOf(file, number)
			}
		}
		l.add(i, id, line)
	}
	return l
}

// paragraph is lines of a finding: words, which may wrap, or quoted source with a mark under it, which may not.
type paragraph struct {
	Text    string
	IsQuote bool
}

func paragraphs(f check.Finding) (all []paragraph) {
	for line := range strings.Lines(f.String()) {
		isQuote := strings.HasPrefix(strings.TrimLeft(line, " 0123456789"), "|")
		if last := len(all) - 1; isQuote && last >= 0 && all[last].IsQuote {
			all[last].Text += line
		} else if isQuote {
			all = append(all, paragraph{line, true})
		} else {
			all = append(all, paragraph{strings.TrimSpace(line), false})
		}
	}
	return all
}
