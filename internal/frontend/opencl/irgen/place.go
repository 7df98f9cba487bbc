package irgen

// The places that expressions name.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/ir"
)

func isPlace(e *ast.Expr) bool {
	switch e.Op {
	case ast.Variable, ast.Literal, ast.Deref, ast.Element, ast.Member:
		return true
	case ast.Swizzle, ast.Lane:
		return e.X.Lvalue
	}
	return false
}

// place finds where e is. Either isPlace holds for it, or it is a struct.
func (g *generator) place(e *ast.Expr) (at place) {
	g.At = e.Pos
	switch e.Op {
	case ast.Variable:
		at = g.variable(e.Sym)
	case ast.Literal:
		g.declare(e.Sym)
		at = g.variable(e.Sym)
	case ast.Deref:
		at = g.mem.placeAt(e.Type, g.scalar(e.X), e.Type.Alignment())
	case ast.Element:
		array, index := g.enterArray(e.X), g.scalar(e.Y)
		g.At = e.Pos
		at = g.mem.placeAt(e.Type, g.step(array.address, index, e.Type.Size()), min(array.align, e.Type.Alignment()))
	case ast.Member:
		at = g.mem.part(g.place(e.X), e.Type, int64(e.Bits))
	case ast.Swizzle:
		at = g.place(e.X)
		at.lanes = composeLanes(at.lanes, e.Swizzle)
	case ast.Lane:
		at = g.place(e.X)
		at.index = g.scalar(e.Y)
		if at.address != nil && at.lanes == nil {
			at = g.mem.placeAt(e.Type, g.step(at.address, at.index, e.Type.Size()), min(at.align, e.Type.Size()))
		}
	default:
		at = g.mem.placeAt(e.Type, g.scalar(e), e.Type.Alignment())
	}
	at.pos = e.Pos
	return at
}

func composeLanes(outer, inner []uint8) []uint8 {
	if outer == nil {
		return inner
	}
	lanes := make([]uint8, len(inner))
	for i, lane := range inner {
		lanes[i] = noLane
		if int(lane) < len(outer) {
			lanes[i] = outer[lane]
		}
	}
	return lanes
}

func (g *generator) variable(sym *ast.Symbol) place {
	if sym == g.initializing {
		g.initializing = nil
		g.unset(sym)
	}
	var s storage
	switch {
	case sym.Automatic:
		s = g.storage[sym.Slot]
	case g.linker != nil:
		s.object = g.linker.object(sym)
	default:
		s.address = g.Emit(ir.OpAddress, ir.Ptr)
		s.address.Aux = sym // for Folder.Address
	}
	if s.object != nil {
		s.address = g.addressOf(s.object)
	}
	return place{typ: sym.Type, pos: g.At, address: s.address, align: sym.Type.Alignment(), firstVar: s.firstVar}
}

// enterArray gives an array's place, marking its bounds if it is a field or a row.
func (g *generator) enterArray(e *ast.Expr) place {
	array := g.place(e)
	if (e.Op == ast.Member || e.Op == ast.Element || e.Op == ast.Deref) && e.Type.Size() > 0 && !isOpenEnded(e) {
		array.address = g.EmitImm(ir.OpPtrField, ir.Ptr, uint64(e.Type.Size()), array.address)
		array.address.Aux = arrayName(e)
	}
	return array
}

// isOpenEnded reports whether e is an array of one at the end of a struct, which by custom stands for any length.
func isOpenEnded(e *ast.Expr) bool {
	if e.Op != ast.Member || e.Type.Length != 1 {
		return false
	}
	fields := e.X.Type.Record.Fields
	return !e.X.Type.Record.IsUnion && fields[len(fields)-1].Name == e.Name
}

// addressed gives the whole of an array of rows for its very first element, since &a[0][0] is how C names all of it.
func addressed(e *ast.Expr) *ast.Expr {
	for isFirstElement(e) && isFirstElement(e.X) {
		e = e.X
	}
	return e
}

func isFirstElement(e *ast.Expr) bool {
	if e.Op != ast.Element {
		return false
	}
	index := e.Y
	for index.Op == ast.Convert {
		index = index.X
	}
	return index.Op == ast.Const && index.Bits == 0
}

func arrayName(e *ast.Expr) string {
	for e.Op != ast.Member && e.Sym == nil && e.X != nil {
		e = e.X
	}
	if e.Sym != nil {
		return e.Sym.Name
	}
	return e.Name
}
