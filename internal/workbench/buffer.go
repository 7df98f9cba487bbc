package workbench

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// Buffer is a buffer or image of a session.
type Buffer struct {
	Name    string
	IsInput bool // every parameter that takes it is declared to be only read
	data    *data
}

// Bytes is the buffer's memory.
func (b Buffer) Bytes() []byte { return b.data.Bytes }

// Extent is the buffer's size in elements, with the axis that varies fastest first.
func (b Buffer) Extent() []int64 { return b.data.extent }

// Len is the number of elements.
func (b Buffer) Len() int64 { return int64(len(b.data.Bytes)) / b.data.layout.size }

// Describe gives the size and the type.
func (b Buffer) Describe() string {
	element := strings.TrimSuffix(b.data.param.TypeName, "*")
	if b.data.param.Kind == ir.ParamImage {
		element = b.data.layout.format.String()
	}
	return words.Join(b.data.extent, " x ") + " of " + element
}

// Spell gives one element of contents that the buffer has held.
func (b Buffer) Spell(contents []byte, index int64) string {
	element := contents[index*b.data.layout.size:]
	if t := b.data.param.Data; t != nil {
		return spellParts(t, element)
	}
	var numbers []string
	for _, s := range b.data.slots() {
		numbers = append(numbers, s.Spell(element[s.offset:]))
	}
	return strings.Join(numbers, ",")
}

// Component is the type of a scalar or vector element's numbers, and how many it has. For a struct it is a Record.
func (b Buffer) Component() (t array.Type, channels int, elementSize int64) {
	return b.data.layout.component, int(b.data.layout.channels), b.data.layout.size
}

// IsConstant reports whether all the elements are the same.
func (b Buffer) IsConstant() bool {
	all, size := b.data.whole(), int(b.data.layout.size)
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
func (b Buffer) Compare(want []byte, tolerance Tolerance) Difference {
	const shown = 3
	d, slots := b.data, b.data.slots()
	result := Difference{Total: b.Len()}
	if bytes.Equal(d.Bytes, want) {
		return result
	}
	low, high := slices.Clone(d.extent), make([]int64, len(d.extent))
	worst, worstAt, worstSlot, lastShown := 0.0, int64(0), 0, int64(0)
	for i := range result.Total {
		isCounted := false
		for n, s := range slots {
			at := i*d.layout.size + s.offset
			gap := Distance(s.Type, d.Bytes[at:], want[at:])
			if gap == 0 || gap <= tolerance.Absolute+tolerance.Relative*math.Abs(s.Number(want[at:])) && !math.IsInf(gap, 0) {
				continue
			}
			if gap > worst {
				worst, worstAt, worstSlot = gap, i, n
			}
			if isCounted {
				continue
			}
			if isCounted, result.Count = true, result.Count+1; result.Count <= shown {
				result.Examples, lastShown = append(result.Examples, b.example(want, i, slots, n)), i
			}
			for axis, rest := 0, i; axis < len(low); axis, rest = axis+1, rest/d.extent[axis] {
				low[axis], high[axis] = min(low[axis], rest%d.extent[axis]), max(high[axis], rest%d.extent[axis])
			}
		}
	}
	if worstAt > lastShown {
		result.Examples = append(result.Examples, "the worst: "+b.example(want, worstAt, slots, worstSlot))
	}
	result.Span = fmt.Sprintf("from [%s] to [%s]", words.Join(low, ", "), words.Join(high, ", "))
	return result
}

// Distance is how far apart two numbers are. It is infinite between a NaN and a number, and exact between large integers.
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

func (b Buffer) example(want []byte, index int64, slots []slot, n int) string {
	var place []int64
	for axis, rest := 0, index; axis < len(b.data.extent); axis, rest = axis+1, rest/b.data.extent[axis] {
		place = append(place, rest%b.data.extent[axis])
	}
	name, s := fmt.Sprintf("%s[%s]", b.Name, words.Join(place, ", ")), slots[n]
	if t := b.data.param.Data; t != nil {
		name += partAt(t, s)
	} else if len(slots) > 1 {
		name = fmt.Sprintf("channel %d of %s", n, name)
	}
	got, want := b.data.Bytes[index*b.data.layout.size+s.offset:], want[index*b.data.layout.size+s.offset:]
	text := fmt.Sprintf("%s is %s, not %s", name, s.Spell(got), s.Spell(want))
	if gap := Distance(s.Type, got, want); !math.IsInf(gap, 0) {
		text += fmt.Sprintf(": off by %.3g", gap)
	}
	return text
}

// partAt spells the way from an element to one of its numbers, such as ".pos.y" or ".taps[2]".
func partAt(t *ir.DataType, s slot) string {
	for _, field := range t.Fields {
		if within := (slot{s.offset - field.Offset, s.Type}); slices.Contains(appendSlots(nil, field.Type, 0), within) {
			return strings.TrimSuffix("."+field.Name, ".") + partAt(field.Type, within)
		}
	}
	switch {
	case t.Elem != nil:
		size := elementSize(t.Elem)
		return fmt.Sprintf("[%d]%s", s.offset/size, partAt(t.Elem, slot{s.offset % size, s.Type}))
	case t.Length > 4:
		return fmt.Sprintf(".s%x", s.offset/s.Size)
	case t.Length > 1:
		return "." + partNames(t)[s.offset/s.Size]
	}
	return ""
}
