package check

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// The kinds of site at which Go's own rules end a work-item. Site.Note names what was used, where that is known.
const (
	// IndexRange is reported as OutOfBounds. The details are the index, the length and, for a coordinate of a
	// buffer, its dimension plus one.
	IndexRange = "index-range"
	// SliceRange is reported as OutOfBounds. The details are the two bounds and the most that they may be.
	SliceRange = "slice-range"
	// NilPointer is reported as NullPointer.
	NilPointer = "nil-pointer"
	// ZeroDivisor is reported as DivisionByZero.
	ZeroDivisor = "zero-divisor"
)

func (c *Collector) goWording(fault *Fault) (w wording, ok bool) {
	details, of, remedy := fault.Details, "", ""
	if fault.Site == nil {
		return w, false
	}
	if fault.Site.Note != "" {
		of = " for " + fault.Site.Note
	}
	switch fault.Site.Kind {
	case IndexRange:
		index := [...]string{"index", "x =", "y =", "z ="}[details[2]&3]
		size := [...]string{"length", "width", "height", "depth"}[details[2]&3]
		w.message = fmt.Sprintf("%s %d is out of range%s with %s %d", index, details[0], of, size, details[1])
		remedy = "test the index first, or launch a range that fits the data"
		if hasWrapped(details[0], details[1]) {
			remedy = wrappedIndex(details[0]) + ": compute it in int"
		}
	case SliceRange:
		w.message = fmt.Sprintf("slice bounds [%d:%d] are out of range%s with capacity %d", details[0], details[1], of,
			details[2])
		remedy = "keep the bounds in order, and within the slice"
	case NilPointer:
		w.message, remedy = "the pointer"+of+" is nil", "test the pointer before using it, or make sure that it is set"
	case ZeroDivisor:
		w.message, remedy = "an integer is divided by zero", "test the divisor first"
	default:
		return w, false
	}
	if c.launch.Iteration != nil { // the serial loop would have panicked too, and its author knows the remedy
		w.unit = "time"
		return w, true
	}
	w.unit, w.advice = "work-item", []string{"the work-item ended here: " + remedy}
	return w, true
}

// KindOfError is the kind of finding for an error of Go's runtime, which has no types to tell them apart.
func KindOfError(text string) string {
	switch {
	case strings.Contains(text, "out of range"), strings.Contains(text, "cannot convert slice"):
		return OutOfBounds
	case strings.Contains(text, "nil pointer"):
		return NullPointer
	case strings.Contains(text, "divide by zero"):
		return DivisionByZero
	}
	return Panic
}

// panicked words the value of a panic.
func panicked(value any) wording { return wording{message: fmt.Sprintf("%+v", value), unit: "time"} }

func (c *Collector) valueOfPanic(fault *Fault) any {
	format := fault.Site.Value
	if format == nil {
		return fault.Site.Note
	} else if !format.IsPiece {
		return format.Decode(lists.Map(fault.Details[:], func(detail int64) uint64 { return uint64(detail) }))
	} else if words, found := c.printer.PanicWords(format, c.launch.GlobalID(fault.Group, fault.Item)); found {
		return format.Decode(words)
	}
	return fault.Site.Note
}
