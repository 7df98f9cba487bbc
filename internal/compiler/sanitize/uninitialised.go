package sanitize

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// An uninitialised value may be copied and computed with. It is a fault once it decides a branch, forms an address or
// reaches global memory. Memory that can hold one has a shadow of its own size, with the taints of what it holds.

const (
	roleTaint  = "unset"
	maxOrigins = 255 // the last stands for all the rest
)

type taintTracker struct {
	*sanitizer
	dominators *ir.DomTree
	memory     map[*ir.Object]*shadow
	precisions []precision // by ID
	taints     []*ir.Value // by ID
	loaded     map[*ir.Value][]*ir.Value
	origins    []*ir.Site // by number, less one
	numbers    map[origin]uint64
	sites      []*ir.Site
}

// origin is a variable or object that starts uninitialised.
type origin struct {
	name   string
	pos    source.Pos
	object *ir.Object
}

// checkUninitialized computes a taint beside each value that may be uninitialised, and tests it at each use that
// counts.
//
//	y = x + 1; if (y) ...
//	=>
//	y = x + 1; taint_y = taint_x; if (taint_y) fault(); if (y) ...
func (s *sanitizer) checkUninitialized() {
	u := &taintTracker{
		sanitizer: s, dominators: ir.Dominators(s.Func), taints: make([]*ir.Value, s.Func.NumValues()),
		memory: map[*ir.Object]*shadow{}, loaded: map[*ir.Value][]*ir.Value{}, numbers: map[origin]uint64{},
	}
	for _, object := range s.lowered.Objects {
		if object.IsShadow {
			continue
		}
		if object.Space == ir.Private || object.Space == ir.Local ||
			object.IsParam && s.launch.Args[object.Param].Unset != nil {
			u.memory[object] = s.newShadow(object, roleTaint, 1, 1, uint32(u.taintFrom(origin{object.Name, object.Pos, object})))
		}
	}
	u.findPrecisions()
	var phis, unset []*ir.Value
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		u.rewrite(b, v)
		if v.Op == ir.OpUninit {
			unset = append(unset, v)
		} else if v.Op == ir.OpPhi && u.precisions[v.ID] != untainted {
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

// taintFrom gives the bytewise taint of what comes from an origin.
func (u *taintTracker) taintFrom(o origin) uint64 {
	o.pos = o.pos.Plain()
	if u.numbers[o] == 0 {
		if len(u.origins) == maxOrigins-1 {
			return maxOrigins * everyByte
		}
		u.origins = append(u.origins, &ir.Site{Kind: check.Uninitialized, Pos: o.pos, Object: o.object, Note: o.name})
		u.numbers[o] = uint64(len(u.origins))
	}
	return u.numbers[o] * everyByte
}

func (u *taintTracker) rewrite(b *ir.Builder, v *ir.Value) {
	d := u.precisions[v.ID]
	switch {
	case v.IsAccess():
		u.access(b, v)
		return
	case v.Op == ir.OpExtract:
		if d != untainted {
			u.taints[v.ID] = u.loaded[v.Args[0]][v.Imm]
		}
	case v.Op == ir.OpFault:
		// What the fault is about may only be wrong for being uninitialised.
		switch site := v.Aux.(*ir.Site); site.Kind {
		case check.DivisionByZero:
			u.report(b, v.Args[0], check.UsedAsDivisor, nil)
		case check.NullPointer, check.RawAccess:
			u.report(b, v.Args[1], check.UsedAsPointer, nil)
		case check.ImageBounds:
			u.report(b, v.Args[0], check.UsedAsIndex, site.Object)
		}
	case d == untainted || v.Type == ir.Void:
	case v.Op == ir.OpPhi:
		u.taints[v.ID] = b.Emit(ir.OpPhi, taintType(v.Type, d))
	case v.Op == ir.OpUninit:
		name, _ := v.Aux.(string)
		u.taints[v.ID] = b.Const(taintType(v.Type, d), u.taintFrom(origin{name: name, pos: v.Pos}))
	default:
		u.taints[v.ID] = u.propagate(b, v)
	}
	b.Block.Append(v)
}

func (u *taintTracker) finishPhi(phi *ir.Value) {
	taint, cond := u.taints[phi.ID], u.controllingCondition(phi)
	for i, arg := range phi.Args {
		b := ir.NewBuilder(phi.Block.Preds[i])
		x := u.taintOf(b, arg, u.precisions[phi.ID])
		if cond != nil {
			x = either(b, x, u.spread(b, cond, phi))
		}
		taint.Args = append(taint.Args, x)
	}
}

func (u *taintTracker) checkBranches() {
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

// report appends a fault for when v is uninitialised.
func (u *taintTracker) report(b *ir.Builder, v *ir.Value, use string, object *ir.Object) {
	u.reportTaint(b, u.taintOf(b, v, whole), use, object)
}

func (u *taintTracker) reportTaint(b *ir.Builder, taint *ir.Value, use string, object *ir.Object) {
	if !isZero(taint) {
		site := &ir.Site{Kind: check.Uninitialized, Pos: b.At, Object: object, Note: use}
		u.sites = append(u.sites, site)
		build.Fault(b, build.ArithImm(b, ir.OpNe, taint, 0), site, taint)
	}
}

// access puts the shadow's store before the data's and its load after, so that a work-item that has seen the
// data of another group sees the taint too.
func (u *taintTracker) access(b *ir.Builder, v *ir.Value) {
	object := v.Access().Object
	if !isLibraryTable(v) && !object.IsShadow {
		u.report(b, v.Args[0], check.UsedAsIndex, object)
	}
	switch sh := u.memory[object]; v.Op {
	case ir.OpLoad:
		b.Block.Append(v)
		if sh != nil {
			u.loaded[v] = u.loadTaints(b, v, sh)
		} else if u.precisions[v.ID] != untainted {
			for range v.Count {
				u.loaded[v] = append(u.loaded[v], u.taintOf(b, v.Args[0], whole))
			}
		}
	case ir.OpStore:
		u.storeTaints(b, v, sh, u.storedTaints(b, v))
		b.Block.Append(v)
	default:
		u.atomic(b, v, sh)
	}
}

func taintMem(mem ir.Mem) ir.Mem {
	return [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16, 4: ir.MemI32, 8: ir.MemI64}[mem.Bytes()]
}

func (u *taintTracker) loadTaints(b *ir.Builder, v *ir.Value, sh *shadow) []*ir.Value {
	access, flags := u.accessLike(v, sh.Object, v.Access().Align)
	access.Grain = v.Access().Grain
	taints := b.Load(taintMem(v.Mem), int(max(v.Count, 1)), v.Args[0], access, flags|u.volatility(v))
	if sh.Space == ir.Global { // the host's taints do not know their buffer's number
		for i, taint := range taints {
			taints[i] = build.ArithImm(b, ir.OpAnd, nonzeroBytes(b, taint), int64(uint64(sh.fill)<<32|uint64(sh.fill)))
		}
	}
	return taints
}

// storedTaints gives the taints to store beside v's values. What goes to global memory is reported, once, and
// counts as initialised from then on.
func (u *taintTracker) storedTaints(b *ir.Builder, v *ir.Value) []*ir.Value {
	var taints []*ir.Value
	object, unset := v.Access().Object, b.Int(ir.I32, 0)
	for i, x := range v.Args[1:] {
		taint := u.taintOf(b, x, bytewise)
		if object.Space == ir.Global {
			switch {
			case v.Access().Padding>>i&1 != 0:
				taint = b.Int(ir.I32, 0)
			case u.precisions[x.ID] == whole:
				taint = u.taintOf(b, x, whole)
			case v.Mem.Bytes() < 4:
				taint = build.ArithImm(b, ir.OpAnd, taint, 1<<(8*v.Mem.Bytes())-1)
			}
			unset, taint = either(b, unset, collapse(b, taint)), b.Const(taintType(x.Type, bytewise), 0)
		}
		taints = append(taints, taint)
	}
	u.reportTaint(b, unset, check.UsedInGlobal, object)
	return taints
}

func (u *taintTracker) storeTaints(b *ir.Builder, v *ir.Value, sh *shadow, taints []*ir.Value) {
	if sh != nil {
		access, flags := u.accessLike(v, sh.Object, v.Access().Align)
		access.Grain = v.Access().Grain
		b.Store(taintMem(v.Mem), v.Args[0], taints, access, flags|u.volatility(v))
	}
}

// volatility is that of the taints beside an access. A GPU's atomics pass by the cache in which plain loads may stay.
func (u *taintTracker) volatility(v *ir.Value) ir.Flags {
	if u.onGPU && v.Op == ir.OpAtomic {
		return ir.Volatile
	}
	return v.Flags & ir.Volatile
}

// atomic leaves uninitialised memory uninitialised, unless it replaces all of it.
func (u *taintTracker) atomic(b *ir.Builder, v *ir.Value, sh *shadow) {
	operands := u.storedTaints(b, v)
	operand := either(b, operands[0], operands[len(operands)-1])
	b.Block.Append(v)
	if sh == nil {
		return
	}
	old := u.loadTaints(b, v, sh)[0]
	u.taints[v.ID] = old
	switch {
	case v.Atomic == ir.AtomicXchg:
		u.storeTaints(b, v, sh, []*ir.Value{operand})
	case sh.Space == ir.Global:
		u.reportTaint(b, old, check.UsedInGlobal, sh.of)
	case !isZero(operand):
		access, flags := u.accessLike(v, sh.Object, v.Access().Align)
		atomic(b, ir.AtomicMaxU, access, flags, v.Args[0], operand) // since lanes may share the place
	}
}

// atomic appends an OpAtomic on an integer like its last operand.
func atomic(b *ir.Builder, kind ir.AtomicKind, access *ir.Access, flags ir.Flags, args ...*ir.Value) *ir.Value {
	v := b.Emit(ir.OpAtomic, args[len(args)-1].Type, args...)
	v.Atomic, v.Mem, v.Aux, v.Flags = kind, ir.MemOf(v.Type), access, flags
	return v
}
