// Package consteval works out the values of OpenCL C's constant expressions and initialisers.
package consteval

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/irgen"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Evaluator evaluates the constants of one unit.
type Evaluator struct {
	*diag.Reporter
	folder    irgen.Folder
	dataBytes int64
}

// Components returns the bits of each component of a number, vector or sampler, or nil if it is not constant.
func (ev *Evaluator) Components(e *ast.Expr) (bits []uint64) {
	for _, v := range ev.folder.Values(e) {
		if !v.IsConst() {
			return nil
		}
		bits = append(bits, v.Imm)
	}
	return bits
}

// Integer returns the value of e, if that is an integer constant.
func (ev *Evaluator) Integer(e *ast.Expr) (n int64, ok bool) {
	if !e.Type.IsInteger() {
		return 0, false
	}
	bits := e.Bits
	if e.Op != ast.Const {
		components := ev.Components(e)
		if components == nil {
			return 0, false
		}
		bits = components[0]
	}
	if e.Type.IsSigned() {
		return ir.Signed(e.Type.ValueType(), bits), true
	}
	return int64(bits), true
}

// pointer works out an address, which may be held in a constant variable.
func (ev *Evaluator) pointer(e *ast.Expr) (_ ast.DataPointer, ok bool) {
	if e.Op == ast.Variable && e.Sym.Data != nil && len(e.Sym.Data.Pointers) == 1 &&
		e.Type.Has(types.Const|types.Constant) {
		return e.Sym.Data.Pointers[0], true
	}
	return ev.folder.Address(e)
}

// FirstNonConstant is the place of the first value in init that is not constant.
func FirstNonConstant(init *ast.Initializer, otherwise source.Pos) source.Pos {
	if i := slices.IndexFunc(init.Entries, isNonConstant); i >= 0 {
		return init.Entries[i].Value.Pos
	}
	return otherwise
}

func isNonConstant(entry ast.InitEntry) bool {
	e := entry.Value
	if e.Op == ast.Variable && e.Sym.Data != nil && e.Type.Space() == ir.Constant {
		return false
	}
	return !e.IsConstant()
}

// Data returns the bytes of a t with this initialiser, or nil if it is not constant.
func (ev *Evaluator) Data(t *types.Type, init *ast.Initializer, pos source.Pos) *ast.Data {
	if slices.ContainsFunc(init.Entries, isNonConstant) {
		return nil
	}
	ev.countData(t.Size(), pos)
	d := &ast.Data{Bytes: make([]byte, t.Size())}
	for _, entry := range init.Entries {
		if init.Designated {
			size := entry.Value.Type.Size()
			ev.countData(size, pos) // it may write over other entries, so the total is not bounded by t's size
			forgetPointers(d, entry.Offset, size)
		}
		if !ev.entry(d, entry.Offset, entry.Value) {
			return nil
		}
	}
	return d
}

func (ev *Evaluator) countData(bytes int64, pos source.Pos) {
	if ev.dataBytes += bytes; ev.dataBytes > diag.MaxConstantBytes {
		ev.Fatalf(pos, "the program has more than %d MiB of constant data; pass large tables as buffers",
			diag.MaxConstantBytes>>20)
	}
}

// forgetPointers drops the pointers that overlap some bytes.
func forgetPointers(d *ast.Data, at, size int64) {
	for i := at - 7; i < at+size && len(d.Pointers) > 0; i++ {
		delete(d.Pointers, i)
	}
}

func setPointer(d *ast.Data, at int64, pointer ast.DataPointer) {
	if d.Pointers == nil {
		d.Pointers = map[int64]ast.DataPointer{}
	}
	d.Pointers[at] = pointer
}

// entry writes one value of an initialiser, and reports whether that is constant.
func (ev *Evaluator) entry(d *ast.Data, at int64, e *ast.Expr) bool {
	switch {
	case e.Op == ast.Zero:
		clear(d.Bytes[at : at+e.Type.Size()])
	case e.Op == ast.Variable:
		copy(d.Bytes[at:], e.Sym.Data.Bytes)
		for offset, pointer := range e.Sym.Data.Pointers {
			setPointer(d, at+offset, pointer)
		}
	case e.Type.IsPointer():
		pointer, ok := ev.pointer(e)
		if pointer.To != nil {
			setPointer(d, at, pointer)
			pointer.Offset = 0
		}
		put(d, at, types.Ulong, uint64(pointer.Offset))
		return ok
	case e.Op == ast.Const:
		put(d, at, e.Type, e.Bits)
	default:
		components, t := ev.Components(e), e.Type.Component()
		for i, bits := range components {
			put(d, at+int64(i)*t.Size(), t, bits)
		}
		return components != nil
	}
	return true
}

func put(d *ast.Data, at int64, t *types.Type, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(d.Bytes[at:], word[:t.Size()])
}

// Text returns the text that e points to, if that is known while compiling.
func (ev *Evaluator) Text(e *ast.Expr) (string, bool) {
	if !e.Type.IsPointer() || e.Type.Elem.Size() != 1 {
		return "", false
	}
	pointer, ok := ev.pointer(e)
	if !ok || pointer.To == nil || pointer.To.Data == nil || !pointer.To.Type.Has(types.Const|types.Constant) ||
		uint64(pointer.Offset) > uint64(len(pointer.To.Data.Bytes)) {
		return "", false
	}
	text, _, _ := bytes.Cut(pointer.To.Data.Bytes[pointer.Offset:], []byte{0})
	ev.countData(int64(len(text)), e.Pos)
	return string(text), true
}
