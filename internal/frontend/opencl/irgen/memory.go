package irgen

// Loading, storing, copying and clearing.

import (
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// memory emits the accesses to places.
type memory struct{ *builder }

// place is memory at an address, or else adjacent IR variables.
type place struct {
	typ      *types.Type // of the whole, before lanes or index narrow it
	pos      source.Pos
	address  *ir.Value
	align    int64
	padding  int64 // as in ir.Access
	bytewise bool  // a word that may hold several fields, each of which is inside its object or not
	firstVar int
	lanes    []uint8   // if not nil, only these components
	index    *ir.Value // if not nil, only this one of those
}

// noLane stands for a component that a vector does not have.
const noLane = 16

func (m *memory) placeAt(t *types.Type, address *ir.Value, align int64) place {
	return place{typ: t, pos: m.At, address: address, align: align}
}

// part is the t that lies offset bytes into whole.
func (m *memory) part(whole place, t *types.Type, offset int64) place {
	align := min(whole.align, t.Alignment())
	if offset != 0 {
		align = min(align, offset&-offset)
	}
	t = t.Qualified(whole.typ.Quals & types.Volatile)
	return place{
		typ: t, pos: whole.pos, address: m.offset(whole.address, offset), align: align,
		padding: whole.padding, bytewise: whole.bytewise,
	}
}

func (m *memory) access(align int64) *ir.Access {
	shared := &m.linker.accesses[log2(align)]
	if *shared == nil {
		*shared = &ir.Access{Align: align}
	}
	return *shared
}

func (at *place) flags() ir.Flags {
	if at.typ.Has(types.Volatile) {
		return ir.Volatile
	}
	return 0
}

// runs calls visit for each run of adjacent components that the place touches.
func (at *place) runs(visit func(first, count int)) {
	width := at.typ.Width()
	wanted := 1<<width - 1
	if at.lanes != nil {
		wanted = 0
		for _, lane := range at.lanes {
			wanted |= 1 << lane
		}
	}
	for first := 0; first < width; first++ {
		count := 0
		for first+count < width && wanted&(1<<(first+count)) != 0 {
			count++
		}
		if count > 0 {
			visit(first, count)
			first += count
		}
	}
}

// run gives the address of some adjacent components, and how to access them.
func (m *memory) run(at *place, first, count int) (*ir.Value, *ir.Access) {
	size, align := at.typ.Component().Size(), at.align
	if count < at.typ.Width() {
		align = min(align, size)
	}
	access := m.access(align)
	if at.bytewise {
		access = &ir.Access{Align: align, Grain: 1}
	}
	return m.offset(at.address, int64(first)*size), access
}

func (m *memory) load(at place) []*ir.Value {
	if at.typ.IsAggregate() {
		return m.one(at.address)
	}
	m.At = at.pos
	values := m.values(at.typ.Width())
	at.runs(func(first, count int) {
		run := values[first : first+count]
		if at.address == nil {
			for i := range run {
				run[i] = m.Get(at.firstVar + first + i)
			}
			return
		}
		address, access := m.run(&at, first, count)
		copy(run, m.Load(at.typ.Mem(), count, address, access, at.flags()))
	})
	if at.lanes != nil {
		values = m.pick(values, at.lanes, at.typ.ValueType())
	}
	if at.index != nil {
		values = m.one(m.pickLane(values, at.index))
	}
	return values
}

func (m *memory) store(at place, values []*ir.Value) {
	m.At = at.pos
	if index := at.index; index != nil {
		at.index = nil
		x := values[0]
		values = m.load(at)
		for i, old := range values {
			values[i] = m.selectValue(m.op(ir.OpEq, index, m.Int(ir.I64, int64(i))), x, old)
		}
	}
	if at.lanes != nil {
		spread := m.values(noLane + 1)
		for i, lane := range at.lanes {
			spread[lane] = values[i]
		}
		values = spread
	}
	at.runs(func(first, count int) {
		run := values[first : first+count]
		if at.address == nil {
			for i, v := range run {
				m.Set(at.firstVar+first+i, v)
			}
			return
		}
		address, access := m.run(&at, first, count)
		if at.padding != 0 {
			access = &ir.Access{Align: access.Align, Grain: access.Grain, Padding: at.padding >> first}
		}
		m.Store(at.typ.Mem(), address, run, access, at.flags())
	})
}

func (m *memory) copy(to, from place) {
	m.eachLeaf([]place{to, from}, func(leaves []place) { m.store(leaves[0], m.load(leaves[1])) })
}

func (m *memory) zero(to place) {
	m.eachLeaf([]place{to}, func(leaves []place) {
		t := leaves[0].typ
		m.store(leaves[0], m.repeat(m.Const(t.ValueType(), 0), t.Width()))
	})
}

// eachLeaf walks places of one type side by side.
func (m *memory) eachLeaf(places []place, visit func([]place)) {
	m.checkSize()
	t := places[0].typ
	word := types.WordOf(t.Plain().Alignment())
	switch {
	case t.Size() == 0:
	case !t.IsAggregate():
		visit(places)
	case t.Kind == types.KindArray && t.Leaves() > types.MaxUnrolledLeaves:
		m.eachElement(places, visit)
	case t.Kind == types.KindArray:
		for i := range t.Length {
			m.eachLeaf(m.parts(places, t.Elem, i*t.Elem.Size()), visit)
		}
	case t.Record.IsUnion, t.CopyCost() > types.MaxCopyCost:
		words := m.parts(places, types.ArrayOf(word, t.Size()/word.Size()), 0)
		for i := range words {
			words[i].bytewise = true
		}
		if t.HasGaps() {
			words[0].padding = 1
		}
		m.eachLeaf(words, visit)
	default:
		for _, f := range t.Record.Fields {
			m.eachLeaf(m.parts(places, f.Type, f.Offset), visit)
		}
	}
}

func (m *memory) parts(places []place, t *types.Type, offset int64) []place {
	parts := make([]place, len(places))
	for i, whole := range places {
		parts[i] = m.part(whole, t, offset)
	}
	return parts
}

// eachElement walks arrays in a loop.
func (m *memory) eachElement(arrays []place, visit func([]place)) {
	m.At = arrays[0].pos
	elem := arrays[0].typ.Innermost()
	m.countedLoop(m.Int(ir.I64, arrays[0].typ.Size()/elem.Size()), func(index *ir.Value) {
		elements := m.parts(arrays, elem, 0)
		for i := range elements {
			elements[i].address = m.step(elements[i].address, index, elem.Size())
		}
		m.eachLeaf(elements, visit)
	})
}
