package args

// This file holds the contents of a buffer or image against others.

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// IsConstant reports whether all the elements are the same.
func (d *Data) IsConstant() bool {
	all, size := d.whole(), int(d.layout.size)
	return len(all) <= size || bytes.Equal(all[size:], all[:len(all)-size])
}

// Tolerance lets a number differ from the expected one by Absolute + Relative*|expected|.
type Tolerance struct{ Absolute, Relative float64 }

// Difference is where and by how much two contents of a buffer differ.
type Difference struct {
	Count, Total int64    // of elements
	Examples     []string // the first few, and the worst if it is not among them
	Span         string   // the box that holds them all
}

// Compare holds the buffer against other contents of the same length. Padding is passed over, and NaN equals NaN.
func (d *Data) Compare(want []byte, tolerance Tolerance) Difference {
	const shown = 3
	slots := d.slots()
	result := Difference{Total: d.Len()}
	if bytes.Equal(d.Bytes, want) {
		return result
	}
	low, high := slices.Clone(d.Extent), make([]int64, len(d.Extent))
	worst, worstAt, worstSlot, lastShown := 0.0, int64(0), 0, int64(0)
	for i := range result.Total {
		isCounted := false
		for n, s := range slots {
			at := i*d.layout.size + s.offset
			gap := Distance(s.Type, d.Bytes[at:], want[at:])
			allowed := tolerance.Absolute + tolerance.Relative*math.Abs(s.Number(want[at:]))
			if gap == 0 || gap <= allowed && !math.IsInf(gap, 0) {
				continue
			}
			if gap > worst {
				worst, worstAt, worstSlot = gap, i, n
			}
			if isCounted {
				continue
			}
			isCounted = true
			result.Count++
			if result.Count <= shown {
				result.Examples, lastShown = append(result.Examples, d.example(want, i, slots, n)), i
			}
			for axis, rest := 0, i; axis < len(low); axis, rest = axis+1, rest/d.Extent[axis] {
				low[axis], high[axis] = min(low[axis], rest%d.Extent[axis]), max(high[axis], rest%d.Extent[axis])
			}
		}
	}
	if worstAt > lastShown {
		result.Examples = append(result.Examples, "the worst: "+d.example(want, worstAt, slots, worstSlot))
	}
	result.Span = fmt.Sprintf("from [%s] to [%s]", words.Join(low, ", "), words.Join(high, ", "))
	return result
}

// Distance is how far apart two numbers are. It is infinite from a NaN to a number, and exact for large integers.
func Distance(t array.Type, got, want []byte) float64 {
	if t.Kind != array.Float {
		x, y := t.Bits(got), t.Bits(want)
		if t.Kind == array.Int {
			x, y = x^1<<63, y^1<<63
		}
		return float64(max(x, y) - min(x, y))
	}
	switch x, y := t.Float(got), t.Float(want); {
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0
	case math.IsNaN(x) || math.IsNaN(y):
		return math.Inf(1)
	default:
		return math.Abs(x - y)
	}
}

func (d *Data) example(want []byte, index int64, slots []slot, n int) string {
	var place []int64
	for axis, rest := 0, index; axis < len(d.Extent); axis, rest = axis+1, rest/d.Extent[axis] {
		place = append(place, rest%d.Extent[axis])
	}
	name, s := fmt.Sprintf("%s[%s]", d.Name, words.Join(place, ", ")), slots[n]
	if t := d.Param.Data; t != nil {
		parts := partsOf(t)
		if i := slices.IndexFunc(parts, func(p part) bool { return p.slot == s }); i >= 0 {
			name += parts[i].paths[0]
		}
	} else if len(slots) > 1 {
		name = fmt.Sprintf("channel %d of %s", n, name)
	}
	got, want := d.Bytes[index*d.layout.size+s.offset:], want[index*d.layout.size+s.offset:]
	text := fmt.Sprintf("%s is %s, not %s", name, s.Spell(got), s.Spell(want))
	if gap := Distance(s.Type, got, want); !math.IsInf(gap, 0) {
		text += fmt.Sprintf(": off by %.3g", gap)
	}
	return text
}
