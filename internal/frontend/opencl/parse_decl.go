package opencl

// Declarations of variables, types and functions.

import (
	"strings"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
)

func (p *parser) translationUnit() {
	for !p.atEnd() {
		p.applyPragmas()
		if !p.attempt(func() { p.declaration(nil) }) {
			p.body = nil
			p.next()
		}
	}
}

// declaration parses one declaration or function definition, and appends what must run to list.
func (p *parser) declaration(list []*stmt) []*stmt {
	p.accept("__extension__")
	if p.accept(";") || p.staticAssertion() {
		return list
	}
	s := p.specifiers()
	if p.accept(";") {
		return list
	}
	for first := true; first || p.accept(","); first = false {
		d := p.declarator(&s)
		switch {
		case d.name == "":
			p.unexpected("a name")
		case d.typ.kind == kindFunction && !s.typedef:
			fn := p.declareFunction(&s, &d)
			if first && p.sees("{") {
				p.defineFunction(fn, &d)
				return list
			}
		case s.broken:
			p.scopes.add(&symbol{kind: symbolBroken, name: d.name})
			p.abandon()
		case s.typedef:
			p.declareTypedef(&d)
		default:
			if sym := p.declareVariable(&s, &d); sym.automatic || p.options.Marks && sym.typ.isComplete() {
				list = append(list, &stmt{op: stmtDeclare, sym: sym, pos: sym.pos})
			}
		}
	}
	p.endStatement()
	return list
}

func (p *parser) staticAssertion() bool {
	pos := p.pos()
	if !p.accept("_Static_assert") {
		return false
	}
	p.expect("(")
	holds, message := p.integerConstant("a static assertion") != 0, ""
	if p.accept(",") {
		if p.peek().Kind != preprocess.String {
			p.unexpected("a string")
		}
		message = ": " + string(p.stringBytes())
	}
	p.expect(")")
	p.endStatement()
	if !holds {
		p.errorf(pos, "static assertion failed%s", message)
	}
	return true
}

func (p *parser) declareTypedef(d *declarator) {
	t := d.typ.named(d.name)
	if t.record != nil && t.record.alias == "" {
		t.record.alias = d.name
	}
	if d.align != 0 {
		t.align = d.align
	}
	if old := p.scopes.lookup(d.name); old != nil && old.kind == symbolTypedef && sameType(old.typ, t) {
		return
	}
	p.declare(&symbol{kind: symbolTypedef, name: d.name, typ: t, pos: d.pos})
}

func (p *parser) declareVariable(s *specifiers, d *declarator) *symbol {
	sym := &symbol{name: d.name, typ: d.typ, pos: d.pos, align: d.align}
	if d.typ.kind == kindSampler && p.body == nil && d.typ.space() == ir.Private {
		sym.typ = d.typ.qualified(qualConstant)
	}
	p.checkStorage(sym, s)
	switch {
	case s.extern || p.body == nil:
		sym = p.declareProgramVariable(sym, s)
	case sym.typ.space() == ir.Private:
		p.makeAutomatic(sym)
		fallthrough
	default:
		p.declare(sym)
	}
	ok := true
	if p.accept("=") {
		ok = p.attempt(func() { p.initialize(sym) }, ",")
	} else if sym.typ.space() == ir.Constant && !s.extern {
		p.errorf(sym.pos, "constant %q needs an initialiser", sym.name)
	}
	if !sym.typ.isComplete() && !s.extern {
		if ok {
			p.errorf(sym.pos, "%q has the type %s, whose size is not known", sym.name, sym.typ)
		}
		sym.kind = symbolBroken
	} else if !ok && sym.typ.has(qualConst|qualConstant) {
		sym.kind = symbolBroken
	}
	return sym
}

func (p *parser) makeAutomatic(sym *symbol) {
	sym.automatic, sym.slot = true, p.body.function.slots
	p.body.function.slots++
}

func (p *parser) checkStorage(sym *symbol, s *specifiers) {
	switch space := sym.typ.space(); {
	case s.kernel || s.inline:
		p.errorf(sym.pos, "%q is a variable, so it cannot be kernel or inline", sym.name)
	case sym.typ.kind == kindImage:
		p.errorf(sym.pos, "an image can only be a function's parameter")
	case space == ir.Constant, p.isLibrary:
	case p.body == nil, s.extern:
		p.errorf(sym.pos, "%q is outside any function, so it must be declared constant; pass data that changes as a kernel argument", sym.name)
	case s.static:
		p.errorf(sym.pos, "%q cannot be static inside a function; for a table, declare it constant", sym.name)
	case space == ir.Global:
		p.errorf(sym.pos, "variable %q cannot be global: only what a pointer points to can be", sym.name)
	case space == ir.Local && !p.body.function.kernel:
		p.errorf(sym.pos, "local variable %q must be declared in a kernel; declare it there and pass a pointer", sym.name)
	}
}

// declareProgramVariable returns the symbol that this declaration shares with earlier ones.
func (p *parser) declareProgramVariable(sym *symbol, s *specifiers) *symbol {
	old := p.scopes.lookup(sym.name)
	if old != nil && old.kind == symbolVariable && old.scope == 0 && sameType(old.typ, sym.typ) && (old.data == nil || !p.sees("=")) {
		if !old.typ.isComplete() {
			old.typ = sym.typ
		}
		return old
	}
	p.declare(sym)
	if sym.external = !s.static; sym.external {
		p.unit.variables = append(p.unit.variables, sym)
	}
	return sym
}

// initialize parses a variable's initialiser, and works out its contents now if they are constant.
func (p *parser) initialize(sym *symbol) {
	pos := p.pos()
	if sym.typ.space() == ir.Local {
		p.failf(pos, "local variable %q cannot have an initialiser; let one work-item assign it, then call barrier", sym.name)
	}
	var init *initializer
	init, sym.typ = p.initializer(sym.typ)
	t := sym.typ
	if sym.automatic {
		sym.init = init
	} else if sym.data = p.foldData(t, init, pos); sym.data == nil {
		p.failf(p.firstVarying(init, pos), "constant %q must be initialised with values that are known while compiling", sym.name)
	}
	switch {
	case t.has(qualVolatile):
	case t.isAggregate() && sym.automatic && int64(len(init.entries))*tableSparseness >= t.size():
		sym.data = p.foldData(t, init, pos)
	case t.has(qualConst|qualConstant) && (t.isNumeric() || t.kind == kindSampler):
		sym.value = p.fold(init.entries[0].value)
	}
}

// tableSparseness bounds the bytes for each initialised value of a private array that is kept as constant data.
const tableSparseness = 256

func (p *parser) declareFunction(s *specifiers, d *declarator) *function {
	sym := p.scopes.lookup(d.name)
	if sym == nil || sym.kind != symbolFunction {
		sym = &symbol{kind: symbolFunction, name: d.name, typ: d.typ, pos: d.pos}
		if !p.isLibrary {
			p.declare(sym)
		}
	}
	fn := p.earlierDeclaration(sym, d)
	if fn == nil {
		fn = &function{name: d.name, typ: d.typ, pos: d.pos}
		sym.overloads = append(sym.overloads, fn)
		p.unit.functions = append(p.unit.functions, fn)
	}
	fn.kernel, fn.static, fn.inline = fn.kernel || s.kernel, fn.static || s.static, fn.inline || s.inline
	fn.overloadable = fn.overloadable || d.overloadable
	if d.kernelText != "" {
		fn.attributes = strings.TrimSpace(d.kernelText)
	}
	if d.groupSize[0] != 0 {
		fn.groupSize = d.groupSize
	}
	for _, param := range d.typ.params {
		if param.kind == symbolBroken || s.broken {
			sym.kind = symbolBroken
		}
	}
	if s.kernel && sym.kind != symbolBroken {
		p.checkKernel(fn, d)
	}
	return fn
}

func (p *parser) earlierDeclaration(sym *symbol, d *declarator) *function {
	if len(sym.overloads) == maxOverloads {
		p.fatalf(d.pos, "%q has more than %d overloads", d.name, maxOverloads)
	}
	for _, fn := range sym.overloads {
		if sameType(fn.typ, d.typ) {
			return fn
		}
		if sameParams(fn.typ, d.typ) || !fn.overloadable && !d.overloadable {
			p.errorf(d.pos, "%q was declared with other types on line %d; make them agree, or rename one", d.name, fn.pos.Line)
			break
		}
	}
	return nil
}

func (p *parser) checkKernel(fn *function, d *declarator) {
	if d.typ.elem.kind != kindVoid {
		p.errorf(d.pos, "kernel %q must return void; write its results through a global pointer", d.name)
	}
	if fn.static || fn.overloadable {
		p.errorf(d.pos, "kernel %q cannot be static or overloadable, since the host finds it by name", d.name)
	}
	for _, param := range d.typ.params {
		switch t := param.typ; {
		case t.isPointer() && t.elem.isPointer():
			p.errorf(param.pos, "kernel parameter %q cannot be a pointer to a pointer; pass one flat buffer and index it", param.name)
		case t.isPointer() && t.elem.space() == ir.Private:
			p.errorf(param.pos, "kernel parameter %q must point to global, constant or local memory; write \"global %s\"", param.name, pointerTo(withoutSpace(t.elem)))
		case t.kind == kindBool, t.kind == kindEvent:
			p.errorf(param.pos, "kernel parameter %q cannot be %s, whose size the host does not know; use int", param.name, t.plain())
		case t.kind == kindRecord && t.hasPointer():
			p.errorf(param.pos, "kernel parameter %q holds a pointer, which the host cannot fill in; pass the buffer as a parameter of its own", param.name)
		}
	}
}

func (p *parser) defineFunction(fn *function, d *declarator) {
	if p.body != nil {
		p.fatalf(d.pos, "function %q is defined inside %q; is a '}' missing before it?", d.name, p.body.function.name)
	}
	if fn.body != nil {
		p.failf(d.pos, "function %q is already defined on line %d", d.name, fn.pos.Line)
	}
	if result := d.typ.elem; result.kind != kindVoid && !result.isComplete() {
		p.failf(d.pos, "%q returns %s, whose size is not known", d.name, result)
	}
	fn.typ, fn.pos = &ctype{kind: kindFunction, elem: d.typ.elem}, d.pos
	p.body = &bodyState{function: fn}
	p.scopes.enter()
	for _, declared := range d.typ.params {
		param := *declared
		fn.typ.params = append(fn.typ.params, &param)
		if !param.typ.isComplete() {
			p.errorf(param.pos, "parameter %q has the type %s, whose size is not known", param.name, param.typ)
		}
		p.makeAutomatic(&param)
		p.scopes.add(&param)
	}
	fn.body = p.blockItems()
	p.scopes.leave()
	p.checkGotos()
	p.body = nil
}
