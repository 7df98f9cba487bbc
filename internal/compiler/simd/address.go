package simd

import "github.com/kiln/kiln/internal/ir"

// address is base + index*scale + displacement.
type address struct {
	base, index  *ir.Value
	scale        uint8
	displacement int64
}

func (a address) plus(bytes int64) address {
	a.displacement += bytes
	return a
}

func (z *vectorizer) inFrame(at int) address {
	return address{z.Make(ir.OpFrame, ir.I64, 0, 0), z.Int(ir.I64, 0), 1, int64(at)}
}

// start is the address of an object's first byte.
func (z *vectorizer) start(object *ir.Object) address {
	size, _ := z.unit.Facts.Size(object)
	at := z.program.place(object, size)
	if inFrame(object) {
		return z.inFrame(at)
	}
	return address{z.Make(ir.OpFixed, ir.I64, 0, uint64(at)), z.Int(ir.I64, 0), 1, 0}
}

// splitScale splits v into x * scale, for a scale that an address can have.
func splitScale(v *ir.Value) (x *ir.Value, scale uint8) {
	if v.Op == ir.OpMul && v.Args[1].IsConst() {
		if factor := v.Args[1].Imm; factor == 2 || factor == 4 || factor == 8 {
			return v.Args[0], uint8(factor)
		}
	}
	return v, 1
}

// addressOf is the address at a scalar offset in an object.
func (z *vectorizer) addressOf(object *ir.Object, offset *ir.Value) address {
	root, constant := splitConstant(offset)
	a := z.start(object).plus(constant)
	if root == nil {
		return a
	}
	if root.Op == ir.OpAdd {
		// The older term is the likelier to be the same throughout a loop.
		a.base, root = z.Op(ir.OpAdd, a.base, root.Args[0]), root.Args[1]
	}
	a.index, a.scale = splitScale(root)
	return a
}

func (z *vectorizer) access(op ir.Op, t ir.Type, at address, mem ir.Mem, lanes int, args ...*ir.Value) *ir.Value {
	v := z.Emit(op, t, at.base, at.index)
	for _, arg := range args {
		if arg != nil {
			v.Args = append(v.Args, arg)
		}
	}
	v.Mem, v.Lanes, v.Scale, v.Imm = mem, uint8(lanes), at.scale, uint64(at.displacement)
	return v
}

// isOff reports whether a part of a mask is known to have no lane on. isOn is the same for all lanes.
func isOff(part *ir.Value) bool { return part != nil && part.IsConst() && part.Imm == 0 }
func isOn(part *ir.Value) bool  { return part == nil || part.IsConst() && part.Imm == 1 }

// read builds an OpRead, OpReadSplat or OpGather. The mask may be nil.
func (z *vectorizer) read(op ir.Op, at address, mem ir.Mem, lanes int, m *ir.Value) *ir.Value {
	if isOn(m) {
		m = nil
	}
	return z.access(op, mem.Type(), at, mem, lanes, m)
}

// write builds an OpWrite, or an OpScatter if the index is a vector. The mask may be nil.
func (z *vectorizer) write(at address, mem ir.Mem, x, m *ir.Value) {
	op := ir.OpWrite
	if at.index.Lanes != 0 {
		op = ir.OpScatter
	}
	if isOn(m) {
		m = nil
	}
	if !isOff(m) {
		z.access(op, ir.Void, at, mem, int(x.Lanes), x, m)
	}
}

// part is one part of a mask that may be nil.
func (m mask) part(i int) *ir.Value {
	if m == nil {
		return nil
	}
	return m[i]
}

func (z *vectorizer) size(object *ir.Object) *ir.Value {
	if size, known := z.unit.Facts.Size(object); known {
		return z.Int(ir.I64, size)
	}
	return z.input(ir.I64, ir.Input{Kind: ir.InputSize, Index: uint16(object.Param)})
}

// room is the number of offsets at which so many bytes fit in an object.
func (z *vectorizer) room(object *ir.Object, bytes int64) *ir.Value {
	return z.With(ir.OpMaxS, z.With(ir.OpAdd, z.size(object), 1-bytes), 0)
}

// slack is how far outside an object it is harmless to read.
func (z *vectorizer) slack(object *ir.Object) int64 {
	if inFrame(object) {
		return frameSlack
	}
	return int64(z.unit.Facts.Buffers[object.Param].Slack)
}

// isSmall reports whether an object has under 2^30 bytes.
func (z *vectorizer) isSmall(object *ir.Object) bool {
	return inFrame(object) || z.unit.Facts.Buffers[object.Param].Small
}

// stretch is the integers from root+least to root+most. A nil root is zero.
type stretch struct {
	root        *ir.Value
	least, most int64
}

// stretches covers the integers from first+least to first+most for each of firsts, with as few stretches as it can.
func stretches(firsts []*ir.Value, least, most int64) []stretch {
	var all []stretch
	for _, first := range firsts {
		root, constant := splitConstant(first)
		if last := len(all) - 1; last >= 0 && all[last].root == root {
			all[last].least, all[last].most = min(all[last].least, constant+least), max(all[last].most, constant+most)
		} else {
			all = append(all, stretch{root, constant + least, constant + most})
		}
	}
	return all
}

// lowest is the first integer of a stretch.
func (z *vectorizer) lowest(s stretch, t ir.Type) *ir.Value {
	if s.root == nil {
		return z.Int(t, s.least)
	}
	return z.With(ir.OpAdd, s.root, s.least)
}

// inside returns the tests that stretches of bytes lie in an object.
func (z *vectorizer) inside(object *ir.Object, bytes []stretch) []*ir.Value {
	tests := make([]*ir.Value, len(bytes))
	for i, s := range bytes {
		lowest, room := z.lowest(s, ir.I64), z.room(object, s.most-s.least+1)
		if index, unit, constant := soleIndex(lowest); index != nil && constant%unit == 0 {
			// Counted in elements, the test needs no multiplication that the address does not.
			lowest, room = z.With(ir.OpAdd, index, constant/unit), z.With(ir.OpDivU, z.With(ir.OpAdd, room, unit-1), unit)
		}
		tests[i] = z.Op(ir.OpLtU, lowest, room)
	}
	return tests
}

// smallestPage divides the size of a page on every system.
const smallestPage = 4096

// readable returns tests under which all of the stretches can be read, given that an active lane's access lies in them.
func (z *vectorizer) readable(object *ir.Object, bytes []stretch) []*ir.Value {
	if !z.unit.Facts.IsUnbounded(object) {
		return z.inside(object, bytes)
	}
	var tests []*ir.Value
	for _, s := range bytes {
		tests = append(tests, z.With(ir.OpLtS, z.With(ir.OpAnd, z.lowest(s, ir.I64), smallestPage-1), smallestPage-(s.most-s.least)))
	}
	if len(bytes) > 1 {
		tests = append(tests, z.all(z.active))
	}
	return tests
}

// withinSlack reports whether all of the stretches can be read, given that an active lane's access lies in them.
func (z *vectorizer) withinSlack(access *ir.Access, bytes []stretch) bool {
	return len(bytes) == 1 && bytes[0].most-bytes[0].least <= z.slack(access.Object)+access.Margin
}
