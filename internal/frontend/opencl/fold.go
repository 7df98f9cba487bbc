package opencl

// Constant expressions. They are lowered like any others, into a scratch function, by a lowerer that folds what it
// can: so an operator means the same while compiling as while running.

import (
	"encoding/binary"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// evaluate lowers e into the scratch function. It returns nil if e cannot be a constant.
func (p *parser) evaluate(e *expr) []*ir.Value {
	if !e.isConstant() {
		return nil
	}
	if p.folder == nil || p.folder.NumValues() > scratchValues {
		p.folder = newLowerer(nil, &ir.Func{}, &function{})
	}
	return p.folder.value(e)
}

// scratchValues is how many values the scratch function may gather before it is replaced.
const scratchValues = 4096

// fold returns a number, vector or sampler as a constant, or nil if it is not one.
func (p *parser) fold(e *expr) *expr {
	if e.op == exprConst {
		return e
	}
	values := p.evaluate(e)
	parts := make([]*expr, len(values))
	for i, v := range values {
		if !v.IsConst() {
			return nil
		}
		parts[i] = p.node(expr{op: exprConst, typ: e.typ.component(), pos: e.pos, bits: v.Imm})
	}
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return p.node(expr{op: exprVector, typ: e.typ.plain(), pos: e.pos, list: parts})
}

func (p *parser) foldInteger(e *expr) (n int64, ok bool) {
	if !e.typ.isInteger() {
		return 0, false
	}
	if e = p.fold(e); e == nil {
		return 0, false
	}
	if e.typ.isSigned() {
		return ir.Signed(e.typ.valueType(), e.bits), true
	}
	return int64(e.bits), true
}

// foldPointer works out an address in constant memory. A plain number has no target.
func (p *parser) foldPointer(e *expr) (pointer dataPointer, ok bool) {
	if e.op == exprVariable && e.sym.data != nil && len(e.sym.data.pointers) == 1 && e.typ.has(qualConst|qualConstant) {
		return e.sym.data.pointers[0], true
	}
	values := p.evaluate(e)
	if values == nil {
		return pointer, false
	}
	base, offset := splitAddress(values[0])
	if sym, isSymbol := base.Aux.(*symbol); isSymbol {
		return dataPointer{to: sym, offset: offset}, sym.typ.space() == ir.Constant
	}
	return dataPointer{offset: offset}, base.IsConst()
}

// splitAddress takes the constant steps off a pointer.
func splitAddress(v *ir.Value) (base *ir.Value, offset int64) {
	for {
		switch {
		case v.Op == ir.OpPtrAdd && v.Args[1].IsConst():
			offset += v.Args[1].Int()
		case v.Op != ir.OpPtrField:
			return v, offset
		}
		v = v.Args[0]
	}
}

// firstVarying is the place of the first value in init that is not constant.
func (p *parser) firstVarying(init *initializer, otherwise source.Pos) source.Pos {
	if i := slices.IndexFunc(init.entries, isVarying); i >= 0 {
		return init.entries[i].value.pos
	}
	return otherwise
}

func isVarying(entry initEntry) bool {
	e := entry.value
	if e.op == exprVariable && e.sym.data != nil && e.typ.space() == ir.Constant {
		return false
	}
	return !e.isConstant()
}

// foldData returns the bytes of a t with this initialiser, or nil if it is not constant.
func (p *parser) foldData(t *ctype, init *initializer, pos source.Pos) *data {
	if slices.ContainsFunc(init.entries, isVarying) {
		return nil
	}
	p.countData(t.size(), pos)
	d := &data{bytes: make([]byte, t.size())}
	for _, entry := range init.entries {
		if init.designated {
			size := entry.value.typ.size()
			p.countData(size, pos) // it may write over other entries, so the total is not bounded by t's size
			d.forgetPointers(entry.offset, size)
		}
		if !p.foldEntry(d, entry.offset, entry.value) {
			return nil
		}
	}
	return d
}

func (p *parser) countData(bytes int64, pos source.Pos) {
	if p.dataBytes += bytes; p.dataBytes > maxConstantBytes {
		p.fatalf(pos, "the program has more than %d MiB of constant data; pass large tables as buffers", maxConstantBytes>>20)
	}
}

// forgetPointers drops the pointers that overlap some bytes.
func (d *data) forgetPointers(at, size int64) {
	for i := at - 7; i < at+size && len(d.pointers) > 0; i++ {
		delete(d.pointers, i)
	}
}

func (d *data) setPointer(at int64, pointer dataPointer) {
	if d.pointers == nil {
		d.pointers = map[int64]dataPointer{}
	}
	d.pointers[at] = pointer
}

func (p *parser) foldEntry(d *data, at int64, e *expr) bool {
	switch {
	case e.op == exprZero:
		clear(d.bytes[at : at+e.typ.size()])
	case e.op == exprVariable:
		copy(d.bytes[at:], e.sym.data.bytes)
		for offset, pointer := range e.sym.data.pointers {
			d.setPointer(at+offset, pointer)
		}
	case e.typ.isPointer():
		pointer, ok := p.foldPointer(e)
		if pointer.to != nil {
			d.setPointer(at, pointer)
			pointer.offset = 0
		}
		d.put(at, typeUlong, uint64(pointer.offset))
		return ok
	case e.op == exprConst:
		d.put(at, e.typ, e.bits)
	default:
		values := p.evaluate(e)
		for i, v := range values {
			if !v.IsConst() {
				return false
			}
			d.put(at+int64(i)*e.typ.component().size(), e.typ.component(), v.Imm)
		}
	}
	return true
}

func (d *data) put(at int64, t *ctype, bits uint64) {
	if t.kind == kindHalf {
		bits = ir.Eval(ir.OpFloatToHalf, ir.I32, ir.F32, bits, 0, 0)
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(d.bytes[at:], word[:t.size()])
}
