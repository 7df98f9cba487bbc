package typecheck

// The typing rules of addresses, elements, fields and components.

import (
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/source"
)

// inherited are the qualifiers that a field or component takes from the whole.
const inherited = types.Const | types.Volatile | types.Spaces | types.AnySpace

// Dereference checks *x.
func (ec *ExprChecker) Dereference(x *ast.Expr, pos source.Pos) *ast.Expr {
	if x.Type.Kind == types.KindArray {
		return ec.Index(x, ec.Integer(types.Long, 0, pos), pos)
	}
	if x = ec.Operand(x); !x.Type.IsPointer() {
		ec.Failf(pos, "'*' needs a pointer, but this is %s", types.Describe(x.Type))
	}
	return ec.node(ast.Expr{Op: ast.Deref, Type: x.Type.Elem, Pos: pos, X: x, Lvalue: true})
}

// AddressOf checks &x.
func (ec *ExprChecker) AddressOf(x *ast.Expr, pos source.Pos) *ast.Expr {
	switch {
	case x.Op == ast.Swizzle || x.Op == ast.Lane:
		ec.Failf(pos, "a vector's component has no address; copy it to a variable, or cast the vector's address")
	case !x.Lvalue:
		ec.Failf(pos, "this is a value, not a variable, so it has no address")
	case x.Type.Kind == types.KindImage || x.Type.Kind == types.KindSampler:
		ec.Failf(pos, "%s has no address", types.Describe(x.Type))
	}
	markEscaping(x)
	return ec.node(ast.Expr{Op: ast.Address, Type: types.PointerTo(x.Type), Pos: pos, X: x})
}

// Index checks x[index].
func (ec *ExprChecker) Index(x, index *ast.Expr, pos source.Pos) *ast.Expr {
	if x.Type.IsInteger() && (index.Type.IsPointer() || index.Type.Kind == types.KindArray) {
		x, index = index, x
	}
	if index = ec.Operand(index); !index.Type.IsInteger() {
		ec.Failf(index.Pos, "an index must be an integer, but this is %s", types.Describe(index.Type))
	}
	switch x.Type.Kind {
	case types.KindArray:
		index = ec.convert(index, types.Long)
		return ec.node(ast.Expr{Op: ast.Element, Type: x.Type.Elem, Pos: pos, X: x, Y: index, Lvalue: true})
	case types.KindPointer:
		return ec.Dereference(ec.pointerBinary(ast.Add, x, index, pos), pos)
	case types.KindVector:
		return ec.lane(x, index, pos)
	case types.KindImage:
		ec.Failf(pos, "an image cannot be indexed; use read_imagef() or write_imagef()")
	}
	ec.Failf(pos, "only an array, pointer or vector can be indexed, but this is %s", types.Describe(x.Type))
	return nil
}

func (ec *ExprChecker) lane(x, index *ast.Expr, pos source.Pos) *ast.Expr {
	if n, ok := ec.constants.Integer(index); ok && n >= 0 && n < x.Type.Length {
		return ec.swizzle(x, []uint8{uint8(n)}, pos)
	}
	t := x.Type.Elem.Qualified(x.Type.Quals & inherited)
	return ec.node(ast.Expr{Op: ast.Lane, Type: t, Pos: pos, X: x, Y: ec.convert(index, types.Long), Lvalue: x.Lvalue})
}

// Arrow checks the pointer before a '->' at pos, and returns what it points to. The expression began at start.
func (ec *ExprChecker) Arrow(x *ast.Expr, pos, start source.Pos) *ast.Expr {
	if x = ec.Operand(x); !x.Type.IsPointer() {
		ec.Failf(pos, "'->' needs a pointer, but this is %s; use '.'", x.Type.Plain())
	}
	return ec.Dereference(x, start)
}

// Member checks x.name.
func (ec *ExprChecker) Member(x *ast.Expr, name Name, pos source.Pos) *ast.Expr {
	if x.Type.IsVector() {
		return ec.swizzle(x, ec.components(x.Type, name), pos)
	}
	for {
		index := ec.fieldIndex(x.Type, name)
		f := x.Type.Record.Fields[index]
		t := f.Type.Qualified(x.Type.Quals & inherited)
		x = ec.node(ast.Expr{Op: ast.Member, Type: t, Pos: pos, X: x, Bits: uint64(f.Offset), Name: f.Name, Lvalue: x.Lvalue})
		if f.Name != "" {
			return x
		}
	}
}

func (ec *ExprChecker) fieldIndex(t *types.Type, name Name) int {
	switch {
	case t.IsPointer():
		ec.Failf(name.Pos, "this is a pointer, so write '->%s', not '.%s'", name.Text, name.Text)
	case t.Kind != types.KindRecord:
		ec.Failf(name.Pos, "%s is not a struct, union or vector, so it has no %q", types.Describe(t), name.Text)
	case !t.IsComplete():
		ec.Failf(name.Pos, "%s is declared but not defined, so it has no fields", types.Describe(t))
	}
	index, ok := t.Record.ByName[name.Text]
	if !ok {
		ec.Failf(name.Pos, "%s has no field %q%s",
			types.Describe(t), name.Text, didYouMean(name.Text, t.Record.AppendFieldNames(nil)))
	}
	return index
}

// swizzle picks components. A lane past the end, as in the .hi of a 3-vector, reads zero and ignores writes.
func (ec *ExprChecker) swizzle(x *ast.Expr, lanes []uint8, pos source.Pos) *ast.Expr {
	seen, distinct := 0, true
	for _, lane := range lanes {
		distinct = distinct && seen&(1<<lane) == 0
		seen |= 1 << lane
	}
	t := types.VectorOf(x.Type.Elem, len(lanes)).Qualified(x.Type.Quals & inherited)
	return ec.node(ast.Expr{Op: ast.Swizzle, Type: t, Pos: pos, X: x, Swizzle: lanes, Lvalue: x.Lvalue && distinct})
}

func (ec *ExprChecker) components(t *types.Type, name Name) []uint8 {
	half := (t.Width() + 1) / 2
	switch name.Text {
	case "lo":
		return laneRun(0, 1, half)
	case "hi":
		return laneRun(half, 1, half)
	case "even":
		return laneRun(0, 2, half)
	case "odd":
		return laneRun(1, 2, half)
	}
	letters, alphabet := name.Text, "xyzw"
	switch letters[0] {
	case 's', 'S':
		letters, alphabet = strings.ToLower(letters[1:]), "0123456789abcdef"
	case 'r', 'g', 'b', 'a':
		if alphabet = "rgba"; ec.Version < 300 {
			ec.Toleratef(name.Pos, "write .xyzw, or build with -cl-std=CL3.0", "the components .rgba came with OpenCL C 3.0")
		}
	}
	lanes := make([]uint8, len(letters))
	for i := range lanes {
		lane := strings.IndexByte(alphabet, letters[i])
		if lane < 0 || lane >= t.Width() {
			ec.Failf(name.Pos, "%s has no component %q; it has .%s or .s0 to .s%x",
				types.Describe(t), name.Text, "xyzw"[:min(t.Width(), 4)], t.Width()-1)
		}
		lanes[i] = uint8(lane)
	}
	if len(lanes) != 1 && !types.IsVectorLength(len(lanes)) {
		ec.Failf(name.Pos, ".%s picks %d components, but a vector has 2, 3, 4, 8 or 16", name.Text, len(lanes))
	}
	return lanes
}

func laneRun(first, step, count int) []uint8 {
	lanes := make([]uint8, count)
	for i := range lanes {
		lanes[i] = uint8(first + i*step)
	}
	return lanes
}
