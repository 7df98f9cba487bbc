package opencl

// The functions that the front end itself provides: work-item functions, barrier, as_TYPE and the library's primitives.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// intrinsicCall checks a call to one of those functions. It returns nil for any other name.
func (p *parser) intrinsicCall(name *token, args []*expr) *expr {
	if c := workItemFunction(name.Text); c != nil {
		if name.Text == "work_group_barrier" && len(args) == 2 {
			c.params = append(c.params, typeUint) // the scope, which can only be the group
		}
		return p.callTo(c, name, args)
	}
	if target, ok := strings.CutPrefix(name.Text, "as_"); ok {
		if t := builtinType(target); t != nil && t.isNumeric() && t.kind != kindBool {
			p.checkCount(name, args, 1)
			return p.reinterpret(args[0], t, name.Pos)
		}
	}
	if primitive, ok := strings.CutPrefix(name.Text, "__ir_"); ok && p.isLibrary {
		return p.primitiveCall(name, primitive, args)
	}
	if name.Text == "printf" {
		return p.printf(name, args)
	}
	return p.imageCall(name, args)
}

func (p *parser) checkCount(name *token, args []*expr, count int) {
	if len(args) != count {
		p.failf(name.Pos, "%s takes %s, but is given %d", name.Text, countOf(count, "argument"), len(args))
	}
}

func workItemFunction(name string) *callee {
	switch name {
	case "get_global_id":
		return idFunction(ir.OpGlobalID)
	case "get_local_id":
		return idFunction(ir.OpLocalID)
	case "get_group_id":
		return idFunction(ir.OpGroupID)
	case "get_global_size":
		return sizeFunction(ir.InputGlobalSize, 1)
	case "get_global_linear_id":
		return linearIDFunction(ir.OpGlobalID, ir.InputGlobalSize)
	case "get_local_linear_id":
		return linearIDFunction(ir.OpLocalID, ir.InputLocalSize)
	case "get_local_size", "get_enqueued_local_size":
		return sizeFunction(ir.InputLocalSize, 1)
	case "get_num_groups":
		return sizeFunction(ir.InputNumGroups, 1)
	case "get_global_offset":
		return sizeFunction(ir.InputGlobalOffset, 0)
	case "get_work_dim":
		return &callee{result: typeUint, emit: func(l *lowerer, _ []*ir.Value) []*ir.Value {
			return l.one(l.Input(ir.I32, ir.Input{Kind: ir.InputWorkDim}))
		}}
	case "barrier", "work_group_barrier":
		return &callee{result: typeVoid, params: []*ctype{typeUint}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			l.Emit(ir.OpBarrier, ir.Void, args[0])
			return nil
		}}
	}
	return nil
}

func idFunction(op ir.Op) *callee {
	return dimensionFunction(0, func(l *lowerer, dim uint64) *ir.Value { return l.EmitImm(op, ir.I64, dim) })
}

func linearIDFunction(op ir.Op, size ir.InputKind) *callee {
	return &callee{result: typeUlong, emit: func(l *lowerer, _ []*ir.Value) []*ir.Value {
		linear := l.Int(ir.I64, 0)
		for _, dim := range []uint16{2, 1, 0} {
			id := l.EmitImm(op, ir.I64, uint64(dim))
			if op == ir.OpGlobalID {
				id = l.op(ir.OpSub, id, l.Input(ir.I64, ir.Input{Kind: ir.InputGlobalOffset, Index: dim}))
			}
			linear = l.op(ir.OpAdd, l.op(ir.OpMul, linear, l.Input(ir.I64, ir.Input{Kind: size, Index: dim})), id)
		}
		return l.one(linear)
	}}
}

func sizeFunction(kind ir.InputKind, beyond int64) *callee {
	return dimensionFunction(beyond, func(l *lowerer, dim uint64) *ir.Value {
		return l.Input(ir.I64, ir.Input{Kind: kind, Index: uint16(dim)})
	})
}

// dimensionFunction gives read(dim) for the three dimensions, and beyond for any other.
func dimensionFunction(beyond int64, read func(*lowerer, uint64) *ir.Value) *callee {
	return &callee{result: typeUlong, params: []*ctype{typeUint}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
		result := l.Int(ir.I64, beyond)
		for dim := range uint64(3) {
			if chosen := l.op(ir.OpEq, args[0], l.Const(ir.I32, dim)); chosen != l.Bool(false) {
				result = l.choose(chosen, read(l, dim), result)
			}
		}
		return l.one(result)
	}}
}

// primitiveCall checks a call to __ir_NAME, which package builtin describes.
func (p *parser) primitiveCall(name *token, primitive string, args []*expr) *expr {
	var c *callee
	switch kind, isAtomic := strings.CutPrefix(primitive, "atomic_"); {
	case isAtomic:
		c = atomicPrimitive(ir.AtomicKind(slices.Index(ir.AtomicNames[:], kind)), args[0].typ)
	case primitive == "fence":
		c = &callee{result: typeVoid, emit: func(l *lowerer, _ []*ir.Value) []*ir.Value {
			l.Emit(ir.OpFence, ir.Void)
			return nil
		}}
	case primitive == "vload":
		n, _ := p.foldInteger(args[1])
		t := vectorOf(args[0].typ.elem, int(n))
		c = &callee{result: t, params: []*ctype{args[0].typ, typeInt}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			return l.load(l.memory(t, args[0], t.component().size()))
		}}
	case primitive == "vstore":
		t := args[0].typ.plain()
		c = &callee{result: typeVoid, params: []*ctype{t, args[1].typ}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			l.store(l.memory(t, args[t.width()], t.component().size()), args[:t.width()])
			return nil
		}}
	case primitive == "store_padded":
		t := args[0].typ.plain()
		c = &callee{result: typeVoid, params: []*ctype{t, args[1].typ}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			to := l.memory(t, args[t.width()], t.alignment())
			to.padding = 1 << (t.width() - 1)
			l.store(to, args[:t.width()])
			return nil
		}}
	default:
		op := ir.OpNamed(primitive)
		if op.Info().Class == ir.Special || len(args) == 0 {
			p.failf(name.Pos, "there is no primitive %s", name.Text)
		}
		c = arithmeticPrimitive(op, promoted(args[0].typ))
	}
	return p.callTo(c, name, args)
}

func atomicPrimitive(kind ir.AtomicKind, pointer *ctype) *callee {
	t := pointer.elem.plain()
	word := integerOfSize(t.size(), false)
	c := &callee{result: t, params: []*ctype{pointer, t}}
	if kind == ir.AtomicCmpXchg {
		c.params = append(c.params, t)
	}
	c.emit = func(l *lowerer, args []*ir.Value) []*ir.Value {
		for i := 1; i < len(args); i++ {
			args[i] = l.toBits(args[i], t)
		}
		v := l.Emit(ir.OpAtomic, word.valueType(), args...)
		v.Atomic, v.Mem, v.Aux = kind, word.mem(), l.access(t.size())
		return l.one(l.fromBits(v, t))
	}
	return c
}

func arithmeticPrimitive(op ir.Op, t *ctype) *callee {
	c := &callee{result: t, params: slices.Repeat([]*ctype{t}, op.Info().Args)}
	class := op.Info().Class
	switch {
	case op == ir.OpHalfToFloat:
		c.result, c.params[0] = typeFloat, typeUint
	case op == ir.OpFloatToHalf:
		c.result, c.params[0] = typeUint, typeFloat
	case class == ir.IntCompare || class == ir.FloatCompare:
		c.result = typeInt
	}
	c.emit = func(l *lowerer, args []*ir.Value) []*ir.Value {
		if class == ir.Conversion {
			return l.one(l.conversion(op, c.result.valueType(), args[0]))
		}
		v := l.op(op, args...)
		if v.Type == ir.Bool {
			v = l.fromTruth(v, typeInt)
		}
		return l.one(v)
	}
	return c
}
