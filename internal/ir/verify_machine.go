package ir

import "slices"

// lanes checks the operations that make vectors or take them apart.
func (r *rule) lanes() bool {
	own, operand := formOf(r.Value), r.arg(0)
	table, _ := r.Aux.([]uint64)
	switch r.Op {
	case OpFrame:
		r.is(scalar(I64))
	case OpFixed:
		r.require(isNumber(own.typ) && own.lanes == 0, "a scalar number type")
	case OpAny, OpAll, OpMaskBits:
		r.require(operand.lanes > 0 || r.f.Stage != StageMachine, "a mask")
		if r.Op == OpMaskBits {
			r.is(scalar(I32), form{Bool, operand.lanes})
		} else {
			r.is(scalar(Bool), form{Bool, operand.lanes})
		}
	case OpVector:
		r.require(isData(own.typ) && own.lanes > 0 && len(table) == int(own.lanes), "bits for each of its lanes")
	case OpSplat:
		r.require(isData(own.typ) && own.lanes > 0, "lanes")
		r.is(own, scalar(own.typ))
	case OpGetLane:
		r.require(isNumber(own.typ) && r.Imm < uint64(operand.lanes), "a lane of a vector of numbers")
		r.is(scalar(operand.typ), operand)
	case OpBuild:
		r.require(isNumber(own.typ) && own.lanes > 0, "to be a vector of numbers")
		r.is(own, repeat(scalar(own.typ), int(own.lanes))...)
	case OpHalf:
		r.require(isData(own.typ) && own.lanes > 0 && r.Imm < 2, "half 0 or 1 of a vector or a mask")
		r.is(own, form{own.typ, 2 * own.lanes})
	case OpUnpack:
		r.require(own.typ == I32 && own.lanes > 0 && r.Imm < 2, "half 0 or 1 of a vector of i32")
		r.is(own, own)
	case OpRegroup:
		if r.require(own.lanes > 1 && (own.typ == I32 || own.typ == I64), "a vector of integers"); own.typ == I32 {
			r.is(own, form{I64, own.lanes / 2})
		} else {
			r.is(own, form{I32, 2 * own.lanes})
		}
	case OpConcat:
		r.require(isData(own.typ) && own.lanes > 1, "vectors or masks")
		r.is(own, repeat(form{own.typ, own.lanes / 2}, 2)...)
	case OpPermute:
		r.require(own.typ == I32 && own.lanes > 0, "a vector of i32")
		r.is(own, own, own, own)
	case OpCompress:
		r.require(own.typ == I32 && own.lanes > 0, "a vector of i32")
		r.is(own, own, form{Bool, own.lanes})
	case OpPacked:
		r.require(own.typ == I32 && own.lanes > 0, "a vector of i32")
		r.is(own, own, own)
	case OpShuffle:
		r.require(own.lanes > 0 && len(table) == int(own.lanes) && slices.Max(table) < 2*uint64(own.lanes),
			"a lane of its arguments for each of its own")
		r.is(own, own, own)
	default:
		return false
	}
	return true
}

// addressed checks the operations that take a base and an index. They are all that the other families leave.
func (r *rule) addressed() {
	element, mask := form{r.Mem.Type(), r.Lanes}, form{Bool, r.Lanes}
	result, args := element, []form{scalar(I64), scalar(I64)}
	switch r.Op {
	case OpRead, OpWrite:
	case OpPrefetch:
		result = scalar(Void)
	case OpReadSplat:
		r.require(r.Lanes > 0, "lanes")
	case OpGather, OpScatter, OpUpdate:
		isScalar := r.Op == OpUpdate && r.arg(1).typ == I64 && len(r.Args) > 2 && r.Args[2].Is(1)
		r.require((r.Lanes > 0 || isScalar) && r.arg(1).typ.IsInt(), "lanes, and a vector of indices")
		args[1] = form{r.arg(1).typ, r.Lanes}
	default:
		r.require(false, "a rule in the verifier")
	}
	r.require(r.Mem != MemNone || r.Op == OpPrefetch, "a form in memory")
	r.require(r.Mem != MemU8Pair ||
		r.Op == OpRead && r.Lanes > 0 && len(r.Args) == 2, "to be an unmasked vector read, to take pairs")
	r.require(r.Flags&Streaming == 0 || r.Op == OpWrite && r.Lanes > 0 && len(r.Args) == 3 && r.Mem.Bytes() >= 4,
		"to be an unmasked write of a whole vector, to stream")
	r.require(r.Scale == 1 || r.Scale == 2 || r.Scale == 4 || r.Scale == 8, "a scale of 1, 2, 4 or 8")
	if r.Op == OpWrite || r.Op == OpScatter {
		result, args = form{Void, r.Lanes}, append(args, element)
	}
	if r.Op == OpUpdate {
		args = append(append(args, mask), r.atomicOperands(element)...)
	} else if len(r.Args) > len(args) && r.require(r.Lanes > 0, "lanes, to have a mask") {
		args = append(args, mask)
	}
	r.is(result, args...)
}
