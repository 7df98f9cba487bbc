package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Where lanes lie too far apart for windows, each may still touch a record of several adjacent elements. Records are
// moved a piece at a time, and square blocks of pieces are transposed, for a fraction of the cost of gathers.

// pieceBytes is the part of a register that the cheapest shuffles stay within.
const pieceBytes = 16

// maxAssembled is the most windows of no regular stride that are quicker to shuffle than pieces are.
const maxAssembled = 4

func perPiece(mem ir.Mem) int { return pieceBytes / mem.Type().Bytes() }

// hasRecords reports whether records of so many elements repay being moved in pieces. A load may read past a short one.
func (z *vectorizer) hasRecords(v *ir.Value, count int) bool {
	least := perPiece(v.Mem)
	if v.Op == ir.OpLoad {
		least = 2
	}
	return count >= least && v.Mem.Bytes() >= 4 && v.Flags&ir.Volatile == 0 && z.unit.Enabled(passRecords)
}

// prefersRecords reports whether an access that windows could cover is quicker in pieces.
func (z *vectorizer) prefersRecords(v *ir.Value, part *partPattern) bool {
	if z.inMemoryOrder[v] || !z.hasRecords(v, int(v.Count)) {
		return false
	}
	// Without mask registers, picking from two whole registers takes two shuffles, one of them slow.
	return part.stride == 0 && len(part.windows) > maxAssembled ||
		v.Op == ir.OpLoad && v.AccessBytes()%pieceBytes == 0 && len(part.windows) >= int(v.Count) && !z.target.Traits().MaskedAccess
}

// apartPattern is the pattern for lanes at known distances that share no window, or nil if a gather or scatter is
// as good.
func (z *vectorizer) apartPattern(v *ir.Value, l line) *pattern {
	least, most := l.reach()
	p := &pattern{least: least, most: most + v.AccessBytes() - 1, apart: true, overlaps: true, stacked: z.stackedChunks(v, l)}
	switch {
	case z.inMemoryOrder[v]:
		return nil
	case p.stacked > 1:
	case z.hasRecords(v, int(v.Count)):
		p.most, p.overreaches = max(p.most, most+pieceBytes-1), v.AccessBytes() < pieceBytes
	case v.Op == ir.OpStore || z.target.Traits().Gathers && v.Mem.Bytes() >= 4 || !z.unit.Enabled(passRecords):
		return nil
	default:
		p.single = true
	}
	return p
}

// stackedChunks is how many chunks in a row touch adjacent elements, as in a transposition. They make records too.
func (z *vectorizer) stackedChunks(v *ir.Value, l line) int {
	for run := z.chunks; v.Count == 1 && run >= perPiece(v.Mem) && z.hasRecords(v, run); run /= 2 {
		stacked := true
		for chunk, first := range l.firsts {
			stacked = stacked && first == z.With(ir.OpAdd, l.firsts[chunk-chunk%run], int64(chunk%run*v.Mem.Bytes()))
		}
		if stacked {
			return run
		}
	}
	return 1
}

// eachApart calls visit with the addresses of the lanes of each register that starts records. Their element number i
// belongs at place(i), among the parts of each of v's elements in turn.
func (z *vectorizer) eachApart(v *ir.Value, l line, p *pattern, visit func(at []address, count int, place func(i int) int)) {
	halves := v.Mem.Type().Bytes() / 4
	lanes, parts := z.chunk/halves, z.chunks*halves
	for chunk := 0; chunk < z.chunks; chunk += p.stacked {
		first := z.addressOf(v.Access().Object, l.firsts[chunk])
		for half := range halves {
			at := make([]address, lanes)
			for lane := range at {
				at[lane] = first.plus(l.distances[half*lanes+lane])
			}
			step := parts
			if p.stacked > 1 {
				step = halves
			}
			visit(at, int(v.Count)*p.stacked, func(i int) int { return chunk*halves + half + i*step })
		}
	}
}

func (z *vectorizer) readApart(v *ir.Value, l line, p *pattern) []*ir.Value {
	halves := v.Mem.Type().Bytes() / 4
	results := make([]*ir.Value, int(v.Count)*z.chunks*halves)
	done := [2]map[address][]*ir.Value{{}, {}} // for each register of a chunk: chunks at one place share their loads
	z.eachApart(v, l, p, func(at []address, count int, place func(int) int) {
		read := done[place(0)%halves]
		switch {
		case read[at[0]] != nil:
		case p.single:
			read[at[0]] = z.readSingly(v, at)
		default:
			read[at[0]] = z.readRecords(v.Mem, at, count)
		}
		for i, element := range read[at[0]] {
			results[place(i)] = element
		}
	})
	return results
}

func (z *vectorizer) writeApart(v *ir.Value, l line, p *pattern) {
	var parts []*ir.Value
	for _, x := range v.Args[1:] {
		parts = append(parts, z.vector(x)...)
	}
	z.eachApart(v, l, p, func(at []address, count int, place func(int) int) {
		elements := make([]*ir.Value, count)
		for i := range elements {
			elements[i] = parts[place(i)]
		}
		z.writeRecords(v.Mem, at, elements)
	})
}

func (z *vectorizer) readSingly(v *ir.Value, at []address) []*ir.Value {
	elements := make([]*ir.Value, v.Count)
	for i := range elements {
		scalars := make([]*ir.Value, len(at))
		for lane := range scalars {
			scalars[lane] = z.read(ir.OpRead, at[lane].plus(int64(i*v.Mem.Bytes())), v.Mem, 0, nil)
			scalars[lane].Flags = v.Flags & ir.Volatile
		}
		elements[i] = z.Emit(ir.OpBuild, v.Mem.Type(), scalars...)
		elements[i].Lanes = uint8(len(at))
	}
	return elements
}

// pieceStarts is the first element of each piece of a record. The last piece ends with the record, if it can.
func pieceStarts(count, each int) (starts []int) {
	for start := 0; start < count; start += each {
		starts = append(starts, max(0, min(start, count-each)))
	}
	return starts
}

// readRecords returns each element of the records at these addresses, one for each lane. It finishes with a few
// records before it goes on to the next, since all their lines may compete for one set of the cache.
func (z *vectorizer) readRecords(mem ir.Mem, at []address, count int) []*ir.Value {
	each := perPiece(mem)
	starts := pieceStarts(count, each)
	var join func(lane, pieces, start int) *ir.Value
	join = func(lane, pieces, start int) *ir.Value {
		if pieces == 1 {
			return z.read(ir.OpRead, at[lane].plus(int64(start*mem.Bytes())), mem, each, nil)
		}
		return z.Make(ir.OpConcat, mem.Type(), pieces*each, 0, join(lane, pieces/2, start), join(lane+pieces/2*each, pieces/2, start))
	}
	blocks := make([][]*ir.Value, len(starts))
	for row := range each {
		for i, start := range starts {
			blocks[i] = append(blocks[i], join(row, len(at)/each, start))
		}
	}
	elements := make([]*ir.Value, count)
	for i, start := range starts {
		copy(elements[start:], z.transposePieces(blocks[i]))
	}
	return elements
}

func (z *vectorizer) writeRecords(mem ir.Mem, at []address, elements []*ir.Value) {
	each := perPiece(mem)
	starts := pieceStarts(len(elements), each)
	var split func(x *ir.Value, lane, start int)
	split = func(x *ir.Value, lane, start int) {
		if int(x.Lanes) == each {
			z.write(at[lane].plus(int64(start*mem.Bytes())), mem, x, nil)
			return
		}
		for half, lanes := 0, int(x.Lanes)/2; half < 2; half++ {
			split(z.Make(ir.OpHalf, x.Type, lanes, uint64(half), x), lane+half*lanes, start)
		}
	}
	blocks := make([][]*ir.Value, len(starts))
	for i, start := range starts {
		blocks[i] = z.transposePieces(elements[start:][:each])
	}
	for row := range each {
		for i, start := range starts {
			split(blocks[i][row], row, start)
		}
	}
}

// transposePieces transposes the square that the same piece of each of rows makes.
func (z *vectorizer) transposePieces(rows []*ir.Value) []*ir.Value {
	each, lanes := len(rows), int(rows[0].Lanes)
	for stage := each / 2; stage > 0; stage /= 2 {
		from := slices.Clone(rows)
		rows = make([]*ir.Value, each)
		for i := range rows {
			rows[i] = z.Shuffle(from[i/2], from[each/2+i/2], picksBy(lanes, func(lane int) int {
				return lane%2*lanes + lane - lane%each + i%2*each/2 + lane%each/2
			}))
		}
	}
	return rows
}

// gatherRecords is gather for records, by way of their indices in the frame. Lanes that are off read at index zero.
func (z *vectorizer) gatherRecords(v *ir.Value, s spread) []*ir.Value {
	if z.indexSlot == 0 {
		z.indexSlot = z.program.allocate(cacheLine, cacheLine)
	}
	parts := make([]*ir.Value, int(v.Count)*len(s.addresses))
	for i, all := range s.addresses {
		kept := func(x *ir.Value) *ir.Value {
			if isOn(s.lanes.part(i)) {
				return x
			}
			return z.Op(ir.OpSelect, s.lanes[i], x, z.Like(x, 0))
		}
		z.setIndicesAside(kept(all.index), 0)
		at := slices.Repeat([]address{all}, int(all.index.Lanes))
		for lane := range at {
			at[lane].index = z.Convert(ir.OpSExt, ir.I64, z.read(ir.OpRead, z.inFrame(z.indexSlot+4*lane), ir.MemI32, 0, nil))
		}
		for element, part := range z.readRecords(v.Mem, at, int(v.Count)) {
			if isChecked(v) {
				part = kept(part)
			}
			parts[element*len(s.addresses)+i] = part
		}
	}
	return parts
}

// setIndicesAside writes at most 32 bytes at once: some processors stall on a scalar load from a longer store.
func (z *vectorizer) setIndicesAside(indices *ir.Value, at int) {
	if indices.Lanes <= 8 {
		z.write(z.inFrame(z.indexSlot+at), ir.MemI32, indices, nil)
		return
	}
	for i, half := range z.halves([]*ir.Value{indices}) {
		z.setIndicesAside(half, at+4*i*int(half.Lanes))
	}
}
