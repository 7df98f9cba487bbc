package sanitize

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// An unset value may be copied and computed with. It is a fault once it steers a branch, forms an address or
// reaches global memory. Memory that can hold one has a shadow of its own size, with the marks of what it holds.

const (
	roleUnset  = "unset"
	maxOrigins = 255 // the last stands for all the rest
)

type unsetChecker struct {
	*sanitizer
	dominators *ir.DomTree
	memory     map[*ir.Object]*shadow
	details    []detail    // by ID
	marks      []*ir.Value // by ID
	loaded     map[*ir.Value][]*ir.Value
	origins    []*ir.Site // by number, less one
	numbers    map[origin]uint64
	sites      []*ir.Site
}

// origin is a variable or object that starts unset.
type origin struct {
	name   string
	pos    source.Pos
	object *ir.Object
}

func (s *sanitizer) checkUninitialized() {
	u := &unsetChecker{
		sanitizer: s, dominators: ir.Dominators(s.Func), marks: make([]*ir.Value, s.Func.NumValues()),
		memory: map[*ir.Object]*shadow{}, loaded: map[*ir.Value][]*ir.Value{}, numbers: map[origin]uint64{},
	}
	for _, object := range s.lowered.Objects {
		if object.IsShadow {
			continue
		}
		if object.Space == ir.Private || object.Space == ir.Local || object.IsParam && s.launch.Args[object.Param].Unset != nil {
			u.memory[object] = s.newShadow(object, roleUnset, 1, 1, uint32(u.markFrom(origin{object.Name, object.Pos, object})))
		}
	}
	u.findDetails()
	var phis, unset []*ir.Value
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		u.rewrite(b, v)
		if v.Op == ir.OpUninit {
			unset = append(unset, v)
		} else if v.Op == ir.OpPhi && u.details[v.ID] != alwaysSet {
			phis = append(phis, v)
		}
	})
	for _, phi := range phis {
		u.finishPhi(phi)
	}
	u.checkBranches()
	for _, v := range unset {
		v.ReplaceWith(s.Func.Const(v.Type, 0))
	}
	for _, site := range u.sites {
		site.Peers = u.origins
	}
}

// markFrom gives the bytewise mark of what comes from an origin.
func (u *unsetChecker) markFrom(o origin) uint64 {
	if u.numbers[o] == 0 {
		if len(u.origins) == maxOrigins-1 {
			return maxOrigins * everyByte
		}
		u.origins = append(u.origins, &ir.Site{Kind: check.Uninitialized, Pos: o.pos, Object: o.object, Note: o.name})
		u.numbers[o] = uint64(len(u.origins))
	}
	return u.numbers[o] * everyByte
}

func (u *unsetChecker) rewrite(b *ir.Builder, v *ir.Value) {
	d := u.details[v.ID]
	switch {
	case v.IsAccess():
		u.access(b, v)
		return
	case v.Op == ir.OpExtract:
		if d != alwaysSet {
			u.marks[v.ID] = u.loaded[v.Args[0]][v.Imm]
		}
	case v.Op == ir.OpFault:
		// What the fault is about may only be wrong for being unset.
		switch site := v.Aux.(*ir.Site); site.Kind {
		case check.DivisionByZero:
			u.report(b, v.Args[0], check.UsedAsDivisor, nil)
		case check.NullPointer:
			u.report(b, v.Args[1], check.UsedAsPointer, nil)
		case check.ImageBounds:
			u.report(b, v.Args[0], check.UsedAsIndex, site.Object)
		}
	case d == alwaysSet || v.Type == ir.Void:
	case v.Op == ir.OpPhi:
		u.marks[v.ID] = b.Emit(ir.OpPhi, markType(v.Type, d))
	case v.Op == ir.OpUninit:
		name, _ := v.Aux.(string)
		u.marks[v.ID] = b.Const(markType(v.Type, d), u.markFrom(origin{name: name, pos: v.Pos}))
	default:
		u.marks[v.ID] = u.propagate(b, v)
	}
	b.Block.Append(v)
}

func (u *unsetChecker) finishPhi(phi *ir.Value) {
	mark, cond := u.marks[phi.ID], u.steering(phi)
	for i, arg := range phi.Args {
		b := ir.NewBuilder(phi.Block.Preds[i])
		x := u.markOf(b, arg, u.details[phi.ID])
		if cond != nil {
			x = either(b, x, u.spread(b, cond, phi))
		}
		mark.Args = append(mark.Args, x)
	}
}

func (u *unsetChecker) checkBranches() {
	for _, block := range u.Func.Blocks {
		if block.Cond != nil && !block.Library {
			b := ir.NewBuilder(block)
			if b.At = block.Cond.Pos; !b.At.IsKnown() {
				b.At = block.Pos
			}
			u.report(b, block.Cond, check.UsedInBranch, nil)
		}
	}
}

// report appends a fault for when v is unset.
func (u *unsetChecker) report(b *ir.Builder, v *ir.Value, use string, object *ir.Object) {
	u.reportMark(b, u.markOf(b, v, whole), use, object)
}

func (u *unsetChecker) reportMark(b *ir.Builder, mark *ir.Value, use string, object *ir.Object) {
	if !isZero(mark) {
		site := &ir.Site{Kind: check.Uninitialized, Pos: b.At, Object: object, Note: use}
		u.sites = append(u.sites, site)
		build.Fault(b, build.ArithImm(b, ir.OpNe, mark, 0), site, mark)
	}
}

// access puts the shadow's store before the data's and its load after, so that a work-item that has seen the
// data of another group sees the mark too.
func (u *unsetChecker) access(b *ir.Builder, v *ir.Value) {
	object := v.Access().Object
	if !isLibraryTable(v) {
		u.report(b, v.Args[0], check.UsedAsIndex, object)
	}
	switch made := u.memory[object]; v.Op {
	case ir.OpLoad:
		b.Block.Append(v)
		if made != nil {
			u.loaded[v] = u.loadMarks(b, v, made)
		} else if u.details[v.ID] != alwaysSet {
			for range v.Count {
				u.loaded[v] = append(u.loaded[v], u.markOf(b, v.Args[0], whole))
			}
		}
	case ir.OpStore:
		u.storeMarks(b, v, made, u.storedMarks(b, v))
		b.Block.Append(v)
	default:
		u.atomic(b, v, made)
	}
}

func markMem(mem ir.Mem) ir.Mem {
	return [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16, 4: ir.MemI32, 8: ir.MemI64}[mem.Bytes()]
}

func (u *unsetChecker) loadMarks(b *ir.Builder, v *ir.Value, made *shadow) []*ir.Value {
	access, flags := u.accessLike(v, made.Object, v.Access().Align)
	access.Grain = v.Access().Grain
	marks := b.Load(markMem(v.Mem), int(max(v.Count, 1)), v.Args[0], access, flags|v.Flags&ir.Volatile)
	if made.Space == ir.Global { // the host's marks do not know their buffer's number
		for i, mark := range marks {
			marks[i] = build.ArithImm(b, ir.OpAnd, nonzeroBytes(b, mark), int64(uint64(made.fill)<<32|uint64(made.fill)))
		}
	}
	return marks
}

// storedMarks gives the marks to store beside v's values. What goes to global memory is reported, once, and
// counts as set from then on.
func (u *unsetChecker) storedMarks(b *ir.Builder, v *ir.Value) []*ir.Value {
	var marks []*ir.Value
	object, unset := v.Access().Object, b.Int(ir.I32, 0)
	for i, x := range v.Args[1:] {
		mark := u.markOf(b, x, bytewise)
		if object.Space == ir.Global {
			switch {
			case v.Access().Padding>>i&1 != 0:
				mark = b.Int(ir.I32, 0)
			case u.details[x.ID] == whole:
				mark = u.markOf(b, x, whole)
			case v.Mem.Bytes() < 4:
				mark = build.ArithImm(b, ir.OpAnd, mark, 1<<(8*v.Mem.Bytes())-1)
			}
			unset, mark = either(b, unset, collapse(b, mark)), b.Const(markType(x.Type, bytewise), 0)
		}
		marks = append(marks, mark)
	}
	u.reportMark(b, unset, check.UsedInGlobal, object)
	return marks
}

func (u *unsetChecker) storeMarks(b *ir.Builder, v *ir.Value, made *shadow, marks []*ir.Value) {
	if made != nil {
		access, flags := u.accessLike(v, made.Object, v.Access().Align)
		access.Grain = v.Access().Grain
		b.Store(markMem(v.Mem), v.Args[0], marks, access, flags|v.Flags&ir.Volatile)
	}
}

// atomic leaves unset memory unset, unless it replaces all of it.
func (u *unsetChecker) atomic(b *ir.Builder, v *ir.Value, made *shadow) {
	operands := u.storedMarks(b, v)
	operand := either(b, operands[0], operands[len(operands)-1])
	b.Block.Append(v)
	if made == nil {
		return
	}
	old := u.loadMarks(b, v, made)[0]
	u.marks[v.ID] = old
	switch {
	case v.Atomic == ir.AtomicXchg:
		u.storeMarks(b, v, made, []*ir.Value{operand})
	case made.Space == ir.Global:
		u.reportMark(b, old, check.UsedInGlobal, made.of)
	case !isZero(operand):
		access, flags := u.accessLike(v, made.Object, v.Access().Align)
		atomic(b, ir.AtomicMaxU, access, flags, v.Args[0], operand) // since lanes may share the place
	}
}

// atomic appends an OpAtomic on an integer like its last operand.
func atomic(b *ir.Builder, kind ir.AtomicKind, access *ir.Access, flags ir.Flags, args ...*ir.Value) *ir.Value {
	v := b.Emit(ir.OpAtomic, args[len(args)-1].Type, args...)
	v.Atomic, v.Mem, v.Aux, v.Flags = kind, ir.MemOf(v.Type), access, flags
	return v
}
