package outlined

// Filling a kernel's fields, in order, from values of other types with the same layout.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/internal/directive/depend"
)

func (c *Call) take() unsafe.Pointer {
	c.next++
	return unsafe.Add(c.launch.Fields, c.offsets[c.next-1])
}

func (c *Call) putInts(values ...int) {
	for _, v := range values {
		*(*int)(c.take()) = v
	}
}

// Put fills a field with a value.
func Put[T any](c *Call, value T) {
	*(*T)(c.take()) = value
	if !c.setting.SharesMemory() {
		c.noteData(reflect.ValueOf(value))
	}
}

// Skip leaves fields zero.
func (c *Call) Skip(fields int) { c.next += fields }

// Point fills a field with the address of a package variable, which may be what [Global] returns.
func (c *Call) Point(variable any) {
	if c.isInitialised(variable) {
		*(*unsafe.Pointer)(c.take()) = reflect.ValueOf(variable).UnsafePointer()
		c.noteData(reflect.ValueOf(variable))
	}
}

// Share fills a field with the value of a variable, which the loop could also reach through a pointer.
func (c *Call) Share(variable any) {
	if c.isInitialised(variable) {
		v := reflect.ValueOf(variable).Elem()
		reflect.NewAt(v.Type(), c.take()).Elem().Set(v)
		c.Bound(variable)
		c.noteData(v)
	}
}

func (c *Call) isInitialised(variable any) bool {
	if variable == nil {
		c.Skip(1)
		c.serial = "it uses a package variable that is not initialised yet"
	}
	return variable != nil
}

// Bound fills no field. It takes the address of a number that the spans were worked out from.
func (c *Call) Bound(pointer any) {
	if v := reflect.ValueOf(pointer); v.Elem().Kind() <= reflect.Complex128 {
		c.launch.Read = append(c.launch.Read, depend.Span{Start: v.Pointer(), Size: int64(v.Type().Elem().Size())})
	}
}

// noteData keeps what the serial loop would need from a device.
func (c *Call) noteData(v reflect.Value) {
	if !c.setting.SharesMemory() && (v.Kind() == reflect.Slice || v.Kind() == reflect.Pointer) {
		c.data = append(c.data, execute.Clause{Motion: execute.Written, Name: "the loop's data", Value: v.Interface()})
	}
}

// Cell returns a copy of a variable that lasts as long as the call. Passing its address in place of the variable's lets
// that stay in a register or on the stack, where the serial loop wants it.
func Cell[T any](c *Call, variable *T) *T {
	if c.usedCells == len(c.cells) {
		c.cells = append(c.cells, reflect.ValueOf(new(T)))
	}
	cell := (*T)(c.cells[c.usedCells].UnsafePointer())
	*cell = *variable
	c.usedCells++
	return cell
}

// Size is that of a work-item's copy of a variable.
func Size[T any](variable *T) int { return int(unsafe.Sizeof(*variable)) }

// SizeOfElements is Size for a slice. If the loop reslices it, the copy has its capacity.
func SizeOfElements[S ~[]E, E any](slice S, isResliced bool) int {
	if isResliced {
		slice = slice[:cap(slice)]
	}
	return len(slice) * Size(unsafe.SliceData(slice))
}

// Clone copies a private slice's elements, up to its capacity if it is resliced.
func Clone[S ~[]E, E any](slice S, isResliced bool) S {
	all := slice
	if isResliced {
		all = slice[:cap(slice)]
	}
	return slices.Clone(all)[:len(slice):len(all)]
}
