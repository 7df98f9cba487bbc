package lower

// Pointers into a Linked parameter, the heap that holds a Go kernel's nested data. Within its own memory they are plain
// offsets, and zero is nil. On the CPU those are the addresses of the Go heap, so they may need all 48 bits: as an
// integer, such a pointer has its offset lowered by linkedBias, like that of a pointer that has strayed before its
// object.

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

const linkedBias = 1 << (launch.AddressShift - 1)

// loadedThrough lists what a pointer may point into, if it is loaded through one that points into set.
func (t *pointsTo) loadedThrough(set []int32) []int32 {
	switch {
	case len(set) == 0:
		return nil
	case t.isAllLinked(set):
		return []int32{t.linked}
	case slices.Contains(set, t.linked):
		return []int32{anywhere, t.linked}
	}
	return []int32{anywhere}
}

// isAllLinked reports whether an access through a pointer into set can reach the Linked parameter, and nothing else.
func (t *pointsTo) isAllLinked(set []int32) bool {
	return t.linked != null && (slices.Equal(set, []int32{t.linked}) || slices.Equal(set, []int32{null, t.linked}))
}

// testsLinkedForNil reports whether v compares a pointer into the Linked parameter with nil.
func (t *pointsTo) testsLinkedForNil(v *ir.Value) bool {
	return t.linked != null && (v.Op == ir.OpEq || v.Op == ir.OpNe) && v.Args[0].Op == ir.OpPtrToInt &&
		v.Args[1].IsConst() && v.Args[1].Imm == 0 && slices.Equal(t.of(v.Args[0].Args[0]), []int32{t.linked})
}

func (r *pointerRemover) encodeLinked(offset *ir.Value) *ir.Value {
	bits := build.ArithImm(r.b, ir.OpAdd, offset, int64(r.linked)<<launch.AddressShift-linkedBias)
	return build.Arith(r.b, ir.OpSelect, build.ArithImm(r.b, ir.OpEq, offset, 0), offset, bits)
}

// ifLinked picks one of two values by a pointer's number.
func (r *pointerRemover) ifLinked(number, then, otherwise *ir.Value) *ir.Value {
	return build.Arith(r.b, ir.OpSelect, build.ArithImm(r.b, ir.OpEq, number, int64(r.linked)), then, otherwise)
}
