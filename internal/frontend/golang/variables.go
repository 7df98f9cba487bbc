package golang

// Package-level variables. One whose address has been offered is read at each launch. Any other must be a table
// (tables.go) that the source shows never to change (unchanged.go), so that a kernel never sees a stale value.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/lists"
)

// qualifiedName is an import path, and a name at the top level of that package.
type qualifiedName [2]string

// offeredVariable is one that a kernel uses.
type offeredVariable struct {
	types.Object
	address reflect.Value // not valid if the kernel is only checked
}

// findAddresses learns the names of the variables that have been offered, from the calls that offer them.
func (p *program) findAddresses() {
	for _, o := range p.offers {
		if len(o.Variables) == 0 && !o.IsUnbuilt || !slices.Contains(p.foldersOf(o.Source)["."], path.Base(o.File)) {
			continue
		}
		file := p.parseOnce(o.Source, path.Base(o.File)).syntax
		calls := lists.Filter(OfferingCalls(file), func(call *ast.CallExpr) bool {
			return (o.IsUnbuilt || len(call.Args) == 1+len(o.Variables)) && fset.Position(call.Lparen).Line == o.Line
		})
		for i := 1; len(calls) == 1 && i < len(calls[0].Args); i++ {
			var address reflect.Value
			if !o.IsUnbuilt {
				address = o.Variables[i-1]
			}
			if name, ok := p.variableAt(o, file, calls[0].Args[i]); ok {
				p.addresses[name] = address
			}
		}
	}
}

// variableAt names the variable in &name or &package.name.
func (p *program) variableAt(o *Offer, file *ast.File, e ast.Expr) (name qualifiedName, ok bool) {
	address, ok := ast.Unparen(e).(*ast.UnaryExpr)
	if !ok || address.Op != token.AND {
		return name, false
	}
	switch e := ast.Unparen(address.X).(type) {
	case *ast.Ident:
		return qualifiedName{o.ImportPath, e.Name}, !isLocal(file, e)
	case *ast.SelectorExpr:
		if x, ok := e.X.(*ast.Ident); ok && !isLocal(file, x) && p.importedAs(file, x.Name) != nil {
			return qualifiedName{p.importedAs(file, x.Name)[0].path, e.Sel.Name}, true
		}
	}
	return name, false
}

// declared returns the declarations of a name. An offered variable gets one that has only its type.
func (p *program) declared(k *pack, name string) []*declaration {
	if address, isOffered := p.addresses[qualifiedName{k.path, name}]; isOffered && !k.described[name] {
		description := p.describe(k.path, "&"+name)
		if address.IsValid() {
			p.real.add(address.Type().Elem())
			description = describeType(address.Type().Elem())
		}
		if description != "" {
			k.described[name] = true
			delete(k.named, name)
			p.declare(k, "var "+name+" "+p.spell(k, description))
		}
	}
	return k.named[name]
}

// variableSpec declares one of the variables of a line.
func variableSpec(line *ast.ValueSpec, index int) *ast.ValueSpec {
	own := &ast.ValueSpec{Names: line.Names[index : index+1], Type: line.Type, Values: line.Values}
	if len(line.Values) == len(line.Names) {
		own.Values = line.Values[index : index+1]
	}
	return own
}

func (d *declaration) isVariable() bool {
	group, ok := d.decl.(*ast.GenDecl)
	return ok && group.Tok == token.VAR
}

func isGlobal(object types.Object) bool {
	return is[*types.Var](object) && object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

func (k *checker) declarationOf(variable types.Object) *declaration {
	return k.packs[variable.Pkg().Path()].named[variable.Name()][0]
}

func (k *checker) specOf(variable types.Object) *ast.ValueSpec {
	return k.declarationOf(variable).node.(*ast.ValueSpec)
}

// admit reports an error, the first time, unless a kernel can use a variable.
func (k *checker) admit(variable types.Object, use *ast.Ident, user *pack) bool {
	if admitted, found := k.admitted[variable]; found {
		return admitted
	}
	home, reason := k.declarationOf(variable).pack, ""
	k.admitted[variable] = true
	if home.described[variable.Name()] {
		k.offered = append(k.offered, offeredVariable{variable, k.addresses[qualifiedName{home.path, variable.Name()}]})
		return true
	} else if isLibrary(home.path) {
		return true
	}
	name := variable.Name()
	if home != user {
		name = home.name() + "." + name
	}
	remedy := fmt.Sprintf("offer its address, so that each launch reads it as it is then: in an embedded file of package "+
		"%s, call kiln.Offer(source, &%s) from init", user.path, name)
	switch what, instead := Unusable(variable.Type()); {
	case isFunction(variable.Type()):
		reason, remedy = "it is a function value", "declare it with func"
	case k.tableOf(variable) == nil && what != "":
		reason, remedy = "it is "+what, instead
	case k.tableOf(variable) == nil:
		reason = "its declaration does not spell its value in constants"
	case isString(variable.Type()):
		reason, remedy = "the linker can set a string", "make it a constant, or "+remedy
	case k.isSentinel(variable) && slices.ContainsFunc(k.held, isPlainError):
		reason = "the kernel has only a copy of that error, so it cannot tell it from the one in a field"
		remedy = "compare the errors before the launch, and pass the answer in a field"
	default:
		if reason = k.mayChange(variable); reason == "" {
			return true
		} else if reason == partlyEmbedded {
			remedy = "embed *.go, or " + remedy
		}
	}
	k.admitted[variable] = false
	k.report(k.place(use.Pos()), remedy, "a kernel cannot use the package-level variable %s: %s", name, reason)
	return false
}

func isPlainError(h Held) bool { return h.Type == reflect.TypeOf(errors.New("")) }

// variablePart is what a launch copies for a variable: its address or, since no kernel can change that, its value if
// it is a pointer, slice or string.
func variablePart(v offeredVariable) part {
	p := part{typ: types.NewPointer(v.Type()), name: v.Name()}
	if v.address.IsValid() {
		p.real = v.address.Type()
	}
	if isAddress(v.Type()) {
		if p.typ = v.Type(); p.real != nil {
			p.real = p.real.Elem()
		}
	}
	return p
}

// variable gives the address of an offered variable.
func (b *binder) variable(v offeredVariable) *value {
	p, slot := variablePart(v), len(b.kernel.Slots)
	pointer := part{name: p.name}
	if p.real != nil {
		pointer.real = reflect.PointerTo(p.real)
	}
	copied := b.copyOf(pointer, p.typ)
	if v.address.IsValid() {
		b.kernel.Slots[slot].Variable = v.address.UnsafePointer()
		if !isAddress(v.Type()) {
			b.kernel.Slots[slot].Variable = unsafe.Pointer(new(v.address.UnsafePointer()))
		}
	}
	if isAddress(v.Type()) {
		return &value{target: copied, origin: origin{name: p.name}}
	}
	copied.nonNil = true
	return copied
}

// global gives the address of a variable at the top level.
func (l *lowerer) global(variable *ssa.Global) *value {
	if l.outlined != nil {
		return l.capture(variable)
	}
	if l.globals[variable.Object()] == nil {
		current := l.Block
		l.Block = l.Entry()
		l.globals[variable.Object()] = l.addressOfTable(l.checked.tableOf(variable.Object()), elementOf(variable.Type()))
		l.Block = current
	}
	return l.globals[variable.Object()]
}
