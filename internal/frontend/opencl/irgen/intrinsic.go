package irgen

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// intrinsics generates the functions that have no body. Package typecheck gives their signatures.
type intrinsics struct {
	*builder
	mem memory
}

// call generates an intrinsic, given the components of all its arguments in a row.
func (in intrinsics) call(c *ast.Callee, args []*ir.Value) []*ir.Value {
	switch c.Intrinsic {
	case "barrier":
		in.Emit(ir.OpBarrier, ir.Void, args[0])
	case "fence":
		in.Emit(ir.OpFence, ir.Void, args...)
	case "vload":
		return in.mem.load(in.mem.placeAt(c.Result, args[0], c.Result.Component().Size()))
	case "vstore", "store_padded":
		t := c.Params[0]
		to := in.mem.placeAt(t, args[t.Width()], t.Component().Size())
		if c.Intrinsic == "store_padded" {
			to.align, to.padding = t.Alignment(), 1<<(t.Width()-1)
		}
		in.mem.store(to, args[:t.Width()])
	case "shufflevector":
		return in.pick(args, c.Aux.([]uint8), args[0].Type)
	case "read_image":
		return in.readImage(c.Aux.(*ir.ImageAccess), c.Result, args)
	case "write_image":
		access := c.Aux.(*ir.ImageAccess)
		args = append(args[:1+access.Kind.Coordinates()], args[len(args)-4:]...)
		in.Emit(ir.OpImageWrite, ir.Void, args...).Aux = access
	case "query_image":
		values := in.repeat(in.Int(ir.I32, 0), c.Result.Width())
		for i, query := range c.Aux.([]ir.InputKind) {
			info := in.EmitImm(ir.OpImageInfo, ir.I32, uint64(query), args[0])
			values[i] = in.convertNumber(info, types.Int, c.Result.Component())
		}
		return values
	default:
		return in.one(in.scalar(c, args))
	}
	return nil
}

// scalar generates an intrinsic whose result is one value.
func (in intrinsics) scalar(c *ast.Callee, args []*ir.Value) *ir.Value {
	switch c.Intrinsic {
	case "input":
		return in.Input(ir.I32, ir.Input{Kind: c.Aux.(ir.InputKind)})
	case "get_global_linear_id":
		return build.LinearID(in.Builder, ir.OpGlobalID, ir.InputGlobalSize)
	case "get_local_linear_id":
		return build.LinearID(in.Builder, ir.OpLocalID, ir.InputLocalSize)
	case "dimension":
		return in.dimension(c.Aux, args[0])
	case "to_space":
		return in.selectValue(in.pointsInto(args[0], c.Aux.(ir.Space)), args[0], in.Const(ir.Ptr, 0))
	case "get_fence":
		const localFence, globalFence = 1, 2
		fence := in.selectValue(in.pointsInto(args[0], ir.Global), in.Int(ir.I32, globalFence), in.Int(ir.I32, 0))
		return in.selectValue(in.pointsInto(args[0], ir.Local), in.Int(ir.I32, localFence), fence)
	case "atomic":
		return in.atomic(c.Aux.(ir.AtomicKind), c.Result, args)
	case "operation":
		return in.operation(c.Aux.(ir.Op), c.Result, args)
	case "collective":
		op := c.Aux.(ir.Op)
		if op == ir.OpSubGroupBarrier {
			return in.Emit(op, ir.Void, append(args, in.Int(ir.I32, ir.FenceLocal|ir.FenceGlobal))[0])
		} else if last := &args[len(args)-1]; op != ir.OpSubGroupShuffle {
			*last = in.truth(*last)
		}
		return in.Emit(op, c.Result.ValueType(), args...)
	case "printf":
		call := c.Aux.(*ast.Print)
		in.print(ir.Format{Text: call.Format}, nil, call.Args, args)
		return in.Int(ir.I32, 0)
	case "memcpy", "memset":
		in.fill(args[0], args[1], args[2], c.Intrinsic == "memcpy")
		return args[0]
	case "bswap":
		return in.reverse(args[0], c.Result, 8)
	case "bitreverse":
		return in.reverse(args[0], c.Result, 1)
	case "rotateright":
		return in.op(ir.OpRotl, args[0], in.negate(ast.Negate, c.Result, args[1]))
	}
	return in.convertNumber(in.countBits(c.Intrinsic, args[0]), c.Params[0], types.Int)
}

func (in intrinsics) pointsInto(pointer *ir.Value, space ir.Space) *ir.Value {
	return in.op(ir.OpEq, in.Emit(ir.OpPtrSpace, ir.I32, pointer), in.Int(ir.I32, int64(space)))
}

// dimension reads an id, given as an ir.Op, or a size or offset, given as an ir.InputKind.
// Past the third dimension, ids and offsets are 0 and sizes are 1.
func (in intrinsics) dimension(what any, dimension *ir.Value) *ir.Value {
	beyond := int64(0)
	input, isInput := what.(ir.InputKind)
	if isInput && input != ir.InputGlobalOffset {
		beyond = 1
	}
	result := in.Int(ir.I64, beyond)
	for d := range uint64(3) {
		switch chosen := in.op(ir.OpEq, dimension, in.Const(ir.I32, d)); {
		case chosen == in.Bool(false):
		case isInput:
			result = in.selectValue(chosen, in.Input(ir.I64, ir.Input{Kind: input, Index: uint16(d)}), result)
		default:
			result = in.selectValue(chosen, in.EmitImm(what.(ir.Op), ir.I64, d), result)
		}
	}
	return result
}

func (in intrinsics) atomic(kind ir.AtomicKind, t *types.Type, args []*ir.Value) *ir.Value {
	if args[1] = in.toBits(args[1], t); kind == ir.AtomicCmpXchg {
		args[2] = in.toBits(args[2], t)
	}
	word := types.IntegerOfSize(t.Size(), false)
	v := in.Emit(ir.OpAtomic, word.ValueType(), args...)
	v.Atomic, v.Mem, v.Aux = kind, word.Mem(), in.mem.access(t.Size())
	return in.fromBits(v, t)
}

// operation is an IR operation as a function. A comparison gives 0 or 1.
func (in intrinsics) operation(op ir.Op, result *types.Type, args []*ir.Value) *ir.Value {
	if op.Info().Class == ir.Conversion {
		return in.conversion(op, result.ValueType(), args[0])
	}
	v := in.op(op, args...)
	if v.Type == ir.Bool {
		return in.fromTruth(v, types.Int)
	}
	return v
}

func (in intrinsics) readImage(access *ir.ImageAccess, pixel *types.Type, args []*ir.Value) []*ir.Value {
	if access.Sampler == "" {
		args = append([]*ir.Value{args[0], in.Int(ir.I32, 0)}, args[1:]...)
	}
	read := in.Emit(ir.OpImageRead, ir.Tuple, args[:2+access.Kind.Coordinates()]...)
	read.Aux = access
	values, channel := in.values(4), ir.I32
	if pixel.Elem.IsFloat() {
		channel = ir.F32
	}
	for i := range values {
		values[i] = in.EmitImm(ir.OpExtract, channel, uint64(i), read)
	}
	for i, v := range values {
		values[i] = in.narrow(v, pixel.Elem)
	}
	return values
}

// print adds the rest of the arguments to format and printed, and branches at each choice of string.
func (in intrinsics) print(format ir.Format, printed []*ir.Value, rest []ast.PrintArg, values []*ir.Value) {
	format.Args, printed = slices.Clone(format.Args), slices.Clone(printed)
	for i, arg := range rest {
		format.Args = append(format.Args, arg.FormatArg)
		if !arg.IsChoice {
			printed, values = append(printed, values[:arg.Values]...), values[arg.Values:]
			continue
		}
		then, otherwise, done := in.NewBlock(), in.NewBlock(), in.NewBlock()
		in.branchOn(in.truth(values[0]), then, otherwise)
		for _, in.Block = range []*ir.Block{then, otherwise} {
			in.print(format, printed, rest[i+1:], values[1:])
			in.jump(done)
			format.Args[len(format.Args)-1].Text = arg.Otherwise
		}
		in.Block = done
		return
	}
	in.Emit(ir.OpPrint, ir.Void, printed...).Aux = &format
}

// fill is memcpy if from is a pointer to copy from, and otherwise memset with the byte from.
func (in intrinsics) fill(to, from, size *ir.Value, isCopy bool) {
	unit := types.Uchar
	if size.IsConst() && size.Imm%4 == 0 {
		unit, size = types.Uint, in.Const(ir.I64, size.Imm/4)
	}
	in.countedLoop(size, func(i *ir.Value) {
		var values []*ir.Value
		if isCopy {
			values = in.mem.load(in.mem.placeAt(unit, in.step(from, i, unit.Size()), 1))
		} else {
			values = in.one(in.op(ir.OpMul, from, in.Int(ir.I32, 0x01010101)))
		}
		in.mem.store(in.mem.placeAt(unit, in.step(to, i, unit.Size()), 1), values)
	})
}

func (in intrinsics) countBits(name string, x *ir.Value) *ir.Value {
	switch name {
	case "clz":
		return in.op(ir.OpClz, x)
	case "ctz":
		return in.op(ir.OpPopcount, in.op(ir.OpAnd, in.op(ir.OpNot, x), in.op(ir.OpSub, x, in.Int(x.Type, 1))))
	case "popcount":
		return in.op(ir.OpPopcount, x)
	case "parity":
		return in.op(ir.OpAnd, in.op(ir.OpPopcount, x), in.Int(x.Type, 1))
	case "ffs":
		return in.selectValue(in.truth(x), in.op(ir.OpAdd, in.countBits("ctz", x), in.Int(x.Type, 1)), x)
	}
	panic("unknown intrinsic " + name)
}

// reverse reverses the order of x's groups of so many bits, by swapping ever larger neighbours.
func (in intrinsics) reverse(x *ir.Value, t *types.Type, bits int64) *ir.Value {
	for ; bits < 8*t.Size(); bits *= 2 {
		lowGroups, count := in.Const(x.Type, math.MaxUint64/(1<<bits+1)), in.Int(x.Type, bits)
		raised := in.op(ir.OpShl, in.op(ir.OpAnd, x, lowGroups), count)
		x = in.op(ir.OpOr, raised, in.op(ir.OpAnd, in.op(ir.OpShrU, x, count), lowGroups))
	}
	return x
}
