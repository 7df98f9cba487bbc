package directive

// Rewriting the user's file. New code goes on lines that are there, or at the end. The serial loop stays, for the
// launches that must run in order. New code names nothing predeclared, which the user's could hide.

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/directive/typekey"
	"github.com/kiln/kiln/internal/lists"
)

// hostFile is a file with directives.
type hostFile struct {
	*builder
	pkg        *load.Package
	file       *ast.File
	insertions []insertion
	loops      map[string]*hostLoop // by the name of its variable
}

type insertion struct {
	pos token.Pos
	// order sorts those at one position: what closes goes first, innermost first, and then what opens, outermost first.
	order int
	text  string
	end   token.Pos // of what it replaces, if anything
}

type hostLoop struct {
	*loop
	kernels map[string]*kernel // by key
	strands int                // how many running sums it has when it is short
}

// traits holds for all its kernels.
func (l *hostLoop) traits() depend.Traits {
	all := depend.Traits{Work: 1}
	for _, k := range l.kernels {
		all = all.Join(k.traits)
	}
	return all
}

// newHostFile takes over the kernels that the file has in another package of a test's build.
func (b *builder) newHostFile(k *load.Package, file *ast.File) *hostFile {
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
	return fmt.Sprint("_kiln", digest(filepath.Base(at.Filename)), "_", at.Line)
}

func (h *hostFile) open(pos token.Pos, format string, args ...any) {
	h.insertions = append(h.insertions, insertion{pos, len(h.insertions) + 1, fmt.Sprintf(format, args...), pos})
}

func (h *hostFile) close(pos token.Pos, format string, args ...any) {
	h.insertions = append(h.insertions, insertion{pos, -len(h.insertions) - 1, fmt.Sprintf(format, args...), pos})
}

// replace keeps the number of lines.
func (h *hostFile) replace(e ast.Expr, text string) {
	text = "(" + strings.Repeat("\n", strings.Count(h.text(e), "\n")) + text + ")"
	h.insertions = append(h.insertions, insertion{e.Pos(), 0, text, e.End()})
}

func (h *hostFile) add(d *directive) {
	if d.target != nil && h.marks[d.target][0] == d {
		h.admitJumps(d)
	}
	switch d.kind {
	case parallelLoop:
		h.addLoop(&loop{builder: h.builder, directive: d, pkg: h.pkg, info: h.pkg.Info})
	case dataRegion:
		h.addRegion(d)
	default:
		method := map[string]string{enterData: "Enter", exitData: "Exit", updateData: "Update", waitFor: "Await"}[d.kind]
		h.open(d.Pos(), "if %s { %s.%s() }; ", d.condition(), h.evaluate(d), method)
	}
}

// admitJumps gives a statement's labels twins, outside the block that it is about to be in, for gotos from elsewhere.
func (h *hostFile) admitJumps(d *directive) {
	for s, ok := d.whole.(*ast.LabeledStmt); ok; s, ok = s.Stmt.(*ast.LabeledStmt) {
		isUsed := false
		for n := range ast.Preorder(d.path[1]) {
			if jump, ok := n.(*ast.BranchStmt); ok && !holds(d.whole, jump.Pos()) &&
				h.pkg.Info.Uses[jump.Label] == h.pkg.Info.Defs[s.Label] {
				h.open(jump.Label.Pos(), "_kiln")
				isUsed = true
			}
		}
		if isUsed {
			h.open(d.whole.Pos(), "_kiln%s: ", s.Label.Name)
			h.insertions = append(h.insertions,
				insertion{pos: d.whole.Pos(), order: math.MaxInt, text: "if 0 != 0 { goto " + s.Label.Name + " }; "})
		}
	}
}

func (d *directive) condition() string {
	if c := d.find("if"); c != nil {
		return "(" + c.items[0].text + ")"
	}
	return "0 == 0"
}

// evaluate spells a directive's clauses as an outlined.Directive.
func (h *hostFile) evaluate(d *directive) string {
	text := fmt.Sprintf("_kiln.At(%q)", h.place(d.Pos()))
	for _, c := range d.clauses {
		var queues []string
		for _, it := range c.items {
			if among(motionClauses, c.name) {
				text = h.move(text, d, c, it)
			}
			queues = append(queues, "_kiln.Int("+it.text+")")
		}
		switch c.name {
		case "finalize":
			text += ".Finalize()"
		case "wait":
			text += ".After(" + strings.Join(queues, ", ") + ")"
		case "async":
			text += ".Async(" + cmp.Or(strings.Join(queues, ""), "-1") + ")"
		}
	}
	return text
}

// move adds one item of a data clause to a directive's text. A scalar needs none: every loop gets its value.
func (h *hostFile) move(directive string, d *directive, c *clause, it *item) string {
	value, within := d.moved(it)
	if value == "" {
		return directive
	}
	// What a loop writes comes back, as in the serial program. Declared data is on the device whenever that needs it.
	motion := c.name
	if motion == "copyin" && d.kind != enterData || motion == "present" && h.hasDeclare {
		motion = "copy"
	}
	return fmt.Sprintf("_kiln.Move(%s, %q, %q, %s%s)", directive, motion, it.text, value, within)
}

// moved spells an item's value, unless that is a scalar, and the ranges of its rows.
func (d *directive) moved(it *item) (value, within string) {
	e := it.expr
	for depth := rowDepth(d.info.TypeOf(e)); depth > 0; depth-- {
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
	value = it.text[:e.End()-it.expr.Pos()]
	if t := d.info.TypeOf(e); isAggregate(t) {
		value = "&" + value
	} else if !isReference(t) {
		return "", ""
	}
	return value, within
}

// rowDepth is how many ranges can follow the first, each for the elements of the one before.
func rowDepth(t types.Type) (depth int) {
	const most = 8 // a type may hold itself
	for ; depth <= most && (is[*types.Slice](core(t)) || is[*types.Array](core(t))); depth++ {
		t = core(t).(interface{ Elem() types.Type }).Elem()
	}
	return depth - 1
}

// addRegion ends the region on every way out: after it, before each jump from it, and by a deferred call in a panic.
// Its state belongs to the function, so that a region in a loop defers one call and not one in each iteration.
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
	h.open(d.whole.Pos(), "{ if %s && %s.Begin(%s) { defer %[2]s.End() }; ", d.condition(), name, h.evaluate(d))
	h.close(d.whole.End(), "; %s.End() }", name)
	// What close inserts before a statement comes ahead of what outer regions have put there.
	eachJump(h.pkg.Info, d.path[1], d.target, func(jump *ast.BranchStmt, to ast.Node) {
		if !holds(d.target, to.Pos()) {
			h.close(jump.Pos(), "%s.End(); ", name)
		}
	})
	eachReturn(d.target, func(s *ast.ReturnStmt) {
		if slices.ContainsFunc(s.Results, func(e ast.Expr) bool { return !isRepeatable(h.pkg.Info, e, true) }) {
			h.close(s.Pos(), "%s.Flush(); ", name) // what it calls may read the data, or run loops on it
		} else {
			h.close(s.Pos(), "%s.End(); ", name)
		}
	})
}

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
	if !l.checkCgo(l.info, l.target) || !l.measure() || !l.assignRoles() {
		return
	}
	name := h.nameFor(l.directive)
	if h.loops[name] == nil {
		h.loops[name] = &hostLoop{loop: l, kernels: map[string]*kernel{}}
	}
	function, parameters := genericAt(h.pkg, h.file, l.Pos())
	names := lists.Map(slices.Collect(parameters.TypeParams()), func(t *types.TypeParam) string { return t.Obj().Name() })
	if slices.Contains(names, "_") {
		h.report(l.Pos(), "give it a name", "a function with a parallel loop cannot have a type parameter named _")
	}
	for _, found := range h.instancesOf(function, parameters, nil) {
		h.addKernel(l, name, parameters, found)
	}
	h.call(l, name, "_kiln.Instance[func("+strings.Join(names, ", ")+")]()")
}

// counters names each level's, for findings. It gives "" for one that a work-item's id does not show.
func (l *loop) counters() []string {
	return lists.Map(l.levels, func(v *level) string {
		if v.isRagged || l.isTiled() {
			return ""
		} else if v.counter == nil {
			return "index"
		}
		return v.counter.Name()
	})
}

func (h *hostFile) addKernel(l *loop, name string, parameters *types.TypeParamList, found instance) {
	before, kernels := len(h.problems), h.loops[name].kernels
	key := typekey.Of(found.arguments)
	k := l.write(parameters, found.arguments, name+"_"+digest(key))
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
		h.report(l.Pos(), "rename one of the types",
			"two instances of this loop have type arguments with the same names and fields")
	default:
		kernels[key] = k
	}
}
