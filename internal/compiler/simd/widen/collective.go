package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// Collectives. The gang is the sub-group, and a lane that is off counts as zeros.

// collective builds a shuffle, a ballot or a partition.
func (w *values) collective(v *ir.Value) {
	x := w.vectors(v.Args[0])
	if on := w.active; on != nil && w.constants.facts.MasksSubGroups {
		if len(x) > len(on) {
			on = w.halves(on)
		}
		x = tabulate(len(x), func(i int) *ir.Value { return w.Op(ir.OpSelect, on[i], x[i], w.Like(x[i], 0)) })
	}
	switch v.Op {
	case ir.OpSubGroupBallot:
		w.define(v, w.combine(ir.OpOr, tabulate(w.parts, func(part int) *ir.Value {
			return w.With(ir.OpShl, w.maskBits(x[part]), int64(part*w.lanes))
		})))
	case ir.OpSubGroupPartition:
		holds := w.vectors(v.Args[1])
		if len(x) == 2 && w.parts == 1 && w.lanes == 8 {
			w.define(v, w.partitionWide(x, holds[0])...)
		} else {
			w.define(v, w.byWords(x, func(words []*ir.Value) []*ir.Value { return w.partition(words, holds) })...)
		}
	default:
		shuffled := w.shuffleGang(x, w.sources(v.Args[1]))
		if w.u.IsVarying(v) {
			w.define(v, shuffled...)
		} else {
			w.define(v, w.lane(shuffled[0], 0))
			w.table[v.ID].vectors = shuffled
		}
	}
}

// sources gives the lanes that a shuffle names, as constants if they are the same in every gang.
func (w *values) sources(from *ir.Value) []*ir.Value {
	const depth = 8
	lanes := make([]uint64, w.parts*w.lanes)
	for lane := range lanes {
		source, known := w.lowBits(from, lane, depth)
		if !known {
			return w.vectors(from)
		}
		lanes[lane] = source % uint64(len(lanes))
	}
	return tabulate(w.parts, func(part int) *ir.Value { return w.Vector(ir.I32, lanes[part*w.lanes:][:w.lanes]) })
}

// lowBits gives a number that equals v in a lane, modulo the gang's lanes.
func (w *values) lowBits(v *ir.Value, lane, depth int) (bits uint64, known bool) {
	switch {
	case v.IsConst():
		return v.Imm, true
	case w.u.StartsOnMultiple(v):
		return uint64(w.u.Gang.Offset(w.u.Of(v).Stride, lane)), true
	case depth == 0:
		return 0, false
	}
	switch v.Op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return w.lowBits(v.Args[0], lane, depth-1)
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		if x, known := w.lowBits(v.Args[0], lane, depth-1); known {
			y, known := w.lowBits(v.Args[1], lane, depth-1)
			return ir.Eval(v.Op, ir.I64, ir.I64, x, y, 0), known
		}
	}
	return 0, false
}

func (b *builder) maskBits(m *ir.Value) *ir.Value { return b.Make(ir.OpMaskBits, ir.I32, 0, 0, m) }

// shuffleGang gives each lane of the gang the lane of x that it names.
func (b *builder) shuffleGang(x, from []*ir.Value) []*ir.Value {
	if !lists.All(from, func(v *ir.Value) bool { return v.IsConst() || v.Op == ir.OpVector }) {
		return b.byWords(x, func(words []*ir.Value) []*ir.Value {
			return lists.Map(from, func(index *ir.Value) *ir.Value { return b.permuteAmong(words, index) })
		})
	}
	lanes := int(x[0].Lanes)
	return tabulate(len(x), func(i int) *ir.Value {
		return b.assemble(tabulate(lanes, func(lane int) laneOf {
			lane += i * lanes
			index := from[lane/b.lanes]
			source := index.Imm
			if index.Op == ir.OpVector {
				source = index.Aux.([]uint64)[lane%b.lanes]
			}
			source %= uint64(b.parts * b.lanes)
			return laneOf{x[int(source)/lanes], int(source) % lanes}
		}))
	})
}

// byWords moves numbers of any type between lanes, given a function that so moves vectors of I32.
func (b *builder) byWords(x []*ir.Value, move func(words []*ir.Value) []*ir.Value) []*ir.Value {
	t := x[0].Type
	if t.Bytes() == 4 {
		return b.bitcast(t, move(b.bitcast(ir.I32, x)))
	}
	var halves [2][]*ir.Value // the low words, and the high
	for pair := range slices.Chunk(b.regroup(b.bitcast(ir.I64, x)), 2) {
		halves[0], halves[1] = append(halves[0], b.unzipOne(pair, 0)), append(halves[1], b.unzipOne(pair, 1))
	}
	var moved []*ir.Value
	high := move(halves[1])
	for part, low := range move(halves[0]) {
		moved = append(moved, b.zip([]*ir.Value{low, high[part]})...)
	}
	return b.bitcast(t, b.regroup(moved))
}

// regroup takes vectors of I64 as vectors of I32, or the other way.
func (b *builder) regroup(x []*ir.Value) []*ir.Value {
	return lists.Map(x, func(v *ir.Value) *ir.Value {
		if v.Type == ir.I64 {
			return b.Make(ir.OpRegroup, ir.I32, b.lanes, 0, v)
		}
		return b.Make(ir.OpRegroup, ir.I64, b.lanes/2, 0, v)
	})
}

// permuteAmong builds the vector whose lane i is lane index[i] of all of words, wrapping.
func (b *builder) permuteAmong(words []*ir.Value, index *ir.Value) *ir.Value {
	if b.traits.Permutes && len(words) <= 2 {
		return b.Make(ir.OpPermute, ir.I32, b.lanes, 0, words[0], words[len(words)-1], index)
	}
	choose := func(bit int, low, high *ir.Value) *ir.Value {
		return b.Op(ir.OpSelect, b.With(ir.OpEq, b.With(ir.OpAnd, index, int64(bit)), 0), low, high)
	}
	if half := len(words) / 2; half > 0 {
		return choose(half*b.lanes, b.permuteAmong(words[:half], index), b.permuteAmong(words[half:], index))
	}
	choices := tabulate(b.lanes, func(lane int) *ir.Value {
		return b.shuffle(words[0], words[0], func(int) int { return lane })
	})
	for bit := 1; len(choices) > 1; bit *= 2 {
		choices = tabulate(len(choices)/2, func(i int) *ir.Value { return choose(bit, choices[2*i], choices[2*i+1]) })
	}
	return choices[0]
}

// partition does each part by itself, and then lays the parts' fronts and backs end to end.
func (w *values) partition(words []*ir.Value, holds mask) []*ir.Value {
	parted := tabulate(w.parts, func(part int) *ir.Value { return w.partitionPart(words[part], holds[part]) })
	if w.parts == 1 {
		return parted
	}
	return tabulate(w.parts, func(part int) *ir.Value {
		lane, result, before := w.With(ir.OpAdd, w.ramp(), int64(part*w.lanes)), parted[0], w.Int(ir.I32, 0)
		for piece := range 2 * w.parts {
			i := piece % w.parts
			start, count := w.Int(ir.I32, 0), w.Op(ir.OpPopcount, w.maskBits(holds[i]))
			if piece >= w.parts {
				start, count = count, w.Op(ir.OpSub, w.Int(ir.I32, int64(w.lanes)), count)
			}
			moved := w.permuteAmong(parted[i:i+1], w.Op(ir.OpAdd, lane, w.splat(w.Op(ir.OpSub, start, before))))
			result = w.Op(ir.OpSelect, w.Op(ir.OpLtS, lane, w.splat(before)), result, moved)
			before = w.Op(ir.OpAdd, before, count)
		}
		return result
	})
}

// ramp is the vector 0, 1, 2 and so on.
func (b *builder) ramp() *ir.Value {
	return b.Vector(ir.I32, tabulate(b.lanes, func(lane int) uint64 { return uint64(lane) }))
}

// partitionPart looks its permutation up where the target has no instruction, and so has at most eight lanes.
func (w *values) partitionPart(x, holds *ir.Value) *ir.Value {
	if !w.traits.Compresses {
		return w.permuteAmong([]*ir.Value{x}, w.lookUp(partitions, holds))
	}
	front := w.Make(ir.OpCompress, ir.I32, w.lanes, 0, x, holds)
	back := w.Make(ir.OpCompress, ir.I32, w.lanes, 0, x, w.Op(ir.OpNot, holds))
	past := w.Op(ir.OpSub, w.ramp(), w.splat(w.Op(ir.OpPopcount, w.maskBits(holds))))
	return w.Op(ir.OpSelect, w.With(ir.OpLtS, past, 0), front, w.permuteAmong([]*ir.Value{back}, past))
}

// partitionWide does eight lanes of 64 bits. It parts their low and high words only within each 16 bytes, which is
// quicker but leaves them in the order of wideLanes.
func (w *values) partitionWide(x []*ir.Value, holds *ir.Value) []*ir.Value {
	words, index := w.regroup(w.bitcast(ir.I64, x)), w.lookUp(widePartitions, holds)
	halves := tabulate(2, func(half int) *ir.Value {
		gathered := w.shuffle(words[0], words[1], func(lane int) int { return 2*int(wideLanes[lane]) + half })
		return w.permuteAmong([]*ir.Value{gathered}, index)
	})
	return w.bitcast(x[0].Type, w.regroup(w.zipWithin(halves, 4)))
}

func (w *values) lookUp(table *ir.Object, holds *ir.Value) *ir.Value {
	row := w.With(ir.OpMul, w.Convert(ir.OpZExt, ir.I64, w.maskBits(holds)), 8)
	return w.read(w.constants.address(table, row), ir.MemU8, w.lanes, nil, 0)
}

var (
	wideLanes      = [8]byte{0, 1, 4, 5, 2, 3, 6, 7}
	partitions     = partitionTable([8]byte{0, 1, 2, 3, 4, 5, 6, 7})
	widePartitions = partitionTable(wideLanes)
)

// partitionTable has, for each mask of eight lanes, the permutation that puts those that are on before the rest. Lane i
// lies at place[i], both before and after.
func partitionTable(place [8]byte) *ir.Object {
	data := make([]byte, 256*8)
	for mask := range 256 {
		row, next := data[8*mask:], 0
		for _, side := range []int{mask, ^mask} {
			for lane := range 8 {
				if side>>lane&1 != 0 {
					row[place[next]] = place[lane]
					next++
				}
			}
		}
	}
	return &ir.Object{Name: "partitions", Space: ir.Constant, Size: int64(len(data)), Data: data}
}
