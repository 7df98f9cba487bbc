package irgen

// Marks for a debugger, which are made only for a unit that asks for them.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (g *generator) hasMarks() bool { return g.linker != nil && g.linker.marks && !g.Library }

// markedStatement generates a statement after its mark, and keeps track of the variables in scope.
func (g *generator) markedStatement(s *ast.Stmt) {
	switch outer := len(g.visible); {
	case s.Op == ast.BlockStmt:
		g.plainStatement(s)
		g.visible = g.visible[:outer]
	case s.Op == ast.LabelStmt || s.Op == ast.LoopStmt || s.Op == ast.DoStmt: // A loop is marked in each iteration.
		g.plainStatement(s)
	case s.Op != ast.DeclStmt:
		g.mark(s.Pos)
		g.plainStatement(s)
	default:
		if s.Sym.Automatic {
			g.mark(s.Pos)
			g.plainStatement(s)
		}
		if !s.Sym.Type.Has(types.Global) { // Naming it here would change the kernel's parameters, where it is found anyway.
			g.visible = append(g.visible, s.Sym)
		}
	}
}

// mark says that a statement starts.
func (g *generator) mark(pos source.Pos) {
	if !g.hasMarks() || !pos.IsKnown() {
		return
	}
	g.At = pos
	m := &ir.Mark{Func: g.function.Name}
	var values []*ir.Value
	for _, symbols := range [...][]*ast.Symbol{g.function.Params, g.visible} {
		for _, sym := range symbols {
			at := g.variable(sym)
			v := ir.Variable{Name: sym.Name, TypeName: sym.Type.Spell(false), First: len(values), InMemory: at.address != nil}
			if v.InMemory {
				values = append(values, at.address)
			} else {
				values = append(values, g.mem.load(at)...)
			}
			switch t := sym.Type; {
			case t.Kind == types.KindImage, t.Kind == types.KindPointer && !t.Elem.IsComplete():
				v.IsPointer = true
			case t.Kind == types.KindPointer:
				v.IsPointer, v.Data = true, g.linker.dataType(t.Elem)
			default:
				v.Data = g.linker.dataType(t)
			}
			v.Count = len(values) - v.First
			m.Variables = append(m.Variables, v)
		}
	}
	g.emitMark(m, values)
}

func (g *generator) markReturn() {
	if g.hasMarks() {
		g.emitMark(&ir.Mark{Func: g.function.Name, Leaves: true}, nil)
	}
}

func (g *generator) emitMark(m *ir.Mark, values []*ir.Value) {
	g.Emit(ir.OpMark, ir.Void, values...).Aux = m
}
