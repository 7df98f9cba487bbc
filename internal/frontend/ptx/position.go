package ptx

// Positions in the source, from .loc, .file and the names of inlined functions.

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// maxInlining bounds the calls that a position remembers.
const maxInlining = 200

// libraryPath matches the headers whose lines mean nothing to a kernel's author.
var libraryPath = regexp.MustCompile(`^/usr/include/|/include/c\+\+/|/lib/(clang|gcc)/|/newlib/|/libgomp/|` +
	`(?i:/cuda[^/]*(/v?[0-9.]+)?|/targets/[^/]+)/include/`)

type place struct{ file, line, column int64 }

// location is a .loc.
type location struct {
	place
	function string // the label of its name, if it was inlined
	call     *location
	depth    int
}

// loc: place [, function_name LABEL offset, inlined_at place]
func (p *parser) loc() {
	read := func() place { return place{p.count(), p.count(), p.count()} }
	l := &location{place: read()}
	if p.accept(",") {
		p.expect("function_name")
		l.function = p.next()
		p.offset()
		p.expect(",")
		p.expect("inlined_at")
		call := read()
		if l.call = p.locations[call]; l.call == nil || l.call.depth == maxInlining {
			l.call = &location{place: call}
		}
		l.depth = l.call.depth + 1
	}
	if p.locations[l.place] = l; l.line > 0 { // Code that belongs to no line stays with the one before it.
		p.location = l
	}
}

// section: NAME { ... }, of which only the strings are kept.
func (p *parser) section() {
	isStrings, label := p.next() == ".debug_str", ""
	for p.expect("{"); isStrings && p.token != "}"; {
		if !p.accept(".b8") {
			label = p.name()
			p.expect(":")
			continue
		}
		for more := true; more; more = p.accept(",") {
			p.strings[label] = append(p.strings[label], byte(p.integer()))
		}
	}
	p.skipPast("}")
}

func (k *linker) open(name string) *source.File {
	if file := k.files[name]; file != nil {
		return file
	}
	file := &source.File{Name: path.Clean(name)}
	if file.IsLibrary = libraryPath.MatchString(strings.ReplaceAll(file.Name, `\`, "/")); !file.IsLibrary {
		read := k.ReadFile
		if read == nil {
			read = preprocess.ReadHeader
		}
		text, _ := read(file.Name) // Without it, findings only lack their excerpts.
		k.spend(100 + len(text)/64)
		file = source.NewFile(file.Name, text)
	}
	k.files[name] = file
	return file
}

// position gives a location's place, with the calls that the compiler inlined. It is unknown if no .file names it.
func (k *linker) position(u *unit, l *location) source.Pos {
	if l == nil || u.files[l.file] == "" || l.line == 0 {
		return source.Pos{}
	}
	pos, isKnown := k.positions[l]
	if isKnown {
		return pos
	}
	pos = source.Pos{File: k.open(u.files[l.file]), Line: int32(l.line), Column: int32(max(l.column, 1))}
	if at := k.position(u, l.call); at.IsKnown() {
		call := source.Call{Func: l.function, Pos: at}
		if k.inlinings[call] == nil {
			name, _, _ := strings.Cut(string(u.strings[l.function]), "\x00")
			k.spend(len(name) / 8)
			k.inlinings[call] = &source.Inlining{Call: source.Call{Func: cmp.Or(mangle.Short(name), "a function"), Pos: at}}
		}
		pos = k.inlinings[call].Place(pos)
	}
	k.positions[l] = pos
	return pos
}

// start is where a function begins: in its source if that is known, and otherwise in the PTX.
func (k *linker) start(f *symbol) source.Pos {
	if body := f.function.body; len(body) > 0 {
		return cmp.Or(k.position(f.unit, body[0].location), f.pos)
	}
	return f.pos
}

// locate sets the position for what a statement emits. A function with no lines has those of its call, if it has any.
func (t *translator) locate(in *statement) {
	t.at = in.pos
	if pos := t.position(t.callee.unit, in.location); pos.IsKnown() {
		t.At = t.inlining.Place(pos)
	} else if t.inlining != nil && t.inlining.Pos.Plain().File != in.pos.File {
		t.At = t.inlining.Pos
	} else {
		t.At = t.inlining.Place(in.pos)
	}
}

// mark tells a debugger that a line starts, if this is its first instruction since a label.
func (t *translator) mark() {
	if line := (source.Pos{File: t.At.File, Line: t.At.Line}); t.Marks && line != t.marked && !t.At.File.IsLibrary {
		t.marked, t.Emit(ir.OpMark, ir.Void).Aux = line, &ir.Mark{Func: t.title}
	}
}
