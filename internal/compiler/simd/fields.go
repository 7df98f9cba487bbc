package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Loads of neighbouring fields at an index that comes from data each keep a check, and so would each be a gather.
// One load of the whole record serves the lanes in which all of it lies in the buffer. The others take the loads
// as they were, out of the way.

const (
	maxRecordElements = 16
	// maxOpenRecords bounds the search for a load's neighbours.
	maxOpenRecords = 16
)

// field is a checked load at extend(index+lead)*unit + some constant that is not negative.
type field struct {
	load, index    *ir.Value
	lead, unit, at int64 // at is the offset when index is zero
}

// record is fields of one object, index and unit.
type record struct {
	fields      []field
	least, most int64 // the first byte of any, and one past the last
	inside      *ir.Value
	elements    []*ir.Value
}

// joinFields reports whether it changed f.
func (p *plan) joinFields(f *ir.Func) bool {
	records := map[*ir.Value]*record{}
	for _, b := range f.Blocks {
		for _, r := range p.findRecords(b) {
			for _, field := range r.fields {
				records[field.load] = r
			}
		}
	}
	if len(records) == 0 {
		return false
	}
	loaded := map[*ir.Value][]*ir.Value{}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		switch r := records[v]; {
		case r != nil:
			if r.inside == nil {
				size, _ := p.Facts.Size(v.Access().Object)
				r.read(b, size)
			}
			loaded[v] = r.take(b, v)
		case v.Op == ir.OpExtract && loaded[v.Args[0]] != nil:
			v.ReplaceWith(loaded[v.Args[0]][v.Imm])
		default:
			b.Block.Append(v)
		}
	})
	return true
}

// findRecords returns the records that repay a load of their own.
func (p *plan) findRecords(b *ir.Block) (records []*record) {
	for _, v := range b.Values {
		f, ok := p.fieldOf(v)
		if ok && !slices.ContainsFunc(records[max(0, len(records)-maxOpenRecords):], func(r *record) bool { return r.add(f) }) {
			records = append(records, &record{fields: []field{f}, least: f.at, most: f.at + v.AccessBytes()})
		}
	}
	return slices.DeleteFunc(records, func(r *record) bool {
		first := r.fields[0]
		size, _ := p.Facts.Size(first.load.Access().Object)
		// A piece costs about as much as two gathers, and a word as much as one.
		needed := (r.most - r.least + 3) / 4
		if first.load.Mem.Bytes() >= 4 {
			needed = 2 * ((r.most - r.least + pieceBytes - 1) / pieceBytes)
		}
		return int64(len(r.fields)) <= needed || r.most-r.leastLead()*first.unit > size
	})
}

func (p *plan) fieldOf(v *ir.Value) (field, bool) {
	if v.Op != ir.OpLoad || v.Flags != ir.Checked || v.Block.Cold || v.Access().Object.Space == ir.Private || p.shapes.writers.MayChange(v) {
		return field{}, false
	}
	extension, unit, constant := soleIndex(v.Args[0])
	if size, known := p.Facts.Size(v.Access().Object); !known || size >= maxReach*4 || extension == nil || constant < 0 {
		return field{}, false
	}
	index, lead := splitConstant(extension.Args[0])
	return field{v, index, lead, unit, lead*unit + constant}, index != nil && p.shapes.comesFromData(index, 6)
}

// comesFromData reports whether an integer differs between lanes in a way that the ids do not explain.
func (a *uniformity) comesFromData(v *ir.Value, depth int) bool {
	if depth == 0 || a.of(v).kind != varying {
		return false
	}
	return v.Effect() != ir.Pure || v.Op == ir.OpFToS ||
		slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return a.comesFromData(arg, depth-1) })
}

// add takes a field in, if it belongs.
func (r *record) add(f field) bool {
	first, mem := r.fields[0], f.load.Mem
	size, least, most := int64(mem.Bytes()), min(r.least, f.at), max(r.most, f.at+f.load.AccessBytes())
	if f.index != first.index || f.unit != first.unit || f.load.Access().Object != first.load.Access().Object ||
		mem != first.load.Mem && (size < 4 || mem.Bytes() != first.load.Mem.Bytes()) ||
		(f.at-first.at)%size != 0 || most-least > maxRecordElements*size {
		return false
	}
	r.fields, r.least, r.most = append(r.fields, f), least, most
	return true
}

func (r *record) leastLead() int64 {
	lead := r.fields[0].lead
	for _, f := range r.fields {
		lead = min(lead, f.lead)
	}
	return lead
}

// read loads the record. Where it is inside, every field's index is small and not negative, so none has wrapped.
func (r *record) read(b *ir.Builder, objectSize int64) {
	first, lead := r.fields[0], r.leastLead()
	index := b.Op(ir.OpAdd, first.index, b.Int(ir.I32, lead))
	r.inside = b.Op(ir.OpLtU, index, b.Int(ir.I32, (objectSize-(r.most-lead*first.unit))/first.unit+1))
	index = resize(b, ir.I64, b.Op(ir.OpSelect, r.inside, index, b.Int(ir.I32, 0)))
	offset := b.Op(ir.OpAdd, b.Op(ir.OpMul, index, b.Int(ir.I64, first.unit)), b.Int(ir.I64, r.least-lead*first.unit))
	mem := first.load.Mem
	r.elements = b.Load(mem, int(r.most-r.least)/mem.Bytes(), offset, &ir.Access{Align: 1, Object: first.load.Access().Object}, 0)
}

// take builds the elements of one of the record's loads.
func (r *record) take(b *ir.Builder, load *ir.Value) []*ir.Value {
	f := r.fields[slices.IndexFunc(r.fields, func(f field) bool { return f.load == load })]
	elements := slices.Clone(r.elements[int(f.at-r.least)/load.Mem.Bytes():][:load.Count])
	for i, x := range elements {
		if x.Type != load.Mem.Type() {
			elements[i] = b.Emit(ir.OpBitcast, load.Mem.Type(), x)
		}
	}
	alone, rest := b.NewBlock(), b.NewBlock()
	b.Block.BranchTo(r.inside, rest, alone)
	b.Block, alone.Cold = alone, true
	checked := b.Load(load.Mem, int(load.Count), load.Args[0], load.Access(), load.Flags)
	alone.JumpTo(rest)
	b.Block = rest
	for i, x := range elements {
		elements[i] = b.Emit(ir.OpPhi, x.Type, x, checked[i])
	}
	return elements
}
