package typecheck

// What the specification forbids, and kiln accepts with a warning since its meaning is plain.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

const laterVersionRemedy = "build with -cl-std=CL2.0 or -cl-std=CL3.0"

// tolerateHalf reports the first half that is used while its extension is not enabled.
func (ec *ExprChecker) tolerateHalf(t *types.Type, pos source.Pos) {
	if t.Component().Kind == types.KindHalf && !ec.HasHalf {
		ec.HasHalf = true
		ec.Toleratef(pos, "add #pragma OPENCL EXTENSION cl_khr_fp16 : enable, or use vload_half and vstore_half",
			"OpenCL C has no values of type %s until their extension is enabled", t.Plain())
	}
}

// tolerateChoice looks at a ?: with a scalar condition and results of type t.
func (ec *ExprChecker) tolerateChoice(condition *ast.Expr, t *types.Type, pos source.Pos) {
	if condition.Type.IsFloat() {
		ec.Toleratef(pos, "compare it with 0", "OpenCL C does not allow the condition of '?:' to be %s",
			types.Describe(condition.Type))
	} else if t.Kind == types.KindImage || t.Kind == types.KindSampler {
		ec.Toleratef(pos, "make the call in both arms of an if", "OpenCL C does not allow '?:' to choose %s",
			types.Describe(t.Plain()))
	}
}

// tolerateBuiltin looks at a call of a built-in function. fn is nil for one that has no body.
func (cc *CallChecker) tolerateBuiltin(name Name, fn *ast.LibraryFunction) {
	switch name.Text {
	case "ctz", "work_group_barrier", "get_global_linear_id", "get_local_linear_id", "get_enqueued_local_size":
		if cc.exprs.Version < 200 {
			cc.Toleratef(name.Pos, laterVersionRemedy, "%s came with OpenCL C 2.0", name.Text)
		}
	}
	if stem, ok := strings.CutPrefix(name.Text, "atomic_"); ok && fn != nil && fn.Since < 200 && fn.Result.Size() == 8 {
		cc.Toleratef(name.Pos, "call atom_"+stem, "OpenCL C has %s only for 32 bits", name.Text)
	}
}

// tolerateVariable looks at a variable whose storage has been checked.
func (dc *DeclChecker) tolerateVariable(sym *ast.Symbol, s *Specifiers, d *Declarator) {
	dc.tolerateName(sym.Name, sym.Type, sym.Pos)
	switch fn, space := dc.stmts.function, sym.Type.Space(); {
	case sym.Type.Innermost().Kind == types.KindEvent && space == ir.Local:
		dc.Toleratef(sym.Pos, "leave out local", "OpenCL C does not allow event %q to be local", sym.Name)
	case fn == nil && d.Type.Kind == types.KindSampler && !d.Type.Has(types.Const|types.Constant):
		dc.Toleratef(sym.Pos, "add const", "OpenCL C needs sampler %q to be const, as it is outside functions", sym.Name)
	case fn == nil, s.Extern, s.Static && dc.exprs.Version >= 200:
	case space == ir.Constant && s.Static:
		dc.Toleratef(sym.Pos, "move it out of the function", "OpenCL C 1.2 does not allow %q to be static in a function",
			sym.Name)
	case space == ir.Constant && (!fn.Kernel || dc.scopes.Depth() > 1):
		dc.Toleratef(sym.Pos, "move it out of the function, or make it const",
			"OpenCL C allows constant %q only outside functions or in a kernel's outermost block", sym.Name)
	case space == ir.Local && fn.Kernel && dc.scopes.Depth() > 1:
		dc.Toleratef(sym.Pos, "declare it at the top of the kernel",
			"OpenCL C allows local variable %q only in a kernel's outermost block", sym.Name)
	}
}

// tolerateName looks at what variables and parameters have in common.
func (dc *DeclChecker) tolerateName(name string, t *types.Type, pos source.Pos) {
	dc.exprs.tolerateHalf(t.Innermost(), pos)
	if name == "generic" || name == "pipe" && dc.exprs.Version >= 200 ||
		strings.HasPrefix(name, "image") && types.Predeclared(name) != nil {
		dc.Toleratef(pos, "choose another name", "OpenCL C reserves the word %q", name)
	}
}

// tolerateFunction looks at the head of a definition.
func (dc *DeclChecker) tolerateFunction(fn *ast.Function) {
	if dc.NoWarnings {
		return
	}
	isSame := func(own *ast.LibraryFunction) bool {
		return slices.EqualFunc(own.Params, fn.Type.ParamTypes(), types.Same)
	}
	switch {
	case fn.Name == "main":
		dc.Toleratef(fn.Pos, "choose another name", "OpenCL C does not allow a function to be called main")
	case fn.Kernel:
	case fn.GroupSize[0] != 0:
		dc.Toleratef(fn.Pos, "move it to the kernel", "OpenCL C allows reqd_work_group_size only on a kernel")
	case !fn.Overloadable && dc.isStandard(fn.Name) && slices.ContainsFunc(dc.calls.library.Overloads(fn.Name), isSame):
		dc.Toleratef(fn.Pos, "remove it, or choose another name", "OpenCL C already has %s with these parameters", fn.Name)
	}
	for _, param := range fn.Type.Params {
		dc.tolerateName(param.Name, param.Type, param.Pos)
		if !fn.Kernel || param.Type.Kind == types.KindBool { // That is an error.
			continue
		}
		if t := unsizedPart(param.Type, map[*types.Record]bool{}); t != nil {
			dc.Toleratef(param.Pos, "use a type of one size on all devices, such as ulong or int",
				"OpenCL C does not allow kernel parameter %q to be or hold %s", param.Name, t)
		}
	}
}

// isStandard reports whether a name of the library is one that every driver has too.
func (dc *DeclChecker) isStandard(name string) bool {
	return !strings.HasPrefix(name, "__") && !strings.Contains(name, "sub_group") &&
		(name != "ctz" || dc.exprs.Version >= 200)
}

// unsizedPart returns the type within t whose size the host cannot know, or nil.
func unsizedPart(t *types.Type, seen map[*types.Record]bool) *types.Type {
	if t = t.Innermost(); t.IsPointerSized || t.Kind == types.KindBool {
		return t
	} else if t.Kind != types.KindRecord || seen[t.Record] {
		return nil
	}
	seen[t.Record] = true
	for _, field := range t.Record.Fields {
		if part := unsizedPart(field.Type, seen); part != nil {
			return part
		}
	}
	return nil
}
