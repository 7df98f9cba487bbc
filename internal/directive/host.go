package directive

// Rewriting the user's file. Code is only inserted, on lines that are there, or added at the end. The serial loop stays,
// so its variables and imports are still used. Inserted code names nothing predeclared, which the user's could hide.

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/scanner"
	"go/token"
	"go/types"
	"hash/crc32"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/directive/program"
	"github.com/kiln/kiln/internal/directive/typekey"
)

// hostFile is a file with directives.
type hostFile struct {
	*builder
	pkg        *program.Package
	file       *ast.File
	insertions []insertion
	loops      map[string]*hostLoop // by the name of its variable
}

type insertion struct {
	pos token.Pos
	// order sorts those at one position: what closes goes first, innermost first, and then what opens, outermost first.
	order int
	text  string
}

type hostLoop struct {
	isTiled bool
	kernels map[string]*kernel // by key
}

// newHostFile takes over the kernels that the file has in another package of a test's build.
func (b *builder) newHostFile(k *program.Package, file *ast.File) *hostFile {
	name := b.Fset.File(file.Pos()).Name()
	h := &hostFile{builder: b, pkg: k, file: file, loops: map[string]*hostLoop{}}
	if earlier := b.hosts[name]; earlier != nil {
		h.loops = earlier.loops
	}
	b.hosts[name] = h
	return h
}

func (b *builder) place(pos token.Pos) string {
	at := b.Fset.PositionFor(pos, false)
	return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
}

// nameFor returns a name that no other directive of the package has.
func (h *hostFile) nameFor(d *directive) string {
	at := h.Fset.PositionFor(d.Pos(), false)
	return fmt.Sprintf("_kiln%08x_%d", crc32.ChecksumIEEE([]byte(filepath.Base(at.Filename))), at.Line)
}

func (h *hostFile) open(pos token.Pos, format string, args ...any) {
	h.insertions = append(h.insertions, insertion{pos, len(h.insertions) + 1, fmt.Sprintf(format, args...)})
}

func (h *hostFile) close(pos token.Pos, format string, args ...any) {
	h.insertions = append(h.insertions, insertion{pos, -len(h.insertions) - 1, fmt.Sprintf(format, args...)})
}

func (h *hostFile) add(d *directive) {
	switch d.kind {
	case parallelLoop:
		h.addLoop(&loop{builder: h.builder, directive: d, pkg: h.pkg, info: h.pkg.Info})
	case dataRegion:
		h.addRegion(d)
	default:
		method := map[string]string{enterData: "Enter", exitData: "Exit", updateData: "Update", waitFor: "Await"}[d.kind]
		h.open(d.Pos(), "if %s { %s.%s() }; ", d.condition(), h.evaluate(d, true), method)
	}
}

func (d *directive) condition() string {
	if c := d.find("if"); c != nil {
		return "(" + c.items[0].text + ")"
	}
	return "0 == 0"
}

// evaluate spells a directive's clauses as an outlined.Directive.
func (h *hostFile) evaluate(d *directive, mayQueue bool) string {
	text := fmt.Sprintf("_kiln.At(%q)", h.place(d.Pos()))
	for _, c := range d.clauses {
		var queues []string
		for _, it := range c.items {
			if among(motionClauses, c.name) {
				text += move(d, c, it)
			}
			queues = append(queues, "_kiln.Int("+it.text+")")
		}
		switch {
		case c.name == "finalize":
			text += ".Finalize()"
		case c.name == "wait":
			text += ".After(" + strings.Join(queues, ", ") + ")"
		case c.name == "async" && mayQueue:
			text += ".Async(" + cmp.Or(strings.Join(queues, ""), "-1") + ")"
		}
	}
	return text
}

// move spells one item of a data clause. A scalar needs none: every loop gets its value.
func move(d *directive, c *clause, it *item) string {
	e, within := it.expr, ""
	for {
		part, ok := e.(*ast.SliceExpr)
		if !ok || !is[*ast.SliceExpr](part.X) {
			break
		}
		bound := func(e ast.Expr, missing string) string {
			if e == nil {
				return missing
			}
			return "_kiln.Int(" + it.text[e.Pos()-it.expr.Pos():e.End()-it.expr.Pos()] + ")"
		}
		e, within = part.X, ", "+bound(part.Low, "0")+", "+bound(part.High, "-1")+within
	}
	value := it.text[:e.End()-it.expr.Pos()]
	if t := d.info.TypeOf(e); isAggregate(t) {
		value = "&" + value
	} else if !isReference(t) {
		return ""
	}
	return fmt.Sprintf(".Move(%q, %q, %s%s)", c.name, it.text, value, within)
}

// addRegion ends the region on every way out: after it, before each jump from it, and by a deferred call in a panic.
// Its state belongs to the function, so that a region in a loop defers one call and not one each time round.
func (h *hostFile) addRegion(d *directive) {
	name := h.nameFor(d)
	for _, n := range slices.Backward(d.path) {
		if body, results := functionParts(n); body != nil {
			h.close(body.Lbrace+1, "var %s _kiln.Region; ", name)
			if results.NumFields() > 0 { // the statement that ended the function may be the region
				h.open(body.Rbrace, "; for {}")
			}
			break
		}
	}
	h.open(d.whole.Pos(), "{ if %s && %s.Begin(%s) { defer %[2]s.End() }; ", d.condition(), name, h.evaluate(d, false))
	h.close(d.whole.End(), "; %s.End() }", name)
	eachJump(h.pkg.Info, d.path[1], d.target, func(jump *ast.BranchStmt, to ast.Node) {
		if !holds(d.target, to.Pos()) {
			h.before(jump, name+".End(); ")
		}
	})
	eachReturn(d.target, func(s *ast.ReturnStmt) {
		if slices.ContainsFunc(s.Results, func(e ast.Expr) bool { return !isRepeatable(h.pkg.Info, e, true) }) {
			h.before(s, name+".Flush(); ") // what it calls may read the data, or run loops on it
		} else {
			h.before(s, name+".End(); ")
		}
	})
}

// before inserts a statement, ahead of those that outer regions have put there.
func (h *hostFile) before(s ast.Stmt, text string) { h.close(s.Pos(), "%s", text) }

func functionParts(n ast.Node) (body *ast.BlockStmt, results *ast.FieldList) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Body, n.Type.Results
	case *ast.FuncLit:
		return n.Body, n.Type.Results
	}
	return nil, nil
}

func (h *hostFile) addLoop(l *loop) {
	if !l.measure() || !l.assignRoles() {
		return
	}
	name := h.nameFor(l.directive)
	if h.loops[name] == nil {
		h.loops[name] = &hostLoop{l.isTiled(), map[string]*kernel{}}
	}
	function, parameters := genericAt(h.pkg, h.file, l.Pos())
	var names []string
	for parameter := range parameters.TypeParams() {
		names = append(names, parameter.Obj().Name())
	}
	if slices.Contains(names, "_") {
		h.report(l.Pos(), "give it a name", "a function with a parallel loop cannot have a type parameter named _")
	}
	for _, found := range h.instancesOf(function, parameters, nil) {
		h.addKernel(l, name, parameters, found)
	}
	h.call(l, name, "_kiln.Instance[func("+strings.Join(names, ", ")+")]()")
}

func (h *hostFile) addKernel(l *loop, name string, parameters *types.TypeParamList, found instance) {
	before, kernels := len(h.problems), h.loops[name].kernels
	key := typekey.Of(found.arguments)
	k := l.write(parameters, found.arguments, fmt.Sprintf("%s_%08x", name, crc32.ChecksumIEEE([]byte(key))))
	switch {
	case k == nil && !found.isCalled:
		h.problems = h.problems[:before]
	case k == nil && parameters.Len() > 0:
		var spelled []string
		for i, t := range found.arguments {
			spelled = append(spelled, parameters.At(i).Obj().Name()+" is "+types.TypeString(t, (*types.Package).Name))
		}
		for i := before; i < len(h.problems); i++ {
			h.problems[i].Message += ", where " + strings.Join(spelled, " and ")
		}
	case k == nil:
	case kernels[key] != nil && kernels[key].Source != k.Source:
		h.report(l.Pos(), "rename one of the types", "two instances of this loop have type arguments with the same names and fields")
	default:
		kernels[key] = k
	}
}

// call puts the launch before the loop, which becomes the other branch.
func (h *hostFile) call(l *loop, name, instance string) {
	var spans, ranges, captured []string
	counting := ""
	for i, v := range l.levels {
		span := fmt.Sprint("_kilnSpan", i)
		spans, counting = append(spans, span), counting+"var "+span+" _kiln.Span; "
		if l.passesRange(v) {
			ranges, counting = append(ranges, fmt.Sprint(", _kilnOver", i)), counting+fmt.Sprintf("var _kilnOver%d _kiln.Value; ", i)
		}
		if i > 0 { // an inner loop's bounds may have no value if the outer one is empty
			counting += fmt.Sprintf("if _kilnSpan%d.Count > 0 ", i-1)
		}
		counting += "{ " + l.count(v, i) + " }; "
	}
	mayQueue := true
	for _, c := range l.captures {
		captured = append(captured, c.arguments()...)
		// The host would not know when a scalar that the next directive takes by value has been written.
		mayQueue = mayQueue && c.role != reduced && (c.role != byPointer || isAggregate(c.variable.Type()))
	}
	args := strings.Join(captured, "")
	h.open(l.whole.Pos(), "if %s { %s%s.Run(%s, %s, []_kiln.Span{%s}%s%s) } else { _kilnDone := %[3]s.OnHost(%[9]q, %[5]s%[8]s); ",
		l.condition(), counting, name, h.evaluate(l.directive, mayQueue), instance, strings.Join(spans, ", "), strings.Join(ranges, ""), args, h.place(l.Pos()))
	h.close(l.whole.End(), "; _kilnDone() }")
}

// arguments spells what fills the fields that writer.receive makes.
func (c *capture) arguments() []string {
	value := c.spelling
	if c.role == byPointer || isAggregate(c.variable.Type()) {
		value = "&" + value
	}
	own := fmt.Sprintf(", _kiln.Own{Operator: %q, Variable: &%s}", c.operator, c.spelling)
	switch {
	case c.role == private, c.role <= byPointer && isGlobal(c.variable):
		return nil
	case c.role == firstScratch:
		return []string{own, ", " + value}
	case c.role >= scratch:
		return []string{own}
	}
	return []string{", " + value}
}

// inline spells an expression on one line.
func (b *builder) inline(e ast.Expr) string {
	text := b.text(e)
	if !strings.Contains(text, "\n") {
		return text
	}
	var words []string
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for {
		switch _, kind, word := s.Scan(); kind {
		case token.EOF:
			return strings.TrimSuffix(strings.Join(words, " "), " ;")
		case token.STRING:
			unquoted, _ := strconv.Unquote(word)
			words = append(words, strconv.Quote(unquoted))
		case token.SEMICOLON:
			words = append(words, ";")
		default:
			words = append(words, cmp.Or(word, kind.String()))
		}
	}
}

// count spells the statements that set a level's span.
func (l *loop) count(v *level, i int) string {
	span := fmt.Sprint("_kilnSpan", i)
	if v.isRagged {
		return fmt.Sprintf("%s = _kiln.Range(%d)", span, raggedLanes)
	} else if v.over != nil {
		return l.countRange(v, span, i)
	}
	counter, step, sign := v.counter.Name(), "1", 1
	if v.step != nil {
		step = l.inline(v.step)
	}
	if v.isDown {
		sign = -1
	}
	text := fmt.Sprintf("%s := %s; ", counter, l.inline(v.first))
	if !l.isInner(v.counter) {
		text = fmt.Sprintf("%s := %[1]s; %[1]s = %s; ", counter, l.inline(v.first))
	}
	text += fmt.Sprintf("_kilnStep := %s; _kilnStep = %s; %s = _kiln.From(%[1]s, %[4]d, _kilnStep)", counter, step, span, sign)
	for _, t := range v.tests {
		text += fmt.Sprintf("; %s = _kiln.While(%[1]s, %s, %q, %s)", span, l.inline(t.from), t.relation, l.inline(t.to))
	}
	return text
}

func (l *loop) countRange(v *level, span string, i int) string {
	found, over := l.info.Types[v.over], "("+l.inline(v.over)+")"
	array, isArray := core(found.Type).(*types.Array)
	switch {
	case found.Value != nil:
		return fmt.Sprintf("%s = _kiln.Range(%s)", span, constant.ToInt(found.Value).ExactString())
	case l.passesRange(v) && isArray && found.Addressable() && !l.copiesRange(v):
		return fmt.Sprintf("_kilnOver%d = %s[:]; %s = _kiln.Range(_kilnOver%[1]d)", i, over, span)
	case l.passesRange(v):
		return fmt.Sprintf("_kilnAll := %s; _kilnOver%d = _kilnAll[:]; %s = _kiln.Range(_kilnOver%[2]d)", over, i, span)
	case isArray:
		return fmt.Sprintf("%s = _kiln.Range(%d)", span, array.Len())
	}
	return fmt.Sprintf("%s = _kiln.Range%s", span, over)
}

func (h *hostFile) bytes() []byte {
	var tail strings.Builder
	for _, name := range slices.Sorted(maps.Keys(h.loops)) {
		h.declare(&tail, name)
	}
	imports := fmt.Sprintf("; import (_kiln %q; _ %q; _kilnUnsafe \"unsafe\")", Imports[0], Imports[1])
	all := append(slices.Clone(h.insertions), insertion{pos: h.file.Name.End(), text: imports})
	slices.SortFunc(all, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(a.order, b.order)) })
	var text bytes.Buffer
	at := h.file.FileStart
	for _, next := range all {
		text.WriteString(h.Between(at, next.pos) + next.text)
		at = next.pos
	}
	fmt.Fprintf(&text, "%s\n\nvar _ _kilnUnsafe.Pointer\n\n%s", h.Between(at, h.file.FileEnd), &tail)
	return text.Bytes()
}

// declare writes a loop's variable, and the types that it needs.
func (h *hostFile) declare(tail *strings.Builder, name string) {
	l, entries := h.loops[name], ""
	for _, key := range slices.Sorted(maps.Keys(l.kernels)) {
		k := l.kernels[key]
		tail.WriteString(k.mirrors)
		var globals []string
		for i, g := range k.globals {
			globals = append(globals, h.reach(tail, g, fmt.Sprintf("%s_var%d", k.prefix, i)))
		}
		entries += fmt.Sprintf("{Instance: %q, Source: %q, Files: %#v, Fields: (*%s)(nil), Globals: func() []_kiln.Value { return []_kiln.Value{%s} }},\n",
			key, k.Source, k.Files, k.prefix, strings.Join(globals, ", "))
	}
	fmt.Fprintf(tail, "var %s = _kiln.Loop{IsTiled: %t, Kernels: []_kiln.Kernel{\n%s}}\n", name, l.isTiled, entries)
}

// reach spells a package variable's value or address. One that the file cannot name is reached through the linker,
// which takes the larger of two variables with one name.
func (h *hostFile) reach(tail *strings.Builder, g global, alias string) string {
	v, k := g.variable, h.PackageOf(g.variable)
	isTest := func(pos token.Pos) bool { return strings.HasSuffix(h.Fset.File(pos).Name(), "_test.go") }
	address := "&" + v.Name()
	switch {
	case k.Standard:
		address = "&" + g.mirror + "{}"
	case k.Path() != h.pkg.Path() || isTest(v.Pos()) && !isTest(h.file.Pos()):
		fmt.Fprintf(tail, "//go:linkname %s %s.%s\nvar %[1]s byte\n", alias, h.symbolPrefix(k), v.Name())
		address = fmt.Sprintf("(*%s)(_kilnUnsafe.Pointer(&%s))", g.mirror, alias)
	}
	if g.role == byPointer {
		return address
	}
	return "*" + address
}

// symbolPrefix is how the linker spells a package.
func (h *hostFile) symbolPrefix(k *program.Package) string {
	if k.Name == "main" && k.ImportPath == k.Path() {
		return "main"
	}
	folder, name := path.Split(k.Path())
	return folder + strings.ReplaceAll(name, ".", "%2e")
}
