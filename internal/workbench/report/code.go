package report

// This file ties findings, costs, IR and assembly to the lines of the source.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// maxListing keeps a page light enough for a browser.
const maxListing = 20_000

type sourceFile struct {
	Name  string
	Lines []sourceLine
	first int32 // the number of Lines[0]
}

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
	if !slices.ContainsFunc(r.Sources, func(f *sourceFile) bool { return f.Name == pos.File.Name }) {
		f := &sourceFile{Name: pos.File.Name, first: 1 + pos.File.LineOffset}
		for text := range strings.Lines(pos.File.Text) {
			number := f.first + int32(len(f.Lines))
			f.Lines = append(f.Lines, sourceLine{ID: fmt.Sprintf("f%d-%d", len(r.Sources), number), Number: number, Text: strings.TrimSuffix(text, "\n")})
		}
		r.Sources = append(r.Sources, f)
	}
	return r.lineNamed(pos.File.Name, strconv.Itoa(int(pos.Line)))
}

func (r *Report) lineNamed(file, line string) *sourceLine {
	number, _ := strconv.Atoi(line)
	for _, f := range r.Sources {
		if i := number - int(f.first); f.Name == file && i >= 0 && i < len(f.Lines) {
			return &f.Lines[i]
		}
	}
	return &sourceLine{}
}

func (r *Report) annotate(kernel *ir.Kernel, core *ir.Func) {
	r.lineAt(kernel.Pos)
	for _, b := range core.Blocks {
		for _, v := range b.Values {
			r.lineAt(v.Pos)
		}
	}
	for _, f := range r.Findings {
		line := r.lineAt(f.Pos)
		line.Findings = append(line.Findings, f.Kind+": "+f.Message)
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
				id, line = r.lineNamed(files[parts[0]], parts[1]).ID, strings.TrimRight(line[:at], " ")
			}
		}
		l.add(i, id, line)
	}
	return l
}

// listAssembly takes text in which a comment, "# FILE:LINE: source", comes before each line's instructions.
func (r *Report) listAssembly(text string) listing {
	l, id := listing{Title: "Assembly"}, ""
	for i, line := range strings.Split(text, "\n") {
		for _, f := range r.Sources {
			if rest, isIt := strings.CutPrefix(line, "\t# "+f.Name+":"); isIt {
				number, _, _ := strings.Cut(rest, ":")
				id = r.lineNamed(f.Name, number).ID
			}
		}
		l.add(i, id, line)
	}
	return l
}
