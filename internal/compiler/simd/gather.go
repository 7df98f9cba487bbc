package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// outside is the lanes in which an access would leave its object.
func (z *vectorizer) outside(v *ir.Value) mask {
	object, offset := v.Access().Object, v.Args[0]
	room := z.room(object, v.AccessBytes())
	if index, unit, constant := soleIndex(offset); index != nil && z.isSmall(object) {
		// Only a run of the 32-bit index's values lands inside, so one 32-bit comparison does.
		lowest := -constant / unit
		if lowest*unit < -constant {
			lowest++
		}
		if index.Op == ir.OpZExt {
			lowest = max(lowest, 0)
		}
		count := z.With(ir.OpDivU, z.With(ir.OpMaxS, z.With(ir.OpAdd, room, unit-1-constant-lowest*unit), 0), unit)
		parts := z.vector(index.Args[0])
		return z.each(ir.OpLeU, slices.Repeat([]*ir.Value{z.splat(z.Convert(ir.OpTrunc, ir.I32, count))}, z.chunks),
			z.each(ir.OpAdd, parts, z.constant(parts, uint64(-lowest))))
	}
	return z.wholes(z.each(ir.OpLeU, slices.Repeat([]*ir.Value{z.splat(room)}, 2*z.chunks), z.vector(offset)))
}

// soleIndex splits an offset into extension*unit + constant. The extension is nil if it has another form.
func soleIndex(offset *ir.Value) (extension *ir.Value, unit, constant int64) {
	root, constant := splitConstant(offset)
	if unit = 1; root != nil && root.Op == ir.OpMul && root.Args[1].IsConst() {
		root, unit = root.Args[0], root.Args[1].Int()
	}
	if root == nil || root.Op != ir.OpSExt && root.Op != ir.OpZExt || unit <= 0 || unit > maxReach {
		return nil, 0, 0
	}
	return root, unit, constant
}

// reportOutside reports the active lanes that fail an access's check, and returns those that are left.
func (z *vectorizer) reportOutside(v *ir.Value) mask {
	if !isChecked(v) || v.MayStraddle() { // unlessOutside has dealt with the second kind
		return z.active
	}
	outside := z.outside(v)
	z.fault(v.Access().Site, z.where(z.active, outside, true), v.Args[:1])
	return z.where(z.active, outside, false)
}

// spread is an access's addresses and lanes, in parts that fill a register with either the index or the value.
type spread struct {
	addresses []address
	lanes     mask
	// halved says that 32-bit values go in halves, to match 64-bit indices.
	halved bool
}

func (z *vectorizer) spreadOf(v *ir.Value) spread {
	object, s := v.Access().Object, spread{lanes: z.reportOutside(v)}
	at, root := z.start(object), v.Args[0]
	if rest, constant := splitConstant(root); rest != nil {
		root, at = rest, at.plus(constant)
	}
	root, at.scale = splitScale(root)
	var indices []*ir.Value
	switch {
	case z.isSmall(object):
		// An offset that lies inside has all of its bits in the low half.
		indices = z.lowHalves(root, 4)
		if v.Mem.Bytes() == 8 {
			indices = z.halves(indices)
		}
	default:
		indices, s.halved = z.vector(root), v.Mem.Bytes() < 8
	}
	if len(indices) > z.chunks {
		s.lanes = z.maskFor(s.lanes, ir.I64)
	}
	for _, at.index = range indices {
		s.addresses = append(s.addresses, at)
	}
	return s
}

func (z *vectorizer) spreadParts(s spread, parts []*ir.Value) []*ir.Value {
	if s.halved {
		return z.halves(parts)
	}
	return parts
}

func (z *vectorizer) collect(s spread, parts []*ir.Value) []*ir.Value {
	if s.halved {
		return z.wholes(parts)
	}
	return parts
}

// gather returns the parts of each element in turn.
func (z *vectorizer) gather(v *ir.Value) []*ir.Value {
	return z.unlessOutside(v, func() []*ir.Value { return z.gatherInside(v) },
		func() []*ir.Value { return z.partsLoadedByGo(v) })
}

func (z *vectorizer) gatherInside(v *ir.Value) []*ir.Value {
	s, object := z.spreadOf(v), v.Access().Object
	distance := s.addresses[0].displacement - z.start(object).displacement
	baseReadable := abs(distance)+v.AccessBytes()+pieceBytes <= z.slack(object)
	// The rare way round a failed test is kept short.
	if z.hasRecords(v, int(v.Count)) && v.AccessBytes() > 8 && z.isSmall(object) && !z.Block.Cold &&
		(baseReadable || s.lanes == nil && v.AccessBytes() >= pieceBytes) {
		return z.gatherRecords(v, s)
	}
	// Narrow elements come in words. One alone might have to wait for the stores to its neighbours.
	mem, count := v.Mem, v.Count
	if mem.Bytes() < 4 && v.Flags&ir.Volatile == 0 && z.slack(object) >= 4 &&
		(count > 1 || z.target.Traits().Gathers && object.Space != ir.Local && !z.program.writers.MayChange(v)) {
		mem, count = ir.MemI32, uint8((v.AccessBytes()+3)/4)
	}
	var parts []*ir.Value
	for element := range int64(count) {
		for i, at := range s.addresses {
			part := z.read(ir.OpGather, at.plus(element*int64(mem.Bytes())), mem, int(at.index.Lanes), s.lanes.part(i))
			if part.Flags = v.Flags & ir.Volatile; baseReadable {
				part.Flags |= ir.BaseReadable
			}
			parts = append(parts, part)
		}
	}
	if parts = z.collect(s, parts); mem != v.Mem {
		return z.unpackWords(v, parts)
	}
	return parts
}

// unpackWords takes the parts of each of a load's narrow elements out of those of the words that hold them.
func (z *vectorizer) unpackWords(v *ir.Value, words []*ir.Value) (parts []*ir.Value) {
	size := 8 * v.Mem.Bytes()
	for at := 0; at < size*int(v.Count); at += size {
		for _, word := range words[at/32*z.chunks:][:z.chunks] {
			element := z.With(ir.OpShrU, word, int64(at%32))
			if v.Mem == ir.MemU8 || v.Mem == ir.MemU16 {
				element = z.With(ir.OpAnd, element, 1<<size-1)
			}
			parts = append(parts, z.Extend(v.Mem, element))
		}
	}
	return parts
}

// storedParts returns the parts of each of a store's elements in turn.
func (z *vectorizer) storedParts(v *ir.Value) (parts []*ir.Value) {
	for _, x := range v.Args[1:] {
		parts = append(parts, z.vector(x)...)
	}
	if z.inMemoryOrder[v] {
		return reorder(parts, int(v.Count), z.unzip)
	}
	return parts
}

func (z *vectorizer) scatter(v *ir.Value) {
	z.unlessOutside(v, func() []*ir.Value {
		s := z.spreadOf(v)
		for i, part := range z.spreadParts(s, z.storedParts(v)) {
			element, j := i/len(s.addresses), i%len(s.addresses)
			z.write(s.addresses[j].plus(int64(element*v.Mem.Bytes())), v.Mem, part, s.lanes.part(j))
		}
		return nil
	}, func() []*ir.Value { return nil })
}

func (z *vectorizer) atomic(v *ir.Value) []*ir.Value {
	s := z.spreadOf(v)
	operands := make([][]*ir.Value, len(v.Args)-1)
	for i, arg := range v.Args[1:] {
		operands[i] = z.spreadParts(s, z.vector(arg))
	}
	if s.lanes == nil {
		s.lanes = slices.Repeat(mask{z.Floating(ir.OpConst, ir.Bool, operands[0][0].Lanes, 1)}, len(s.addresses))
	}
	if op, identity := combiner(v); op != ir.OpInvalid && (op == ir.OpAdd || !z.used[v.ID]) && !s.halved && !z.isOneItem &&
		z.of(v.Args[0]).isUniform() {
		return z.updateOnce(v, s, op, z.each(ir.OpSelect, s.lanes, operands[0], z.constant(operands[0], identity)))
	}
	results := make([]*ir.Value, len(s.addresses))
	for i, at := range s.addresses {
		args := []*ir.Value{s.lanes[i]}
		for _, operand := range operands {
			args = append(args, operand[i])
		}
		results[i] = z.update(v, at, args...)
	}
	return z.collect(s, results)
}

// updateOnce lets one update stand for those of all the lanes, which share a place. Results, which only an addition
// may have, are as if the lanes had gone in order.
func (z *vectorizer) updateOnce(v *ir.Value, s spread, op ir.Op, operands []*ir.Value) []*ir.Value {
	lanes := int(operands[0].Lanes)
	once := z.Op(ir.OpAnd, z.Make(ir.OpSplat, ir.Bool, lanes, 0, z.any(s.lanes)), z.firstLane(lanes))
	if !z.used[v.ID] {
		z.update(v, s.addresses[0], once, z.acrossLanes(op, operands))
		return nil
	}
	everywhere := func(x *ir.Value, lane int) *ir.Value {
		return z.Shuffle(x, x, picksBy(lanes, func(int) int { return lane }))
	}
	zero := z.Like(operands[0], 0)
	total, earlier := zero, make([]*ir.Value, len(operands))
	for i, sums := range operands {
		for distance := 1; distance < lanes; distance *= 2 {
			sums = z.Op(op, sums, z.Shuffle(zero, sums, picksBy(lanes, func(lane int) int { return lanes + lane - distance })))
		}
		earlier[i] = z.Op(op, total, z.Op(ir.OpSub, sums, operands[i]))
		total = z.Op(op, total, everywhere(sums, lanes-1))
	}
	results := z.each(op, earlier, slices.Repeat([]*ir.Value{everywhere(z.update(v, s.addresses[0], once, total), 0)}, len(earlier)))
	if isChecked(v) {
		return z.each(ir.OpSelect, s.lanes, results, z.constant(results, 0))
	}
	return results
}

func (z *vectorizer) update(v *ir.Value, at address, args ...*ir.Value) *ir.Value {
	update := z.access(ir.OpUpdate, v.Type, at, v.Mem, int(args[0].Lanes), args...)
	if update.Atomic = v.Atomic; z.isUnshared(v.Access().Object) {
		update.Flags = ir.Unshared
	}
	return update
}

// combiner is the operation that merges two operands of an atomic, and the operand that changes nothing.
func combiner(atomic *ir.Value) (op ir.Op, identity uint64) {
	t := atomic.Type
	switch atomic.Atomic {
	case ir.AtomicAdd:
		return ir.OpAdd, 0
	case ir.AtomicAnd:
		return ir.OpAnd, t.Ones()
	case ir.AtomicOr:
		return ir.OpOr, 0
	case ir.AtomicXor:
		return ir.OpXor, 0
	case ir.AtomicMinS:
		return ir.OpMinS, t.SignBit() - 1
	case ir.AtomicMinU:
		return ir.OpMinU, t.Ones()
	case ir.AtomicMaxS:
		return ir.OpMaxS, t.SignBit()
	case ir.AtomicMaxU:
		return ir.OpMaxU, 0
	}
	return ir.OpInvalid, 0
}

// acrossLanes combines all the lanes of all the parts, into every lane of one vector.
func (z *vectorizer) acrossLanes(op ir.Op, parts []*ir.Value) *ir.Value {
	total := z.reduce(op, parts)
	for distance := uint64(total.Lanes) / 2; distance > 0; distance /= 2 {
		total = z.Op(op, total, z.Shuffle(total, total, picksBy(int(total.Lanes), func(lane int) int { return lane ^ int(distance) })))
	}
	return total
}
