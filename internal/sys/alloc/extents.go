package alloc

import (
	"cmp"
	"slices"
)

// Extent is a contiguous part of a range.
type Extent struct{ At, Size int64 }

// End is the offset after the extent.
func (e Extent) End() int64 { return e.At + e.Size }

// FreeList shares out a range that has no end, by first fit. The zero value has all of it free.
type FreeList struct {
	gaps []Extent // in order
	top  int64    // all from here on is free, and in no gap
}

// Top is the end of all that is taken.
func (f *FreeList) Top() int64 { return f.top }

// Take returns the lowest free extent of a size.
func (f *FreeList) Take(size int64) Extent {
	i := slices.IndexFunc(f.gaps, func(gap Extent) bool { return gap.Size >= size })
	if i < 0 {
		f.top += size
		return Extent{f.top - size, size}
	}
	taken := Extent{f.gaps[i].At, size}
	if f.gaps[i] = (Extent{taken.End(), f.gaps[i].Size - size}); f.gaps[i].Size == 0 {
		f.gaps = slices.Delete(f.gaps, i, i+1)
	}
	return taken
}

// Give takes back what Take returned, or a part of that.
func (f *FreeList) Give(e Extent) {
	first, _ := slices.BinarySearchFunc(f.gaps, e.At, func(gap Extent, at int64) int { return cmp.Compare(gap.At, at) })
	end := first
	if end < len(f.gaps) && f.gaps[end].At == e.End() {
		e.Size, end = e.Size+f.gaps[end].Size, end+1
	}
	if first > 0 && f.gaps[first-1].End() == e.At {
		e, first = Extent{f.gaps[first-1].At, f.gaps[first-1].Size + e.Size}, first-1
	}
	if e.End() == f.top {
		f.gaps, f.top = f.gaps[:first], e.At
	} else {
		f.gaps = slices.Replace(f.gaps, first, end, e)
	}
}
