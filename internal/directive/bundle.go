package directive

// Gathering all that a loop reaches into the one file of its kernel. Names from different packages may clash there, so
// what is declared outside the copied code is written as a token, and tokens become names at the end.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/directive/load"
)

// bundle is one kernel while it is being written.
type bundle struct {
	loop *loop
	env  bindings

	objects []types.Object       // those that have tokens, by number
	numbers map[types.Object]int // and back
	locals  map[string]bool      // the names that copied code declares
	names   []string
	members map[string]types.Object // one field or method for each package's use of a name that is not exported

	functions []*pick
	picked    map[*types.Func]bool
	globals   []*capture
	pointers  []*types.Var           // the variables for which the kernel has a pointer
	fields    map[token.Pos]bool     // those that the code names
	methods   map[string]*types.Func // those that are called on type parameters, by Id
	arguments []types.Type           // the type arguments, whose methods those may be
	compares  bool                   // values of type parameters are compared

	hasVectorLoop bool
	isInexact     bool // the copied code may give other values than the original

	files map[string]*token.File // by their names in the kernel
	shown map[*token.File][][2]int
}

// pick is a function that comes along.
type pick struct {
	function *types.Func
	text     string
	// via is where the user's code leads to it, if it is the standard library's.
	via *ast.Ident
}

func (u *bundle) token(object types.Object) string {
	number, known := u.numbers[object]
	if !known {
		number = len(u.objects)
		u.objects, u.numbers[object] = append(u.objects, object), number
	}
	return "\x00" + strconv.Itoa(number) + "\x00"
}

// member spells the name of a field or method. Those that two packages do not export must stay distinct in one file.
func (u *bundle) member(object types.Object) string {
	if object.Exported() || object.Name() == "_" || object.Pkg() == nil {
		return object.Name()
	}
	if u.members[object.Id()] == nil {
		u.members[object.Id()] = types.NewLabel(token.NoPos, object.Pkg(), object.Name()) // a mere name, in its own scope
	}
	return u.token(u.members[object.Id()])
}

var tokens = pattern("\x00[0-9]+\x00")

// chooseNames keeps each object's own where it can, since findings show them.
func (u *bundle) chooseNames() {
	taken := map[string]bool{"init": true, "main": true, "Run": true}
	for _, object := range u.objects {
		if is[*types.Label](object) {
			name := object.Name()
			for n := 2; taken["."+name]; n++ {
				name = fmt.Sprint(object.Name(), "_", n)
			}
			taken["."+name], u.names = true, append(u.names, name)
			continue
		}
		// Only a variable that was named without its package is sure to be hidden nowhere that it is used.
		mayBeHidden := !is[*types.Var](object) || object.Pkg() != u.loop.pkg.Types
		name := object.Name()
		if strings.HasPrefix(name, "_") {
			name = "x" + name
		}
		isTaken := func(name string) bool {
			return taken[name] || types.Universe.Lookup(name) != nil || u.locals[name] && (mayBeHidden || name != object.Name())
		}
		for base, n := name, 2; isTaken(name); n++ {
			name = fmt.Sprint(base, "_", n)
		}
		taken[name], u.names = true, append(u.names, name)
	}
}

func (u *bundle) resolve(text string) string {
	return tokens().ReplaceAllStringFunc(text, func(found string) string {
		number, _ := strconv.Atoi(found[1 : len(found)-1])
		return u.names[number]
	})
}

// markAt gives the code after it the position pos. The standard library's has none, and so takes that of its call.
func (u *bundle) markAt(k *load.Package, pos token.Pos) string {
	if k.Standard {
		return "/*line library:1:1*/"
	}
	file := u.loop.Fset.File(pos)
	name := strings.NewReplacer("*", "_", "\n", "_").Replace(filepath.Base(file.Name()))
	if k != u.loop.pkg {
		name = path.Base(k.Path()) + "/" + name
	}
	for u.files[name] != nil && u.files[name] != file {
		name = "other/" + name
	}
	at := file.PositionFor(pos, false)
	u.files[name], u.shown[file] = file, append(u.shown[file], [2]int{at.Line, at.Line})
	return fmt.Sprintf("/*line %s:%d:%d*/", name, at.Line, at.Column)
}

// texts returns the files for excerpts, with only the lines that the kernel has.
func (u *bundle) texts() map[string]string {
	all := map[string]string{}
	for name, file := range u.files {
		lines := strings.Split(string(u.loop.Text(file.Pos(0))), "\n")
		kept, last := make([]string, len(lines)), 0
		for _, run := range u.shown[file] {
			copy(kept[run[0]-1:], lines[run[0]-1:run[1]])
			last = max(last, run[1])
		}
		all[name] = strings.ReplaceAll(strings.Join(kept[:last], "\n"), "\r", "") + "\n"
	}
	return all
}

func (u *bundle) pick(function *types.Func, via *ast.Ident) {
	if function = function.Origin(); !u.picked[function] {
		u.picked[function], u.functions = true, append(u.functions, &pick{function: function, via: via})
	}
}

// gather copies the functions that have been named, and those that they name. It returns the types' declarations.
func (u *bundle) gather() (declarations string) {
	for next, size := 0, -1; size != len(u.functions)+len(u.objects)+len(u.fields)+len(u.arguments); {
		size = len(u.functions) + len(u.objects) + len(u.fields) + len(u.arguments)
		for ; next < len(u.functions); next++ {
			u.copyFunction(u.functions[next])
		}
		for _, t := range u.arguments {
			u.pickMethods(t)
		}
		declarations = u.declarations()
	}
	return declarations
}

func (u *bundle) addArgument(t types.Type) {
	t = u.env.apply(t)
	if !slices.ContainsFunc(u.arguments, func(known types.Type) bool { return types.Identical(known, t) }) {
		u.arguments = append(u.arguments, t)
	}
}

func (u *bundle) pickMethods(t types.Type) {
	if u.compares {
		u.useAllFields(t)
	}
	for _, name := range slices.Sorted(maps.Keys(u.methods)) {
		found, index, _ := types.LookupFieldOrMethod(t, true, u.methods[name].Pkg(), u.methods[name].Name())
		if method, ok := found.(*types.Func); ok && !isAbstract(method) {
			u.useEmbedded(t, index)
			u.pick(method, nil)
		}
	}
}

func isAbstract(method *types.Func) bool {
	return method.Signature().Recv() != nil && types.IsInterface(method.Signature().Recv().Type())
}

// useEmbedded marks the fields that a selection passes through.
func (u *bundle) useEmbedded(t types.Type, index []int) {
	for _, i := range index[:len(index)-1] {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(i)
		u.fields[field.Pos()], t = true, field.Type()
	}
}

func (u *bundle) useAllFields(t types.Type) {
	u.compares = u.compares || is[*types.TypeParam](types.Unalias(t))
	switch t := t.Underlying().(type) {
	case *types.Array:
		u.useAllFields(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			u.fields[field.Pos()] = true
			u.useAllFields(field.Type())
		}
	}
}

func (u *bundle) copyFunction(p *pick) {
	k := u.loop.PackageOf(p.function)
	decl := k.Declaration(p.function)
	c := u.newCopier(k, nil)
	if k.Standard {
		c.via = p.via
	}
	if p.via != nil && slices.ContainsFunc(u.loop.problems, func(found Problem) bool { return found.Pos == p.via.Pos() }) {
		return // one reason is enough, and the rest of the library is large
	}
	if text := substitutes[p.function.FullName()]; text != "" {
		u.isInexact = u.isInexact || p.function.FullName() == "slices.SortFunc" // which orders equal elements otherwise
		p.text = c.markAt(decl.Pos()) + "func " + u.token(p.function) + text
		return
	} else if !k.Standard && !u.loop.checkCgo(k.Info, decl) {
		return
	} else if decl.Recv == nil {
		c.replaced[decl.Name] = u.token(p.function)
	}
	p.text = c.copy(decl)
	if parts := syncAtomicName().FindStringSubmatch(p.function.FullName()); parts != nil {
		p.text += "{ " + syncAtomics[parts[1]] + " }"
	} else if decl.Body == nil && c.via != nil {
		c.refuse(c.via, "")
	} else if decl.Body != nil && !k.Standard {
		u.checkGlobals(k, decl)
		u.loop.routines[u.loop.Fset.PositionFor(decl.Pos(), false)] = true
	}
}

// checkGlobals finds the package variables that a function changes.
func (u *bundle) checkGlobals(k *load.Package, decl *ast.FuncDecl) {
	l, all := u.loop, u.loop.accessesIn(k.Info, decl.Body)
	for _, a := range all {
		if !isGlobal(a.root) {
			continue
		}
		if c := l.captureOf(a.root); c != nil && c.role > byPointer {
			l.report(a.expr.Pos(), "pass it as an argument, or return the value",
				"%s sees the package's %s, and not the copy that each iteration of the loop has", decl.Name.Name, a.root.Name())
		}
		if a.isWhole && (a.kind != reads || a.isAtomic) {
			u.global(a.root, a.expr.Pos()).role = byPointer
		}
		if !l.isSerial() && (isCarried(a, all) || l.carriedBy(a) != nil) {
			l.report(a.expr.Pos(), "make it a variable of the function, or an argument",
				"%s is carried from one iteration to the next", l.text(a.expr))
		}
	}
}

// global returns how a package variable reaches the kernel.
func (u *bundle) global(v *types.Var, pos token.Pos) *capture {
	if i := slices.IndexFunc(u.globals, func(c *capture) bool { return c.variable == v }); i >= 0 {
		return u.globals[i]
	}
	c, own := &capture{variable: v, pos: pos}, u.loop.captureOf(v)
	if isAggregate(v.Type()) || own != nil && own.role == byPointer || u.loop.isSerial() && u.loop.mayBeAliased(v) {
		c.role = byPointer
	}
	u.globals = append(u.globals, c)
	return c
}

// declarations spells the constants and types that have tokens.
func (u *bundle) declarations() string {
	var text strings.Builder
	s := u.newSpeller()
	for i := 0; i < len(u.objects); i++ {
		switch object := u.objects[i].(type) {
		case *types.Const:
			typed := s.spell(object.Type())
			if isBasic(object.Type(), types.IsUntyped) {
				typed = ""
			}
			fmt.Fprintf(&text, "const %s %s = %s\n", u.token(object), typed, literal(object))
		case *types.TypeName:
			fmt.Fprintf(&text, "type %s%s\n", u.token(object), s.definition(object))
		}
	}
	return text.String()
}

// literal spells a constant's exact value, so that it keeps its kind.
func literal(c *types.Const) string {
	float := func(v constant.Value) string {
		v = constant.ToFloat(v)
		if constant.Num(v).Kind() == constant.Unknown {
			return v.ExactString()
		}
		return "(" + constant.Num(v).ExactString() + ".0/" + constant.Denom(v).ExactString() + ".0)"
	}
	switch {
	case isBasic(c.Type(), types.IsComplex):
		return "complex(" + float(constant.Real(c.Val())) + ", " + float(constant.Imag(c.Val())) + ")"
	case isBasic(c.Type(), types.IsFloat):
		return float(c.Val())
	case c.Type() == types.Typ[types.UntypedRune]:
		return `'\x00' + ` + c.Val().ExactString()
	}
	return c.Val().ExactString()
}
