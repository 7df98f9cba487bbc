package golang

// Calls: of Go's built-in functions, and of the library's functions that have no body.

import (
	"fmt"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/frontend/golang/taint"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

// What a barrier orders: local memory, or global memory too.
const localFence, bothFences = 1, 3

func (f *frame) call(call *ssa.CallCommon) *value {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), call.Args)
	}
	if f.demandUsable(call.Value.Type()); call.IsInvoke() {
		return f.invoke(call)
	}
	callee, args := f.operand(call.Value), lists.Map(call.Args, f.operand)
	if callee.choices != nil {
		return f.callChosen(callee, resultOf(call.Signature()), func(c *closure) *value { return f.callKnown(c, args) })
	}
	return f.callKnown(callee.closure, args)
}

func (f *frame) callKnown(callee *closure, args []*value) *value {
	switch {
	case callee == nil:
		f.refuse("give the variable its function where it is declared", "the function that is called here is nil")
	case len(callee.function.Blocks) > 0:
		first := int32(f.NumValues())
		result := f.inline(callee, args)
		if kind, ok := reductions[libraryName(callee.function)]; ok {
			f.log.Reductions = append(f.log.Reductions,
				taint.Reduction{Kind: kind, Operand: args[1].x, Result: result.x, First: first, End: int32(f.NumValues())})
		}
		return result
	}
	return f.intrinsic(callee.function, args)
}

var reductions = map[string]ir.AtomicKind{
	"GroupSum": ir.AtomicAdd, "GroupMin": ir.AtomicMinS, "GroupMax": ir.AtomicMaxS,
}

// libraryName is a function's name without type arguments, or "" if it is the user's.
func libraryName(function *ssa.Function) string {
	if object := function.Object(); object != nil && object.Pkg() != nil && isLibrary(object.Pkg().Path()) {
		return object.Name()
	}
	return ""
}

func (f *frame) builtin(name string, operands []ssa.Value) *value {
	switch name {
	case "append":
		return f.append(operands[0], operands[1])
	case "print", "println":
		f.printBuiltIn(name, operands)
		return nil
	case "recover":
		f.refuse("test for the mistake first: a panic ends only its own work-item", "a kernel cannot call recover")
	case "Sizeof": // of a type parameter
		return scalar(f.int(sizes.Sizeof(operands[0].Type())))
	case "Alignof", "Offsetof", "Add", "Slice", "SliceData", "String", "StringData":
		f.refuse("index or slice the data", "a kernel cannot call unsafe.%s", name)
	case "ssa:wrapnilchk":
		return f.nonNil(f.operand(operands[0]))
	}
	args, t := lists.Map(operands, f.operand), operands[0].Type()
	f.demandUsable(t)
	switch name {
	case "len", "cap":
		return scalar(f.size(name == "cap", t, args[0]))
	case "min", "max":
		if isString(t) {
			return f.extremeString(name == "max", args)
		}
		x := args[0].x
		for _, arg := range args[1:] {
			x = f.extreme(name == "max", numberOf(t), x, arg.x)
		}
		return scalar(x)
	case "real":
		return args[0].parts[0]
	case "imag":
		return args[0].parts[1]
	case "complex":
		return &value{parts: args}
	case "clear":
		f.zeroElements(args[0], elementOf(t), args[0].length())
		return nil
	}
	to, from := args[0], args[1] // only copy is left
	count := f.op(ir.OpMinS, to.length(), from.length())
	f.move(to, from, elementOf(t), count)
	return scalar(count)
}

func (l *lowerer) size(capacity bool, t types.Type, v *value) *ir.Value {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return l.size(capacity, t.Elem(), nil)
	case *types.Array:
		return l.int(t.Len())
	}
	if capacity {
		l.kernel.Capacity = true
		return v.capacity()
	}
	return v.length()
}

// intrinsic lowers a function without a body. See library/README.md.
func (l *lowerer) intrinsic(function *ssa.Function, args []*value) *value {
	name, results := libraryName(function), function.Signature.Results()
	if name == "" {
		l.refuse("write it in Go", "%s has no body", function.Name())
	}
	numbers := lists.Map(args, func(arg *value) *ir.Value { return arg.x })
	if op, ok := strings.CutPrefix(name, "atomic_"); ok {
		return scalar(ordered(l.atomic(op, numberOf(results.At(0).Type()), args[0], numbers[1:])))
	}
	if op, ok := strings.CutPrefix(name, "op_"); ok {
		return scalar(l.op(ir.OpNamed(op), numbers...))
	}
	if strings.Contains(name, "sub_group") {
		return l.subGroupCall(name, function.Signature, numbers)
	}
	switch name {
	case "Global", "Group", "GlobalSize", "GroupSize", "Offset":
		return scalar(l.coordinate(name, numbers[1]))
	case "Local":
		if len(args) == 2 {
			return scalar(l.coordinate(name, numbers[1]))
		}
		return l.localMemory(elementOf(results.At(0).Type()))
	case "Barrier":
		l.kernel.usesGroups = true
		l.Emit(ir.OpBarrier, ir.Void, l.Int(ir.I32, bothFences))
		return nil
	case "swap":
		swap := l.swapBits(numberOf(elementOf(function.Signature.Params().At(0).Type())), args[0], numbers[1], numbers[2])
		ordered(swap.parts[0].x)
		return swap
	case "asArray":
		return l.asArray(args[0], results.At(0).Type())
	case asString:
		return stringAt(args[0], args[0].length())
	case compareStrings, decodeRune:
		return l.callHelper(name, args...)
	case "lengthOf":
		s, _ := l.onlySlice(args[0])
		return scalar(s.length())
	case "exchange":
		l.exchange(args[0], numbers[1], numbers[2])
		return nil
	case "unwrapped":
		return l.unwrapped(args[0])
	case "only":
		return l.only(args[0], results.At(0).Type())
	case "reinterpret":
		return scalar(l.reinterpret(numbers[0]))
	case "within":
		l.require(l.op(ir.OpLtU, numbers[1], numbers[2]), check.IndexRange, args[0].name, numbers[1:]...)
		return nil
	case "element":
		return l.element(args[0], elementOf(results.At(0).Type()), numbers[1])
	}
	call := l.Emit(ir.OpCall, ir.Tuple, numbers...)
	params := lists.Map(numbers, func(arg *ir.Value) string { return builtinTypes[arg.Type] })
	call.Aux = l.builtinFunction(strings.ToLower(name), params)
	return scalar(l.EmitImm(ir.OpExtract, numberOf(results.At(0).Type()).typ, 0, call))
}

var (
	ids         = map[string]ir.Op{"Global": ir.OpGlobalID, "Local": ir.OpLocalID, "Group": ir.OpGroupID}
	rangeInputs = map[string]ir.InputKind{
		"GlobalSize": ir.InputGlobalSize, "GroupSize": ir.InputLocalSize, "Offset": ir.InputGlobalOffset,
	}
)

// coordinate reads one of a work-item's ids or sizes.
func (l *lowerer) coordinate(name string, dimension *ir.Value) *ir.Value {
	l.kernel.usesGroups = l.kernel.usesGroups || name == "Local" || name == "Group" || name == "GroupSize"
	read := func(d uint64) *ir.Value {
		if op, isID := ids[name]; isID {
			return l.EmitImm(op, ir.I64, d)
		}
		return l.Input(ir.I64, ir.Input{Kind: rangeInputs[name], Index: uint16(d)})
	}
	if dimension.IsConst() && dimension.Imm < 3 {
		return read(dimension.Imm)
	}
	l.require(l.imm(ir.OpLtU, dimension, 3), check.Panic, "a dimension is 0, 1 or 2")
	return l.op(ir.OpSelect, l.imm(ir.OpEq, dimension, 0), read(0),
		l.op(ir.OpSelect, l.imm(ir.OpEq, dimension, 1), read(1), read(2)))
}

func (l *lowerer) localMemory(t types.Type) *value {
	l.kernel.usesGroups = true
	l.demandUsable(t)
	if holdsPointers(t) {
		l.refuseSharedPointer()
	}
	object := l.newObject("", t, ir.Local, launch.MaxLocalBytes)
	if libraryName(l.stack[len(l.stack)-1].function) == "" { // the library writes its own before it reads
		l.locals = append(l.locals, object)
	}
	return l.addressOf(object, origin{space: flatSpace, nonNil: true})
}

// zeroLocalMemory has a group's work-items share the clearing of its local memory, since Go's variables start as zeros.
func (l *lowerer) zeroLocalMemory() {
	if len(l.locals) == 0 {
		return
	}
	body := l.Entry()
	l.Block = l.newBlock()
	l.Blocks[0], l.Blocks[len(l.Blocks)-1] = l.Block, body
	first, step := l.int(0), l.int(1)
	for dim := range int64(3) {
		first = l.op(ir.OpAdd, first, l.op(ir.OpMul, l.coordinate("Local", l.int(dim)), step))
		step = l.op(ir.OpMul, step, l.coordinate("GroupSize", l.int(dim)))
	}
	for _, object := range l.locals {
		l.At = object.Pos
		mem := map[int64]ir.Mem{1: ir.MemU8, 2: ir.MemU16, 4: ir.MemI32, 8: ir.MemI64}[object.Align]
		start := l.addressOf(object, origin{})
		l.stride(first, l.int(object.Size/object.Align), step, func(i *ir.Value) {
			at := l.offset(start, l.imm(ir.OpMul, i, object.Align))
			l.log.note(l.Store(mem, at.x, []*ir.Value{l.Const(mem.Type(), 0)}, accessOf(mem), 0), at)
		})
	}
	l.Emit(ir.OpBarrier, ir.Void, l.Int(ir.I32, localFence))
	l.Block.JumpTo(body)
}

var builtinTypes = [...]string{ir.I32: "int", ir.I64: "long", ir.F32: "float", ir.F64: "double"}

// builtinFunction returns one of OpenCL C's built-ins.
func (l *lowerer) builtinFunction(name string, params []string) *ir.Func {
	key := fmt.Sprint(name, params)
	if l.builtins[key] == nil {
		l.builtins[key] = opencl.Builtin(name, params...)
	}
	return l.builtins[key]
}
