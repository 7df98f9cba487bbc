package ir

// Gang is a box of work-items that run in lock step, one in each lane, with x varying fastest. A gang that is wider
// than a vector register is divided into parts, each of which fills one register with 32-bit values.
type Gang struct {
	Size      [3]int
	PartLanes int // 0 if the gang is only analysed, and so has no parts
}

// Stride is how much an integer grows from one work-item to the next, in each dimension.
type Stride [3]int64

// Lanes is the number of work-items in the gang.
func (g Gang) Lanes() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Parts is the gang's interleave count: the number of registers that a 32-bit value takes.
func (g Gang) Parts() int { return max(1, g.Lanes()/g.PartLanes) }

// IsHalf reports whether the gang fills half of a register.
func (g Gang) IsHalf() bool { return g.Lanes() > 1 && 2*g.Lanes() == g.PartLanes }

// Place is how far a lane's work-item is from the first lane's in each dimension.
func (g Gang) Place(lane int) [3]int {
	return [3]int{lane % g.Size[0], lane / g.Size[0] % g.Size[1], lane / g.Size[0] / g.Size[1]}
}

// Count is how many gangs it takes to cover an extent in each dimension.
func (g Gang) Count(extent [3]int) (count [3]int) {
	for d := range count {
		count[d] = (extent[d] + g.Size[d] - 1) / g.Size[d]
	}
	return count
}

// Offset is how much more an integer with a stride is in a lane than in the first lane.
func (g Gang) Offset(stride Stride, lane int) int64 {
	at := g.Place(lane)
	return stride[0]*int64(at[0]) + stride[1]*int64(at[1]) + stride[2]*int64(at[2])
}

// OffsetBounds is the least and the greatest Offset among the first so many lanes, which must make a box.
func (g Gang) OffsetBounds(stride Stride, lanes int) (least, most int64) {
	for d, size := range g.Size {
		size = max(1, min(size, lanes))
		lanes /= size
		far := stride[d] * int64(size-1)
		least, most = least+min(far, 0), most+max(far, 0)
	}
	return least, most
}
