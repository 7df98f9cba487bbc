package directive

// Writing a loop's kernel. Its fields are in the order that package outlined fills them: the spans, the tiling, the
// ranges that the host has worked out, the captured variables, and the package variables.

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/depend"
	"github.com/kiln/kiln/internal/directive/typekey"
	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

//go:embed preamble.txt
var preamble string

// raggedLanes is how many work-items share a loop whose length the host does not know.
const raggedLanes = 32

// kernel is a loop, for one instance of its function.
type kernel struct {
	golang.Outlined
	key     string
	prefix  string // of the host's types, and the name of the one that has the fields
	mirrors string
	globals []*capture
	traits  depend.Traits
}

// field is one of the kernel's.
type field struct {
	name string
	typ  types.Type
	pos  token.Pos
	tag  string // for package depend
}

// writer writes one kernel.
type writer struct {
	*bundle
	code      *copier
	speller   speller
	inputs    []field
	variables []field // the fields that the copied code sees as variables
	run       strings.Builder
}

func (l *loop) isTiled() bool {
	return !l.isSerial() && slices.ContainsFunc(l.captures, func(c *capture) bool { return c.role >= scratch })
}

// write returns nil, and reports why, if the loop cannot run on a device.
func (l *loop) write(parameters *types.TypeParamList, arguments []types.Type, prefix string) *kernel {
	before := len(l.problems)
	w := &writer{bundle: &bundle{
		loop: l, env: bind(parameters, arguments), numbers: map[types.Object]int{}, locals: map[string]bool{},
		picked: map[*types.Func]bool{}, members: map[string]types.Object{}, fields: map[token.Pos]bool{},
		methods: map[string]*types.Func{}, files: map[string]*token.File{}, shown: map[*token.File][][2]int{},
	}}
	w.code, w.speller = w.newCopier(l.pkg, l), w.newSpeller()
	for _, c := range l.captures {
		w.token(c.variable) // first, so that they keep their names
	}
	for _, t := range arguments {
		w.addArgument(t)
	}
	w.writeRun()
	text := w.finish()
	if len(l.problems) > before {
		return nil
	}
	k := &kernel{key: typekey.Of(arguments), prefix: prefix}
	w.mirror(k)
	w.chooseNames()
	k.Outlined = golang.Outlined{Name: l.place(l.Pos()), Source: w.resolve(text), Files: w.texts()}
	k.mirrors = w.resolve(k.mirrors)
	parsed, diagnostics := golang.ParseOutlined(k.Outlined)
	if parsed.Entry != nil {
		diagnostics = golang.CheckOutlined(parsed)
	}
	for _, d := range diagnostics {
		d.Message = strings.TrimPrefix(d.Message, k.Name+".") // before the name of a field
		l.addDiagnostic(d, w.files, l.Pos())
	}
	if len(l.problems) == before && !l.isSerial() {
		found := depend.Analyse(parsed.Entry)
		l.checkReductions(found)
		l.checkCalledBounds(found)
		k.traits = found.Traits()
		k.traits.IsInexact = k.traits.IsInexact || w.isInexact
		k.traits.HasLoops = k.traits.HasLoops || l.levels[len(l.levels)-1].isRagged
		k.OneAtATime = k.traits.ShunsLanes() || w.hasVectorLoop || found.WalksRows()
	}
	if l.hasErrorSince(before) {
		return nil
	}
	return k
}

// addDiagnostic reports what the front end has refused. One that is in none of files is put at otherwise.
func (b *builder) addDiagnostic(d source.Diagnostic, files map[string]*token.File, otherwise token.Pos) {
	pos := otherwise
	if d.Pos.IsKnown() && files[d.Pos.File.Name] != nil && int(d.Pos.Line) <= files[d.Pos.File.Name].LineCount() {
		file := files[d.Pos.File.Name]
		pos = file.LineStart(int(d.Pos.Line))
		line, _, _ := strings.Cut(b.Between(pos, file.Pos(file.Size())), "\n")
		characters := []rune(line)
		pos += token.Pos(len(string(characters[:min(max(int(d.Pos.Column)-1, 0), len(characters))])))
	}
	b.report(pos, strings.Join(d.Notes, "; "), "%s", d.Message)
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.run, format+"\n", args...) }

func (w *writer) addInts(names ...string) {
	for _, name := range names {
		w.inputs = append(w.inputs, field{name: name, typ: types.Typ[types.Int], pos: w.loop.Pos()})
	}
}

// addVariable gives the kernel a variable's value, or its address.
func (w *writer) addVariable(c *capture, name string) {
	f := field{name: name, typ: c.variable.Type(), pos: c.pos}
	w.variables = append(w.variables, f)
	if c.role == byPointer || isAggregate(f.typ) {
		f.typ = types.NewPointer(f.typ)
	}
	w.inputs = append(w.inputs, f)
}

func (w *writer) writeRun() {
	l := w.loop
	for i := range l.levels {
		w.addInts(fmt.Sprint("_first", i), fmt.Sprint("_step", i), fmt.Sprint("_count", i))
	}
	if l.isTiled() {
		w.addInts("_tiles", "_perItem", "_segments", "_length")
	}
	for i, v := range l.levels {
		if l.passesRange(v) {
			over := field{name: fmt.Sprint("_over", i), typ: types.NewSlice(v.element.Type()), pos: v.over.Pos()}
			w.inputs = append(w.inputs, over)
		}
	}
	w.printf("%sfunc (_k _kernel) Run(_it _work.Item) {\n_id := _it.Global(1)*_it.GlobalSize(0) + _it.Global(0)",
		w.code.markAt(l.Pos()))
	var each, last strings.Builder
	for i, c := range l.captures {
		w.receive(c, i, &each, &last)
	}
	closing := w.schedule()
	w.printf("%s", &each)
	for _, c := range l.closures {
		w.printf("var %s %s = %s", w.token(c.variable), w.speller.spell(c.variable.Type()), w.code.copy(c.value))
	}
	for i, v := range l.levels {
		closing += w.enter(i, v)
	}
	w.printf("{ %s }\n%s_next:\n%s%s}", w.code.copy(l.body), w.code.markAt(l.Pos()), closing, &last)
}

// receive writes what a work-item does for a variable at its start, in each iteration, and last.
func (w *writer) receive(c *capture, i int, each, last *strings.Builder) {
	name, t := w.token(c.variable), c.variable.Type()
	switch c.role {
	case byValue, byPointer:
		if !isGlobal(c.variable) {
			w.addVariable(c, name)
		}
	case private:
		fmt.Fprintf(each, "%svar %s %s\n", w.code.markAt(c.pos), name, w.speller.spell(t))
	case firstPrivate:
		w.addVariable(c, fmt.Sprint("_start", i))
		fmt.Fprintf(each, "%s%s := _start%d\n", w.code.markAt(c.pos), name, i)
	default:
		tag := fmt.Sprintf("`private:%q reduction:%q`", c.variable.Name(), c.operator)
		copies := field{name, types.NewSlice(t), c.pos, tag}
		slice, isSlice := w.env.apply(t).Underlying().(*types.Slice)
		if isSlice {
			copies.typ = slice
			w.printf("var %s %s = _ownPart(_k.%s, _id, _k._size%d, _k._used%[4]d)", name, w.speller.spell(t), copies.name, i)
		} else if w.staysInMemory(c.variable) {
			w.printf("%s := &_k.%s[_id*_k._size%d]", name, copies.name, i)
			w.pointers = append(w.pointers, c.variable)
		} else {
			w.printf("%s := _k.%s[_id*_k._size%d]", name, copies.name, i)
			fmt.Fprintf(last, "_k.%s[_id*_k._size%d] = %s\n", copies.name, i, name)
		}
		w.inputs = append(w.inputs, copies)
		w.addInts(fmt.Sprint("_size", i), fmt.Sprint("_used", i))
		if c.role == firstScratch {
			w.addVariable(c, fmt.Sprint("_start", i))
			fmt.Fprintf(each, "_fill(%s, _start%d)\n", name, i)
		}
	}
}

// staysInMemory reports whether a work-item's copy is too large for registers, or is indexed as the loop runs.
func (w *writer) staysInMemory(v *types.Var) bool {
	t := w.env.apply(v.Type())
	const mostBytes = 128
	return holdsArray(t) && (types.SizesFor("gc", "amd64").Sizeof(t) > mostBytes ||
		slices.ContainsFunc(w.loop.accessesOf(v), func(a *access) bool {
			return a.kind == lends ||
				slices.ContainsFunc(a.indices, func(e ast.Expr) bool { return a.info.Types[e].Value == nil })
		}))
}

// schedule opens the code that runs each of a work-item's iterations, with its number at level N in _atN. It returns
// what closes that.
func (w *writer) schedule() (closing string) {
	last := len(w.loop.levels) - 1
	unravel := func(from string, level int) {
		for ; level > 0; level-- {
			w.printf("_at%d := %s %% _k._count%[1]d", level, from)
			from = fmt.Sprintf("(%s / _k._count%d)", from, level)
		}
		if level == 0 {
			w.printf("_at0 := %s", from)
		}
	}
	switch {
	case last < 0:
		return ""
	case w.loop.isTiled():
		w.printf("_stop := _least((_it.Global(1)+1)*_k._perItem, _k._tiles)")
		w.printf("for _tile := _it.Global(1) * _k._perItem; _tile < _stop; _tile++ {")
		unravel("(_tile / _k._segments)", last-1)
		w.printf("_from := _tile %% _k._segments * _k._length\n_to := _least(_from+_k._length, _k._count%d)", last)
		w.printf("for ; _from < _to; _from += _it.GlobalSize(0) {")
		w.printf("if _at%d := _from + _it.Global(0); _it.GlobalSize(0) == 1 || _at%[1]d < _to {", last)
		return "}}}\n"
	}
	w.printf("_at%d := _it.Global(0)\nif _at%[1]d >= _k._count%[1]d { return }", last)
	if last > 0 {
		w.printf("_at%d := _it.Global(1)\nif _at%[1]d >= _k._count%[1]d { return }", last-1)
	}
	unravel("_it.Global(2)", last-2)
	return ""
}

// enter declares a level's variables. It returns what closes their scope.
func (w *writer) enter(i int, v *level) (closing string) {
	l, at := w.loop, fmt.Sprint("_at", i)
	w.printf("{")
	for _, s := range v.prelude {
		w.printf("%s", w.code.copy(s))
	}
	w.printf("%s{", w.code.markAt(v.stmt.Pos()))
	closing, over := "}}\n", fmt.Sprint("_k._over", i)
	first, step := w.known(v.first, 0, "_k._first", i), w.known(v.step, 1, "_k._step", i)
	if v.isDown && !strings.HasPrefix(step, "_k") {
		step = "-" + grouped(step)
	}
	if v.over != nil && (v.isRagged || v.element != nil && !l.passesRange(v)) {
		over = "(" + w.code.copy(v.over) + ")"
	}
	count := fmt.Sprint("_k._count", i)
	if v.isRagged {
		first = w.count(v, over)
		w.printf("for _base := 0; _base < _count; _base += %d {", raggedLanes)
		w.printf("if _at := _base + %s; _at < _count {", at)
		closing, at, count = closing+"}}\n", "_at", "_count"
	}
	w.printf("_at := _iteration(%d, %s, %s)", i, at, count)
	var names, values []string
	if v.counter != nil {
		names = append(names, w.nameOf(v.counter))
		values = append(values, fmt.Sprintf("%s(%s + _at*%s)", w.speller.spell(v.counter.Type()), first, step))
	}
	if v.element != nil {
		names, values = append(names, w.nameOf(v.element)), append(values, over+w.code.markAt(v.over.Pos())+"[_at]")
	}
	if operator := ":="; names != nil {
		if !l.isInner(cmp.Or(v.counter, v.element)) {
			operator = "="
		}
		w.printf("%s %s %s", strings.Join(names, ", "), operator, strings.Join(values, ", "))
	}
	return closing
}

// count declares the number of a ragged level's iterations, and returns its first value.
func (w *writer) count(v *level, over string) (first string) {
	switch {
	case v.over == nil:
		t, extra := w.speller.spell(v.counter.Type()), map[token.Token]int{token.LEQ: 1}[v.tests[0].relation]
		w.printf("_low := _int(%s(%s))", t, w.code.copy(v.first))
		w.printf("_count := _int(%s(%s)) - _low + %d", t, w.code.copy(v.tests[0].to), extra)
		return "_low"
	case isBasic(w.loop.info.TypeOf(v.over), types.IsInteger):
		w.printf("_count := _int%s", over)
	case is[*types.Slice](core(w.loop.info.TypeOf(v.over))):
		w.printf("_count := _length%s", over)
	default:
		w.printf("_count := _length(%s[:])", over)
	}
	return "0"
}

// known spells a span's value as a constant, if it is one, so that the optimiser sees it.
func (w *writer) known(e ast.Expr, missing int, field string, level int) string {
	if e == nil {
		return fmt.Sprint(missing)
	}
	if n, ok := w.loop.integer(e); ok {
		return grouped(fmt.Sprint(n))
	}
	return fmt.Sprint(field, level)
}

func (w *writer) nameOf(v *types.Var) string {
	if w.loop.isInner(v) {
		w.locals[v.Name()] = true
		return v.Name()
	}
	return w.token(v)
}

// finish brings the rest along, and returns the whole file.
func (w *writer) finish() string {
	for _, f := range w.inputs {
		w.speller.spell(f.typ)
	}
	var declarations string
	for count := -1; count != len(w.globals); declarations = w.gather() {
		count = len(w.globals)
		for _, c := range w.globals {
			w.speller.spell(c.variable.Type())
		}
	}
	for _, c := range w.globals {
		w.addVariable(c, w.token(c.variable))
	}
	var text strings.Builder
	text.WriteString(preamble + declarations)
	for _, f := range w.variables {
		fmt.Fprintf(&text, "var %s %s\n", f.name, w.speller.spell(f.typ))
	}
	fmt.Fprintf(&text, "type %s_kernel struct {\n", w.code.markAt(w.loop.Pos()))
	for _, f := range w.inputs {
		pos := f.pos
		if !holds(w.loop.path[0], pos) {
			pos = w.loop.Pos()
		}
		fmt.Fprintf(&text, "%s%s %s %s\n", w.code.markAt(pos), f.name, w.speller.spell(f.typ), f.tag)
	}
	text.WriteString(depend.MoreFields + "}\n" + w.run.String())
	for _, p := range w.functions {
		text.WriteString(p.text + "\n")
	}
	return text.String()
}

// mirror spells the host's side of the kernel's struct.
func (w *writer) mirror(k *kernel) {
	s := w.speller
	s.mirror = &mirrors{prefix: k.prefix}
	fields := lists.Join(w.inputs, "; ", func(f field) string { return f.name + " " + s.spell(f.typ) })
	k.globals = w.globals
	k.mirrors = fmt.Sprintf("%stype %s struct{%s}\n", &s.mirror.text, k.prefix, fields)
}
