package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxOpenWindows bounds the windows that each access is compared with.
const maxOpenWindows = 64

// window is an aligned piece of memory that loads, or stores, of one size have touched under one guard.
type window struct {
	op           ir.Op
	object       *ir.Object
	base, guard  *ir.Value // either may be nil
	start, bytes int64     // from the base
	element      int
	invariant    bool
}

// bundle is the accesses to a window that can be moved next to one another, in the order of the code.
type bundle struct {
	window
	accesses []*ir.Value
}

// vectoriseAccesses joins the accesses that fall into one aligned piece of up to 16 bytes. Where a warp's threads are
// far apart in memory, each access costs as much as there are threads, however wide it is.
//
//	s += a[4*i] + a[4*i+1] + a[4*i+2] + a[4*i+3];
//	=>
//	x, y, z, w = load4(&a[4*i]); s += x + y + z + w;
func (l *lowering) vectoriseAccesses() bool {
	alignment, made := analysis.FindAlignment(l.Func, [3]uint8{}), map[*ir.Value]bundle{}
	for _, block := range l.Func.Blocks {
		for _, whole := range l.findBundles(block, alignment) {
			for _, part := range l.split(whole) {
				for _, v := range part.accesses {
					made[v] = part
				}
			}
		}
	}
	words := map[*ir.Value][]*ir.Value{} // by the first load of their bundle
	return build.Replace(l.Func, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		u, joined := made[v]
		switch {
		case !joined:
			return nil, false
		case v.Op == ir.OpLoad:
			if v == u.accesses[0] {
				words[v] = u.load(b)
			}
			return u.unpack(b, words[u.accesses[0]], v), true
		case v == u.accesses[len(u.accesses)-1]:
			u.store(b)
		}
		return nil, true
	})
}

func (l *lowering) findBundles(block *ir.Block, alignment analysis.Alignment) (closed []bundle) {
	var open []bundle
	for _, v := range block.Values {
		if !v.IsAccess() && !analysis.Synchronises(v) {
			continue
		}
		open = slices.DeleteFunc(open, func(u bundle) bool {
			ends := len(open) > maxOpenWindows || analysis.Synchronises(v) || l.separates(v, u)
			if ends {
				closed = append(closed, u)
			}
			return ends
		})
		if analysis.Synchronises(v) || v.Access().Object == l.log {
			continue
		}
		w := l.windowOf(v, alignment)
		if i := slices.IndexFunc(open, func(u bundle) bool { return u.window == w }); i >= 0 {
			open[i].accesses = append(open[i].accesses, v)
		} else if w.bytes > v.AccessBytes() {
			open = append(open, bundle{w, []*ir.Value{v}})
		}
	}
	return append(closed, open...)
}

// separates reports whether an access keeps a bundle's later loads from moving up, or its stores from moving down.
func (l *lowering) separates(v *ir.Value, u bundle) bool {
	if u.op == ir.OpStore {
		return slices.ContainsFunc(u.accesses, func(store *ir.Value) bool { return l.Facts.MayClash(v, store) })
	}
	if v.Op == ir.OpLoad || u.invariant || !l.Facts.MayOverlap(v.Access().Object, u.object) {
		return false
	}
	base, at := analysis.SplitAddress(v.Args[0])
	return v.Access().Object != u.object || base != u.base || at < u.start+u.bytes && u.start < at+v.AccessBytes()
}

func (l *lowering) windowOf(v *ir.Value, alignment analysis.Alignment) window {
	object := v.Access().Object
	base, at := analysis.SplitAddress(v.Args[0])
	bytes := l.alignmentOf(object)
	if base != nil {
		bytes = min(bytes, 1<<min(alignment.Of(base), 8))
	}
	return window{v.Op, object, base, Guard(v), at &^ (bytes - 1), bytes, v.Mem.Bytes(), v.Access().Invariant}
}

// place is where an access starts in the window.
func (w window) place(v *ir.Value) int64 {
	_, at := analysis.SplitAddress(v.Args[0])
	return at - w.start
}

// split halves a bundle until each part can be one access. Stores must fill their window. Loads may leave gaps, but
// must not reach past the end of their object.
func (l *lowering) split(u bundle) []bundle {
	if len(u.accesses) < 2 {
		return nil
	}
	half := u.bytes / 2
	halves, touched := [2]bundle{{window: u.window}, {window: u.window}}, 0
	halves[0].bytes, halves[1].bytes, halves[1].start = half, half, u.start+half
	for _, v := range u.accesses {
		touched |= (1<<v.AccessBytes() - 1) << u.place(v)
		if part := &halves[u.place(v)/half]; v.AccessBytes() < half {
			part.accesses = append(part.accesses, v)
		}
	}
	size, known := l.Facts.Size(u.object)
	isInside := touched>>(u.bytes-1) != 0 || known && size%u.bytes == 0
	if touched == 1<<u.bytes-1 || u.op == ir.OpLoad && isInside && touched>>half != 0 && touched&(1<<half-1) != 0 {
		return []bundle{u}
	}
	return append(l.split(halves[0]), l.split(halves[1])...)
}

// word is what the joined access moves one to four of.
func (u bundle) word() ir.Mem {
	switch {
	case u.element >= 4:
		return u.accesses[0].Mem
	case u.bytes == 2:
		return ir.MemU16
	}
	return ir.MemI32
}

func (u bundle) operands(b *ir.Builder) (offset *ir.Value, access *ir.Access) {
	return build.ArithImm(b, ir.OpAdd, cmp.Or(u.base, b.Int(ir.I64, 0)), u.start),
		&ir.Access{Object: u.object, Align: u.bytes, Invariant: u.invariant}
}

func (u bundle) load(b *ir.Builder) []*ir.Value {
	offset, access := u.operands(b)
	words := b.Load(u.word(), int(u.bytes)/u.word().Bytes(), offset, access, 0)
	guarded(words[0].Args[0], u.guard)
	return words
}

// unpack gives the results of one of the bundle's loads.
func (u bundle) unpack(b *ir.Builder, words []*ir.Value, load *ir.Value) (results []*ir.Value) {
	for i := range int(load.Count) {
		at, size := int(u.place(load))+i*u.element, u.word().Bytes()
		x := words[at/size]
		if u.element < 4 {
			x = build.LowElement(b, load.Mem, build.ArithImm(b, ir.OpShrU, x, int64(at%size*8)))
		}
		results = append(results, build.Bitcast(b, load.Mem.Type(), x))
	}
	return results
}

func (u bundle) store(b *ir.Builder) {
	mem := u.word()
	words := slices.Repeat([]*ir.Value{b.Const(mem.Type(), 0)}, int(u.bytes)/mem.Bytes())
	for _, store := range u.accesses {
		for i, x := range Operands(store) {
			at := int(u.place(store)) + i*u.element
			word := &words[at/mem.Bytes()]
			if u.element < 4 {
				x = build.ArithImm(b, ir.OpShl, build.ArithImm(b, ir.OpAnd, x, 1<<(8*u.element)-1), int64(at%4*8))
				x = build.Arith(b, ir.OpOr, x, *word)
			}
			*word = build.Bitcast(b, mem.Type(), x)
		}
	}
	offset, access := u.operands(b)
	guarded(b.Store(mem, offset, words, access, 0), u.guard)
}
