package opencl

// Marks for a debugger, which are made only with Options.Marks.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

func (l *lowerer) hasMarks() bool { return l.linker != nil && l.linker.marks && !l.Library }

// markedStatement lowers a statement after its mark, and keeps track of the variables in scope.
func (l *lowerer) markedStatement(s *stmt) {
	switch outer := len(l.visible); {
	case s.op == stmtBlock:
		l.plainStatement(s)
		l.visible = l.visible[:outer]
	case s.op == stmtLabel || s.op == stmtLoop || s.op == stmtDo: // A loop is marked each time round.
		l.plainStatement(s)
	case s.op != stmtDeclare:
		l.mark(s.pos)
		l.plainStatement(s)
	default:
		if s.sym.automatic {
			l.mark(s.pos)
			l.plainStatement(s)
		}
		l.visible = append(l.visible, s.sym)
	}
}

// mark says that a statement starts.
func (l *lowerer) mark(pos source.Pos) {
	if !l.hasMarks() || !pos.IsKnown() {
		return
	}
	l.At = pos
	m := &ir.Mark{Func: l.function.name}
	var values []*ir.Value
	for _, symbols := range [...][]*symbol{l.function.typ.params, l.visible} {
		for _, sym := range symbols {
			at := l.variable(sym)
			v := ir.Variable{Name: sym.name, TypeName: sym.typ.spell(false), First: len(values), InMemory: at.address != nil}
			if v.InMemory {
				values = append(values, at.address)
			} else {
				values = append(values, l.load(at)...)
			}
			switch t := sym.typ; {
			case t.kind == kindImage, t.kind == kindPointer && !t.elem.isComplete():
				v.IsPointer = true
			case t.kind == kindPointer:
				v.IsPointer, v.Data = true, l.linker.dataType(t.elem)
			default:
				v.Data = l.linker.dataType(t)
			}
			v.Count = len(values) - v.First
			m.Variables = append(m.Variables, v)
		}
	}
	l.emitMark(m, values)
}

func (l *lowerer) markReturn() {
	if l.hasMarks() {
		l.emitMark(&ir.Mark{Func: l.function.name, Leaves: true}, nil)
	}
}

func (l *lowerer) emitMark(m *ir.Mark, values []*ir.Value) {
	l.Emit(ir.OpPrint, ir.Void, values...).Aux = &ir.Format{Mark: m, Args: []ir.FormatArg{{Values: len(values)}}}
}
