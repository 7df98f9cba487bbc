package directive

// Putting the rewritten files together, with their kernels at the end.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// output is the new contents of files.
type output struct {
	*builder
	edits map[string]*edits // by the file's name
}

// edits are the changes to one file.
type edits struct {
	file       *ast.File
	imports    string
	first      []string // declarations before its own
	insertions []insertion
	last       string // declarations after its own
}

// digest makes a part of an identifier from any text.
func digest(text string) string {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return fmt.Sprintf("%016x", hash.Sum64())
}

func (b *builder) nameAt(pos token.Pos) string { return b.Fset.File(pos).Name() }

func (b *builder) isInTest(pos token.Pos) bool { return strings.HasSuffix(b.nameAt(pos), "_test.go") }

func (b *builder) rewritten() map[string][]byte {
	o := &output{b, map[string]*edits{}}
	for _, h := range b.hosts {
		imports := fmt.Sprintf("_kiln %q; _ %q; ", kilnPath+"/acc/outlined", kilnPath+"/gpu")
		o.edits[b.nameAt(h.file.Pos())] = &edits{file: h.file, imports: imports, insertions: h.insertions,
			last: "var _ _kiln.Value\n"}
	}
	for _, file := range slices.Sorted(maps.Keys(b.hosts)) {
		for _, name := range slices.Sorted(maps.Keys(b.hosts[file].loops)) {
			o.edits[file].last += o.declare(b.hosts[file], name)
		}
	}
	files := map[string][]byte{}
	for name, e := range o.edits {
		files[name] = []byte(o.apply(e))
	}
	return files
}

func (o *output) apply(e *edits) string {
	all, afterImports := slices.Clone(e.insertions), e.file.Name.End()
	for _, decl := range e.file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			afterImports = group.End()
		}
	}
	if e.first != nil {
		e.imports += fmt.Sprintf("_kilnVariables %q", kilnPath+"/acc/outlined/variables")
		all = append(all, insertion{pos: afterImports, order: 1, text: "; " + strings.Join(e.first, "; ")})
	}
	// Without the position, the compiler and go vet would name the temporary file.
	imports := "; import (" + e.imports + ")" + o.lineAt(e.file.Name.End())
	all = append(all, insertion{pos: e.file.Name.End(), text: imports})
	slices.SortFunc(all, func(a, b insertion) int {
		return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.order, b.order))
	})
	var text strings.Builder
	at := e.file.FileStart
	for _, next := range all {
		if next.pos >= at {
			text.WriteString(o.Between(at, next.pos) + next.text)
			at = max(next.pos, next.end)
		}
	}
	return text.String() + o.Between(at, e.file.FileEnd) + "\n\n" + e.last
}

// declare spells a loop's variable, and the types that it needs.
func (o *output) declare(h *hostFile, name string) (text string) {
	l, entries := h.loops[name], ""
	for _, key := range slices.Sorted(maps.Keys(l.kernels)) {
		k := l.kernels[key]
		globals := lists.Join(k.globals, "; ", func(c *capture) string { return o.reach(h, c) })
		text += k.mirrors
		entries += fmt.Sprintf("{Instance: %q, Source: %q, Files: %#v, OneAtATime: %t, Fields: (*%s)(nil),\n", key, k.Source,
			k.Files, k.OneAtATime, k.prefix)
		entries += "Globals: func(_kilnCall *_kiln.Call) { " + globals + " }},\n"
	}
	mustLaunch := l.needsCopies || l.find("async") != nil || l.find("wait") != nil
	text += fmt.Sprintf("var %s = _kiln.Loop{Place: %q, Traits: _kiln%s, Strands: %d,\n", name, o.place(l.Pos()),
		strings.TrimPrefix(fmt.Sprintf("%#v", l.traits()), "depend"), l.strands)
	return text + fmt.Sprintf("IsTiled: %t, IsIndependent: %t, MustLaunch: %t, Serial: %q, Counters: %#v,\n", l.isTiled(),
		l.isIndependent(), mustLaunch, l.inOrder, l.counters()) + "Kernels: []_kiln.Kernel{\n" + entries + "}}\n"
}

// reach spells the statement that passes a package variable.
func (o *output) reach(h *hostFile, c *capture) string {
	v, address := c.variable, "&"+c.variable.Name()
	if k := o.PackageOf(v); k.Standard { // and empty
		address = "&struct{}{}"
	} else if k.Path() != h.pkg.Path() || o.isInTest(v.Pos()) && !o.isInTest(h.file.Pos()) {
		address = fmt.Sprintf("_kiln.Global(%q)", o.publish(v))
	}
	if c.role == byPointer {
		return "_kilnCall.Point(" + address + ")"
	}
	return "_kilnCall.Share(" + address + ")"
}

// publish makes a variable's package give out its address, under the name that it returns. That is the package's first
// declaration, so it is made as soon as the variable is initialised.
func (o *output) publish(v *types.Var) (name string) {
	files := o.PackageOf(v).Syntax
	file := files[slices.IndexFunc(files, func(f *ast.File) bool { return o.isInTest(f.Pos()) == o.isInTest(v.Pos()) })]
	if o.edits[o.nameAt(file.Pos())] == nil {
		o.edits[o.nameAt(file.Pos())] = &edits{file: file}
	}
	e, name := o.edits[o.nameAt(file.Pos())], v.Pkg().Path()+"."+v.Name()
	if text := fmt.Sprintf("var _ = _kilnVariables.Add(%q, &%s)", name, v.Name()); !slices.Contains(e.first, text) {
		e.first = append(e.first, text)
	}
	return name
}
