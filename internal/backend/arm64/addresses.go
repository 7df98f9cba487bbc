package arm64

import (
	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/ir"
)

// An access can add an index to its base, or a small constant, but not both. So the sums are made values of their
// own, which neighbouring accesses share.

type sumKey struct {
	base, index *ir.Value
	scale       uint8
}

// anchor is an address, disp past its key's sum.
type anchor struct {
	address *ir.Value
	disp    int64
}

type addresser struct {
	*ir.Builder
	anchors map[sumKey][]anchor
}

// shareAddresses leaves each access with a form that one instruction takes. It also makes each splat of a float in
// memory a read and an OpSplat, since multiplications can use the scalar.
func shareAddresses(f *ir.Func) {
	a := addresser{anchors: map[sumKey][]anchor{}}
	for _, b := range f.Blocks {
		values := b.Values
		a.Builder, b.Values = ir.NewBuilder(b), make([]*ir.Value, 0, len(values)+len(values)/4)
		if len(a.anchors) > 0 {
			a.anchors = map[sumKey][]anchor{}
		}
		for _, v := range values {
			a.At = v.Pos
			switch v.Op {
			case ir.OpReadSplat:
				read := f.CopyValue(v)
				read.Op, read.Lanes = ir.OpRead, 0
				a.simplify(read)
				v.Op, v.Flags, v.Imm = ir.OpSplat, 0, 0
				v.SetArgs(b.Append(read))
			case ir.OpRead, ir.OpWrite, ir.OpPrefetch, ir.OpGather, ir.OpScatter, ir.OpUpdate:
				a.simplify(v)
			}
			b.Append(v)
		}
	}
}

// transferFor is the instruction that does a whole access, or nil if that goes lane by lane.
func transferFor(v *ir.Value) *transfer {
	if v.Op == ir.OpPrefetch {
		return &prefetch
	}
	if v.Op == ir.OpUpdate || !isel.IsContiguous(v) || isel.MaskOf(v) != nil {
		return nil
	}
	log, inVector := log2(v.Mem.Bytes()*int(max(v.Lanes, 1))), v.Lanes != 0 || v.Mem.Type().IsFloat()
	switch {
	case v.Op == ir.OpRead && inVector:
		return &loadVector[log]
	case v.Op == ir.OpRead:
		return &loadInteger[v.Mem]
	case inVector:
		return &storeVector[log]
	}
	return &storeInteger[log]
}

func (a *addresser) simplify(v *ir.Value) {
	t, key, disp := transferFor(v), sumKey{base: v.Args[0]}, int64(int32(v.Imm))
	if index := v.Args[1]; index.Lanes == 0 {
		if n, ok := isel.Immediate(index); ok {
			disp += int64(n) * int64(v.Scale)
		} else {
			key.index, key.scale = index, v.Scale
		}
		if t != nil && v.Lanes == 0 && key.index != nil && disp == 0 && (v.Scale == 1 || v.Scale == 1<<t.log) &&
			a.anchors[key] == nil {
			return
		}
		v.Args[1] = a.Int(ir.I64, 0)
	}
	at := a.near(key, disp, func(distance int64) bool { return distance == 0 || t != nil && t.reaches(distance) })
	v.Args[0], v.Imm = at.address, uint64(disp-at.disp)
}

// near returns an anchor from which disp is within reach.
func (a *addresser) near(key sumKey, disp int64, reaches func(distance int64) bool) anchor {
	const remembered = 3 // beside the sum itself; more would crowd the registers
	list := a.anchors[key]
	if list == nil {
		sum := key.base
		if key.index != nil {
			sum = a.Op(ir.OpAdd, sum, a.Op(ir.OpShl, key.index, a.Int(ir.I64, int64(log2(int(key.scale))))))
		}
		list = []anchor{{sum, 0}}
		a.anchors[key] = list
	}
	for i, at := range list {
		if (i == 0 || i >= len(list)-remembered) && reaches(disp-at.disp) {
			return at
		}
	}
	at := anchor{a.Op(ir.OpAdd, list[0].address, a.Int(ir.I64, disp)), disp}
	a.anchors[key] = append(list, at)
	return at
}
