package jobfile

// This file changes values in a job's text, and leaves all around them as it was.

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// Retuned returns the job's file with a launch's local size and some macros changed. An empty size turns the key
// into a comment.
func (f *File) Retuned(launch int, local string, defines []Setting) ([]byte, error) {
	edits := slices.Concat(f.localEdits(f.Launches[launch], local), f.defineEdits(defines))
	// In one place, a new table goes after the lines that are added to the table above it.
	tables := func(e edit) int { return strings.Count(e.text, "\n[") }
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end, tables(a)-tables(b)) })
	text := f.Text.Text
	for _, e := range slices.Backward(edits) {
		text = text[:e.start] + e.text + text[e.end:]
	}
	if !holds(text, launch, local, defines) || strings.Count(text, "#") < strings.Count(f.Text.Text, "#") {
		return nil, fmt.Errorf("%s: kiln cannot add to a table in braces, or replace a list that has comments in it: "+
			"change the job by hand", f.Text.Name)
	}
	return f.encoded(text), nil
}

func (f *File) localEdits(l Launch, local string) (edits []edit) {
	old, sizes, line := l.Local.node, strings.Split(local, ","), Setting{Name: "local", Value: local}.String()+"\n"
	switch {
	case old == nil && local == "":
		return nil
	case old == nil && l.Line == 0:
		return []edit{f.atEnd("\n[[launch]]\n" + line)}
	case old == nil && l.Global.node != nil:
		return []edit{f.below(l.Global.node.end, line)}
	case old == nil:
		return []edit{f.below(f.startOf(l.Line), line)}
	case local == "":
		return []edit{{old.key, old.end, "# " + strings.ReplaceAll(f.Text.Text[old.key:old.end], "\n", "\n# ")}}
	case old.kind != list || len(old.children) != len(sizes):
		return []edit{{old.start, old.end, formatValue(local)}}
	}
	for i, item := range old.children {
		edits = append(edits, edit{item.start, item.end, sizes[i]})
	}
	return edits
}

func (f *File) defineEdits(defines []Setting) (edits []edit) {
	var added string
	for _, define := range defines {
		if i := Find(f.Defines, define.Name); i >= 0 {
			edits = append(edits, edit{f.Defines[i].node.start, f.Defines[i].node.end, defineValue(define.Value)})
		} else {
			added += defineLine(define) + "\n"
		}
	}
	if added == "" {
		return edits
	}
	root, _ := parseTree(f.Text) // It has been read before.
	table := root.child("defines")
	switch {
	case table == nil:
		return append(edits, f.atEnd("\n[defines]\n"+added))
	case len(f.Defines) > 0 && f.Defines[0].Line == table.line: // as in defines.TILE = 8
		added = "defines." + strings.ReplaceAll(strings.TrimSuffix(added, "\n"), "\n", "\ndefines.") + "\n"
		return append(edits, f.below(f.Defines[0].node.end, added))
	}
	return append(edits, f.below(f.startOf(table.line), added))
}

func (f *File) atEnd(text string) edit { return edit{len(f.Text.Text), len(f.Text.Text), text} }

// below inserts lines after the one that has the byte at offset.
func (f *File) below(offset int, lines string) edit {
	at := offset + strings.IndexByte(f.Text.Text[offset:], '\n') + 1
	return edit{at, at, lines}
}

func (f *File) startOf(line int) (offset int) {
	for range line - 1 {
		offset = f.below(offset, "").start
	}
	return offset
}

// holds reports whether an edit came out as it was meant to.
func holds(text string, launch int, local string, defines []Setting) bool {
	f, err := Parse("", []byte(text))
	isLacking := func(define Setting) bool {
		i := Find(f.Defines, define.Name)
		return i < 0 || f.Defines[i].Value != define.Value
	}
	return err == nil && f.Launches[launch].Local.Value == local && !slices.ContainsFunc(defines, isLacking)
}

// encoded gives text the file's own line ends and byte-order mark. UTF-16 becomes UTF-8, as TOML demands.
func (f *File) encoded(text string) []byte {
	if bytes.ContainsRune(f.raw, '\r') {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(f.raw, []byte("\ufeff")) {
		text = "\ufeff" + text
	}
	return []byte(text)
}
