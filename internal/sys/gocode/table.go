package gocode

// The program's table of functions and lines, which package debug/gosym reads from files. Package runtime gives a
// line for an address, but neither the list of functions nor the sizes of their frames.

import (
	"encoding/binary"
	"iter"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"unsafe"
)

// tableMagic stands for the layout of header and function, which is that of Go 1.20 and later.
const tableMagic = 0xfffffff1

// header starts the table. Its offsets count from there.
type header struct {
	magic     uint32
	_         [2]byte
	quantum   uint8 // the unit of code sizes
	_         uint8
	functions int
	_         [2]uintptr
	names     uintptr
	_         [2]uintptr
	values    uintptr
	index     uintptr
}

// function is what a *runtime.Func points to. Its offsets count from the header's names and values.
type function struct {
	_          uint32
	name       int32
	_          [2]uint32
	frameSizes uint32
	_          uint32
	lines      uint32
}

func (f *function) public() *runtime.Func { return (*runtime.Func)(unsafe.Pointer(f)) }

type table struct {
	*header
	byFile map[string][]*function // without the file's folder
}

// ownTable has no functions if the layout is another.
var ownTable = sync.OnceValue(func() table {
	t := table{findHeader(), map[string][]*function{}}
	if t.header == nil {
		return t
	}
	for _, entry := range unsafe.Slice((*struct{ _, offset uint32 })(t.at(t.index)), t.functions) {
		f := (*function)(t.at(t.index + uintptr(entry.offset)))
		file, _ := f.public().FileLine(f.public().Entry())
		t.byFile[path.Base(file)] = append(t.byFile[path.Base(file)], f)
	}
	return t
})

// findHeader goes from a function's name to the first name, which closely follows the header.
func findHeader() *header {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	known := runtime.FuncForPC(reflect.ValueOf(runtime.GC).Pointer())
	names := unsafe.Add(unsafe.Pointer(unsafe.StringData(known.Name())), -(*function)(unsafe.Pointer(known)).name)
	for back := unsafe.Sizeof(header{}); back <= 256; back += unsafe.Alignof(header{}) {
		if h := (*header)(unsafe.Add(names, -int(back))); h.magic == tableMagic && h.names == back {
			return h
		}
	}
	return nil
}

func (h *header) at(offset uintptr) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(h), offset) }

// symbol is a function's name with its type arguments, which runtime.Func leaves out.
func (h *header) symbol(f *function) string {
	start, length := h.at(h.names+uintptr(f.name)), 0
	for *(*byte)(unsafe.Add(start, length)) != 0 {
		length++
	}
	return unsafe.String((*byte)(start), length)
}

// run is code that has one value in a list of them.
type run struct {
	start, end uintptr
	value      int64
}

// runs decodes one of a function's lists, in which a change of the value alternates with the size of a run.
func (h *header) runs(f *function, offset uint32) iter.Seq[run] {
	return func(yield func(run) bool) {
		rest := unsafe.Slice((*byte)(h.at(h.values)), h.index-h.values)[offset:]
		for r, isFirst := (run{end: f.public().Entry(), value: -1}), true; offset != 0; isFirst = false {
			change, n := binary.Varint(rest)
			if change == 0 && !isFirst {
				return
			}
			size, m := binary.Uvarint(rest[n:])
			r, rest = run{r.end, r.end + uintptr(size)*uintptr(h.quantum), r.value + change}, rest[n+m:]
			if !yield(r) {
				return
			}
		}
	}
}
