package typecheck

import (
	"cmp"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/consteval"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// DeclChecker declares typedefs, variables and functions, and finds what their names stand for.
type DeclChecker struct {
	*diag.Reporter
	scopes   *Scopes
	exprs    *ExprChecker
	calls    *CallChecker
	types    *TypeBuilder
	stmts    *StmtChecker
	unit     *ast.Unit
	repeated int64 // values set by ranges in initialisers
}

// Identifier checks a name that is used as a value.
func (dc *DeclChecker) Identifier(name Name) *ast.Expr {
	sym := dc.scopes.lookup(name.Text)
	switch {
	case sym != nil && sym.Kind == ast.SymBroken:
		dc.Abandon()
	case dc.scopes.Type(name.Text) != nil:
		dc.Failf(name.Pos, "%q is a type, but a value is needed here; a cast or vector is written (%s)(...)",
			name.Text, name.Text)
	case sym == nil && dc.stmts.function != nil && (name.Text == "__func__" || name.Text == "__FUNCTION__"):
		return dc.exprs.StringLiteral([]byte(dc.stmts.function.Name), name.Pos)
	case sym == nil && dc.exprs.Version >= 200 && isMemoryEnumerator(name.Text):
		return dc.exprs.Integer(types.Int, memoryEnumerators[name.Text], name.Pos)
	case sym == nil:
		hint := cmp.Or(dc.exprs.whyAbsent(name.Text), dc.scopes.similarName(name.Text, ast.SymVariable))
		dc.scopes.add(&ast.Symbol{Kind: ast.SymBroken, Name: name.Text})
		dc.Failf(name.Pos, "%q is not declared%s", name.Text, hint)
	case sym.Kind == ast.SymFunction:
		dc.Failf(name.Pos, "function %q can only be called: OpenCL C has no pointers to functions", name.Text)
	case sym.Kind == ast.SymEnumerator:
		return dc.exprs.constantAt(sym, name.Pos)
	}
	return dc.exprs.variable(sym, name.Pos)
}

// Declare checks a declarator that is not a function's. If it has an initialiser, initializer reads that with
// Initialize and reports whether it was free of errors. Declare returns what must run at the declaration, or nil.
func (dc *DeclChecker) Declare(s *Specifiers, d *Declarator, initializer func(*ast.Symbol) bool) *ast.Stmt {
	switch {
	case s.Broken:
		dc.scopes.add(&ast.Symbol{Kind: ast.SymBroken, Name: d.Name})
		dc.Abandon()
	case s.Typedef:
		dc.declareTypedef(d)
	default:
		if sym := dc.declareVariable(s, d, initializer); sym.Automatic || dc.unit.Marks && sym.Type.IsComplete() {
			return &ast.Stmt{Op: ast.DeclStmt, Sym: sym, Pos: sym.Pos}
		}
	}
	return nil
}

func (dc *DeclChecker) declareTypedef(d *Declarator) {
	t := d.Type.Named(d.Name)
	if t.Record != nil && t.Record.Alias == "" {
		t.Record.Alias = d.Name
	}
	if d.Align != 0 {
		t.Align = d.Align
	}
	if old := dc.scopes.lookup(d.Name); old != nil && old.Kind == ast.SymTypedef && types.Same(old.Type, t) {
		return
	}
	dc.scopes.declare(&ast.Symbol{Kind: ast.SymTypedef, Name: d.Name, Type: t, Pos: d.Pos})
}

func (dc *DeclChecker) declareVariable(s *Specifiers, d *Declarator, initializer func(*ast.Symbol) bool) *ast.Symbol {
	sym := &ast.Symbol{Name: d.Name, Type: d.Type, Pos: d.Pos, Align: d.Align}
	switch lasts := dc.stmts.function == nil || s.Static || s.Extern; {
	case d.Type.Kind == types.KindSampler && lasts && d.Type.Space() == ir.Private:
		sym.Type = d.Type.Qualified(types.Constant)
	case lasts && dc.exprs.Version >= 200 && !d.Type.Has(types.Spaces):
		sym.Type = d.Type.Qualified(types.Global)
	}
	dc.checkStorage(sym, s)
	dc.tolerateVariable(sym, s, d)
	switch {
	case s.Extern || dc.stmts.function == nil:
		sym = dc.declareProgramVariable(sym, s, initializer != nil)
	case sym.Type.Space() == ir.Private:
		dc.makeAutomatic(sym)
		fallthrough
	default:
		dc.scopes.declare(sym)
	}
	ok := true
	if initializer != nil {
		ok = initializer(sym)
	} else if sym.Type.Space() == ir.Constant && !s.Extern {
		dc.Errorf(sym.Pos, "constant %q needs an initialiser", sym.Name)
	}
	if sym.Type.Space() == ir.Global && !s.Extern {
		sym.IsZeroed = sym.Data == nil
	}
	if !sym.Type.IsComplete() && !s.Extern {
		if ok {
			dc.Errorf(sym.Pos, "%q has the type %s, whose size is not known", sym.Name, sym.Type)
		}
		sym.Kind = ast.SymBroken
	} else if !ok && sym.Type.Has(types.Const|types.Constant) {
		sym.Kind = ast.SymBroken
	}
	return sym
}

func (dc *DeclChecker) makeAutomatic(sym *ast.Symbol) {
	sym.Automatic, sym.Slot = true, dc.stmts.function.Slots
	dc.stmts.function.Slots++
}

func (dc *DeclChecker) checkStorage(sym *ast.Symbol, s *Specifiers) {
	switch space := sym.Type.Space(); {
	case s.Kernel || s.Inline:
		dc.Errorf(sym.Pos, "%q is a variable, so it cannot be kernel or inline", sym.Name)
	case sym.Type.Kind == types.KindImage:
		dc.Errorf(sym.Pos, "an image can only be a function's parameter")
	case sym.Type.Has(types.Generic):
		dc.Errorf(sym.Pos, "variable %q cannot be generic: only what a pointer points to can be", sym.Name)
	case space == ir.Constant, dc.exprs.isLibrary:
	case dc.exprs.Version >= 200 && (dc.stmts.function == nil || s.Extern || s.Static):
		if space != ir.Global {
			dc.Errorf(sym.Pos, "%q lasts as long as the program, so it must be global or constant, not %s", sym.Name, space)
		} else if kind := sym.Type.Innermost().Kind; kind == types.KindEvent || kind == types.KindSampler {
			dc.Errorf(sym.Pos, "a global variable cannot be of type %s", sym.Type.Innermost().Plain())
		}
	case dc.stmts.function == nil, s.Extern:
		dc.Errorf(sym.Pos, "%q is outside any function, so it must be declared constant; "+
			"pass data that changes as a kernel argument, or build with -cl-std=CL2.0", sym.Name)
	case s.Static:
		dc.Errorf(sym.Pos, "%q cannot be static inside a function; for a table, declare it constant outside", sym.Name)
	case space == ir.Global:
		hint := ""
		if dc.exprs.Version >= 200 {
			hint = ", or a variable that is static or outside any function"
		}
		dc.Errorf(sym.Pos, "variable %q cannot be global: only what a pointer points to can be%s", sym.Name, hint)
	case space == ir.Local && !dc.stmts.function.Kernel:
		dc.Errorf(sym.Pos, "local variable %q must be declared in a kernel; declare it there and pass a pointer", sym.Name)
	}
}

// declareProgramVariable returns the symbol that this declaration shares with earlier ones.
func (dc *DeclChecker) declareProgramVariable(sym *ast.Symbol, s *Specifiers, defines bool) *ast.Symbol {
	earlier := dc.scopes.find(keyOf(sym))
	if old := earlier.sym; old != nil && earlier.depth == 0 && old.Kind == ast.SymVariable &&
		types.Same(old.Type, sym.Type) && old.Type.Space() == sym.Type.Space() && (old.Data == nil || !defines) {
		if !old.Type.IsComplete() {
			old.Type = sym.Type
		}
		return old
	}
	dc.scopes.declare(sym)
	if sym.External = !s.Static; sym.External {
		dc.unit.Variables = append(dc.unit.Variables, sym)
	}
	return sym
}

// Initialize checks a variable's initialiser, which starts at pos, and works out its contents now if they are constant.
func (dc *DeclChecker) Initialize(sym *ast.Symbol, pos source.Pos, read InitReader) {
	if sym.Type.Space() == ir.Local {
		dc.Failf(pos, "local variable %q cannot have an initialiser; let one work-item assign it, then call barrier",
			sym.Name)
	}
	if sym.Automatic && sym.Type.Has(types.Atomic) {
		dc.Failf(pos, "atomic variable %q can have an initialiser only in global memory; call atomic_init", sym.Name)
	}
	var init *ast.Initializer
	init, sym.Type = dc.initializer(sym.Type, pos, read)
	t := sym.Type
	if sym.Automatic {
		sym.Init = init
	} else if sym.Data = dc.exprs.constants.Data(t, init, pos); sym.Data == nil {
		what := "constant"
		if t.Space() == ir.Global {
			what = "global variable"
		}
		dc.Failf(consteval.FirstNonConstant(init, pos),
			"%s %q must be initialised with values that are known while compiling", what, sym.Name)
	}
	switch {
	case t.Has(types.Volatile):
	case t.IsAggregate() && sym.Automatic && int64(len(init.Entries))*tableSparseness >= t.Size():
		sym.Data = dc.exprs.constants.Data(t, init, pos)
	case t.Has(types.Const|types.Constant) && (t.IsNumeric() || t.Kind == types.KindSampler):
		sym.Value = dc.exprs.fold(init.Entries[0].Value)
	}
}

// tableSparseness bounds the bytes for each initialised value of a private array that is kept as constant data.
const tableSparseness = 256

// CompoundLiteral checks (t){...}, whose brace is at bracePos.
func (dc *DeclChecker) CompoundLiteral(t *types.Type, pos, bracePos source.Pos, read InitReader) *ast.Expr {
	if !t.IsAggregate() && (dc.stmts.function == nil || t.IsVector()) {
		init, _ := dc.initializer(t, bracePos, read)
		return dc.exprs.Cast(init.Entries[0].Value, t, pos)
	}
	sym := &ast.Symbol{Name: "compound literal", Type: t, Pos: pos}
	if dc.stmts.function == nil || t.Space() == ir.Constant {
		if !t.Has(types.Spaces) && dc.exprs.Version >= 200 {
			sym.Type = t.Qualified(types.Global)
		} else if !t.Has(types.Spaces) {
			sym.Type = t.Qualified(types.Constant)
		}
		dc.Initialize(sym, bracePos, read)
		return dc.exprs.variable(sym, pos)
	}
	if t.Has(types.Spaces &^ types.Private) {
		dc.Failf(pos, "a compound literal cannot be in %s memory", t.SpaceName())
	}
	dc.makeAutomatic(sym)
	dc.Initialize(sym, bracePos, read)
	return dc.exprs.node(ast.Expr{Op: ast.Literal, Type: sym.Type, Pos: pos, Sym: sym, Lvalue: true})
}

// Function declares a function.
func (dc *DeclChecker) Function(s *Specifiers, d *Declarator) *ast.Function {
	sym := dc.scopes.lookup(d.Name)
	if sym == nil || sym.Kind != ast.SymFunction {
		sym = &ast.Symbol{Kind: ast.SymFunction, Name: d.Name, Type: d.Type, Pos: d.Pos}
		if !dc.exprs.isLibrary {
			dc.scopes.declare(sym)
		}
	}
	fn := dc.earlierDeclaration(sym, d)
	if fn == nil {
		fn = &ast.Function{Name: d.Name, Type: d.Type, Pos: d.Pos}
		sym.Overloads = append(sym.Overloads, fn)
		dc.unit.Functions = append(dc.unit.Functions, fn)
	}
	fn.Kernel, fn.Static, fn.Inline = fn.Kernel || s.Kernel, fn.Static || s.Static, fn.Inline || s.Inline
	fn.Overloadable = fn.Overloadable || d.Overloadable
	if d.KernelText != "" {
		fn.Attributes = strings.TrimSpace(d.KernelText)
	}
	if d.SubGroupSize != 0 {
		fn.SubGroupSize = d.SubGroupSize
	}
	if d.GroupSize[0] != 0 {
		fn.GroupSize = d.GroupSize
	}
	for _, param := range d.Type.Params {
		if param.Broken || s.Broken {
			sym.Kind = ast.SymBroken
		}
	}
	if s.Kernel && sym.Kind != ast.SymBroken {
		dc.checkKernel(fn, d)
	}
	return fn
}

func (dc *DeclChecker) earlierDeclaration(sym *ast.Symbol, d *Declarator) *ast.Function {
	if len(sym.Overloads) == diag.MaxOverloads {
		dc.Fatalf(d.Pos, "%q has more than %d overloads", d.Name, diag.MaxOverloads)
	}
	for _, fn := range sym.Overloads {
		if types.Same(fn.Type, d.Type) {
			return fn
		}
		if types.SameParams(fn.Type, d.Type) || !fn.Overloadable && !d.Overloadable {
			dc.Errorf(d.Pos, "%q was declared with other types on line %d; make them agree, or rename one", d.Name, fn.Pos.Line)
			break
		}
	}
	return nil
}

func (dc *DeclChecker) checkKernel(fn *ast.Function, d *Declarator) {
	if d.Type.Elem.Kind != types.KindVoid {
		dc.Errorf(d.Pos, "kernel %q must return void; write its results through a global pointer", d.Name)
	}
	if fn.Static || fn.Overloadable {
		dc.Errorf(d.Pos, "kernel %q cannot be static or overloadable, since the host finds it by name", d.Name)
	}
	for _, param := range d.Type.Params {
		switch t := param.Type; {
		case t.IsPointer() && t.Elem.IsPointer() && dc.exprs.Version < 200:
			dc.Errorf(param.Pos, "kernel parameter %q cannot be a pointer to a pointer; pass one flat buffer and index it, "+
				"or use shared virtual memory with -cl-std=CL2.0", param.Name)
		case t.IsPointer() && t.Elem.Space() == ir.Private:
			dc.Errorf(param.Pos, "kernel parameter %q must point to global, constant or local memory; write \"global %s\"",
				param.Name, types.PointerTo(types.WithoutSpace(t.Elem)))
		case t.Kind == types.KindBool, t.Kind == types.KindEvent:
			dc.Errorf(param.Pos, "kernel parameter %q cannot be %s, whose size the host does not know; use int",
				param.Name, t.Plain())
		case t.Kind == types.KindRecord && t.HasPointer() && dc.exprs.Version < 200:
			dc.Errorf(param.Pos, "kernel parameter %q holds a pointer, which the host cannot fill in; "+
				"pass the buffer as a parameter of its own, or use shared virtual memory with -cl-std=CL2.0", param.Name)
		}
	}
}

// Define checks the body of fn, in a scope that holds its parameters.
func (dc *DeclChecker) Define(fn *ast.Function, d *Declarator, block func() *ast.Stmt) {
	if dc.stmts.function != nil {
		dc.Fatalf(d.Pos, "function %q is defined inside %q; is a '}' missing before it?", d.Name, dc.stmts.function.Name)
	}
	if fn.Body != nil {
		dc.Failf(d.Pos, "function %q is already defined on line %d", d.Name, fn.Pos.Line)
	}
	if result := d.Type.Elem; result.Kind != types.KindVoid && !result.IsComplete() {
		dc.Failf(d.Pos, "%q returns %s, whose size is not known", d.Name, result)
	}
	fn.Type, fn.Pos = d.Type, d.Pos
	dc.tolerateFunction(fn)
	dc.stmts.function, dc.stmts.labels, dc.stmts.gotos, dc.calls.sites = fn, nil, nil, nil
	defer func() { dc.stmts.function = nil }()
	dc.scopes.Enter()
	for _, param := range d.Type.Params {
		sym := &ast.Symbol{Name: param.Name, Type: param.Type, Pos: param.Pos}
		if param.Broken {
			sym.Kind = ast.SymBroken
		}
		if !param.Type.IsComplete() {
			dc.Errorf(param.Pos, "parameter %q has the type %s, whose size is not known", param.Name, param.Type)
		}
		dc.makeAutomatic(sym)
		dc.scopes.add(sym)
		fn.Params = append(fn.Params, sym)
	}
	dc.stmts.body(fn, block)
	dc.scopes.Leave()
	fn.Calls = dc.calls.sites
}
