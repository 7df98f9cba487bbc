package directive

// Putting the rewritten files together, with their kernels at the end.

import (
	"cmp"
	"fmt"
	"go/token"
	"hash/fnv"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/load"
)

// output is the new contents of files.
type output struct {
	*builder
	tails   map[string]string // what is added, by the file's name
	aliases map[string]bool   // the variables that each package has reached through the linker
}

// digest makes a part of an identifier from any text.
func digest(text string) string {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return fmt.Sprintf("%016x", hash.Sum64())
}

func (b *builder) nameAt(pos token.Pos) string { return b.Fset.File(pos).Name() }

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

func (b *builder) rewritten() map[string][]byte {
	o := &output{builder: b, tails: map[string]string{}, aliases: map[string]bool{}}
	files := map[string][]byte{}
	for _, inTests := range []bool{false, true} { // tests may use what the other files declare
		for _, name := range slices.Sorted(maps.Keys(b.hosts)) {
			if isTest(name) == inTests {
				files[name] = []byte(o.rewrite(b.hosts[name]))
			}
		}
	}
	for name, tail := range o.tails {
		if files[name] == nil {
			files[name], _ = b.Read(name) // it has been read before
		}
		files[name] = append(files[name], "\n\n"+tail...)
	}
	return files
}

func (o *output) add(pos token.Pos, format string, args ...any) {
	o.tails[o.nameAt(pos)] += fmt.Sprintf(format+"\n", args...)
}

func (o *output) rewrite(h *hostFile) string {
	o.add(h.file.Pos(), "var _ _kilnUnsafe.Pointer")
	for _, name := range slices.Sorted(maps.Keys(h.loops)) {
		o.declare(h, name)
	}
	imports := fmt.Sprintf("; import (_kiln %q; _ %q; _kilnUnsafe %q)", kilnPath+"/acc/outlined", kilnPath+"/gpu", "unsafe")
	// The compiler and go vet would otherwise name the temporary file.
	if at := h.Fset.Position(h.file.Name.End()); at.Column > 0 && !strings.ContainsAny(at.Filename, "*\n") {
		imports += fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, at.Column)
	}
	all := append(slices.Clone(h.insertions), insertion{pos: h.file.Name.End(), text: imports})
	slices.SortFunc(all, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.order, b.order)) })
	var text strings.Builder
	at := h.file.FileStart
	for _, next := range all {
		text.WriteString(h.Between(at, next.pos) + next.text)
		at = next.pos
	}
	return text.String() + h.Between(at, h.file.FileEnd)
}

// declare writes a loop's variable, and the types that it needs.
func (o *output) declare(h *hostFile, name string) {
	l, entries := h.loops[name], ""
	for _, key := range slices.Sorted(maps.Keys(l.kernels)) {
		k := l.kernels[key]
		var globals []string
		for i, g := range k.globals {
			globals = append(globals, o.reach(h, g, fmt.Sprint(k.prefix, "_var", i)))
		}
		o.add(h.file.Pos(), "%s", k.mirrors)
		entries += fmt.Sprintf("{Instance: %q, Source: %q, Files: %#v, Fields: (*%s)(nil), Globals: func() []_kiln.Value { return []_kiln.Value{%s} }},\n",
			key, k.Source, k.Files, k.prefix, strings.Join(globals, ", "))
	}
	o.add(h.file.Pos(), "var %s = _kiln.Loop{IsTiled: %t, Counters: %#v, Kernels: []_kiln.Kernel{\n%s}}", name, l.isTiled, l.counters, entries)
}

// reach spells a package variable's value or address. It may declare a variable with the spare name.
func (o *output) reach(h *hostFile, g global, spare string) string {
	v, k, follow := g.variable, o.PackageOf(g.variable), "*"
	if g.role == byPointer {
		follow = ""
	}
	switch {
	case k.Standard: // and empty
		return follow + "&" + g.mirror + "{}"
	case k.Path() != h.pkg.Path():
		// Of two variables with one symbol, the linker keeps the larger. That needs no export and no import.
		symbol := symbolPrefix(k) + "." + v.Name()
		alias := "_kiln" + digest(symbol)
		if !o.aliases[h.pkg.Path()+alias] {
			o.aliases[h.pkg.Path()+alias] = true
			o.add(h.file.Pos(), "//go:linkname %s %s\nvar %[1]s byte", alias, symbol)
		}
		return fmt.Sprintf("%s(*%s)(_kilnUnsafe.Pointer(&%s))", follow, g.mirror, alias)
	case isTest(o.nameAt(v.Pos())) && !isTest(o.nameAt(h.file.Pos())): // the file is also compiled without the tests
		o.add(h.file.Pos(), "var %s func() interface{}", spare)
		o.add(v.Pos(), "func init() { %s = func() interface{} { return %s&%s } }", spare, follow, v.Name())
		return spare + "()"
	}
	return follow + "&" + v.Name()
}

// symbolPrefix is how the linker spells a package.
func symbolPrefix(k *load.Package) string {
	if k.Name == "main" && k.ImportPath == k.Path() {
		return "main"
	}
	folder, name := path.Split(k.Path())
	return folder + strings.ReplaceAll(name, ".", "%2e")
}
