package ir

import (
	"fmt"
	"slices"
)

// form is a type with its lanes.
type form struct {
	typ   Type
	lanes uint8
}

func (f form) String() string { return formName(f.typ, f.lanes) }

func formOf(v *Value) form { return form{v.Type, v.Lanes} }

func scalar(t Type) form { return form{typ: t} }

func isNumber(t Type) bool { return t.IsInt() || t.IsFloat() }

func isData(t Type) bool { return t != Void && t != Tuple }

// rule checks one value's types, and keeps the first problem.
type rule struct {
	*Value
	f       *Func
	problem string
}

func (r *rule) require(holds bool, what string) bool {
	if !holds && r.problem == "" {
		r.problem = "it needs " + what
	}
	return holds
}

// is requires the value to have this result and these arguments.
func (r *rule) is(result form, args ...form) {
	fits := formOf(r.Value) == result &&
		slices.EqualFunc(r.Args, args, func(v *Value, f form) bool { return formOf(v) == f })
	if !fits && r.problem == "" {
		got := make([]form, len(r.Args))
		for i, arg := range r.Args {
			got[i] = formOf(arg)
		}
		r.problem = fmt.Sprintf("it has %v giving %v, but needs %v giving %v", got, formOf(r.Value), args, result)
	}
}

// arg is the form of argument i, or void if there is none.
func (r *rule) arg(i int) form {
	if i >= len(r.Args) {
		return form{}
	}
	return formOf(r.Args[i])
}

func repeat(f form, count int) []form { return slices.Repeat([]form{f}, count) }

// formProblem says what is wrong with the types of v, which has the number of arguments that the table gives.
func formProblem(f *Func, v *Value) string {
	r := &rule{Value: v, f: f}
	if v.Op.Info().Class != Special {
		r.arithmetic()
	} else if !r.general() && !r.access() && !r.front() && !r.lanes() {
		r.addressed()
	}
	return r.problem
}

func (r *rule) arithmetic() {
	result, operand := formOf(r.Value), r.arg(0)
	switch t := operand.typ; r.Op.Info().Class {
	case IntMath:
		r.require(t.IsInt(), "integers")
		r.require(t == I32 || r.Op != OpSExt8 && r.Op != OpSExt16, "an i32")
		r.require(t == I64 || r.Op != OpMulWideU, "i64s")
		result = operand
	case Bitwise:
		r.require(t.IsInt() || t == Bool, "integers or bools")
		result = operand
	case FloatMath:
		r.require(t.IsFloat(), "floats")
		result = operand
	case IntCompare:
		r.require(t.IsInt() || t == Bool && (r.Op == OpEq || r.Op == OpNe), "integers")
		result = form{Bool, operand.lanes}
	case FloatCompare:
		r.require(t.IsFloat(), "floats")
		result = form{Bool, operand.lanes}
	case Conversion:
		r.require(Converts(r.Op, t, r.Type), "types that it converts between")
		result.lanes = operand.lanes
	}
	r.is(result, repeat(operand, len(r.Args))...)
}

// Converts reports whether op, of class Conversion, can take a value of one type to the other.
func Converts(op Op, from, to Type) bool {
	switch op {
	case OpSExt, OpZExt:
		return from == I32 && to == I64
	case OpTrunc:
		return from == I64 && to == I32
	case OpSToF, OpUToF:
		return from.IsInt() && to.IsFloat()
	case OpFToS, OpFToU:
		return from.IsFloat() && to.IsInt()
	case OpFConvert:
		return from.IsFloat() && to.IsFloat() && from != to
	case OpBitcast:
		return isNumber(from) && isNumber(to) && from != to && from.Bytes() == to.Bytes()
	case OpHalfToFloat:
		return from == I32 && to == F32
	case OpFloatToHalf:
		return from == F32 && to == I32
	}
	return false
}

// general, like the next four, checks the value if its operation is one of a family, and reports whether it is.
func (r *rule) general() bool {
	switch own := formOf(r.Value); r.Op {
	case OpCopy:
		r.require(own == r.arg(0) || !isData(own.typ), "a replacement of its own type")
	case OpPhi:
		r.require(isData(own.typ), "a type")
		r.is(own, repeat(own, len(r.Args))...)
	case OpSelect:
		r.require(isData(own.typ), "a type")
		r.require(r.arg(0).lanes == 0 || r.arg(0).lanes == own.lanes, "a scalar condition, or a mask of its own lanes")
		r.is(own, form{Bool, r.arg(0).lanes}, own, own)
	case OpVarGet, OpVarSet:
		r.variable()
	case OpExtract, OpResult:
		r.extract()
	case OpInput:
		r.input()
	case OpGlobalID, OpLocalID, OpGroupID:
		r.require(r.Imm < 3, "a dimension below 3")
		r.require(r.Type.IsInt(), "an integer result")
		r.is(scalar(r.Type))
	case OpLane, OpThreadID, OpBlockID:
		r.require(r.Imm < 3, "a dimension below 3")
		r.is(scalar(I32))
	case OpFence:
		r.is(form{}, r.orderArguments(0)...)
	case OpYield, OpHost:
		r.is(form{})
	case OpPoll:
		r.is(form{}, repeat(scalar(I32), min(len(r.Args), 1))...)
	case OpMark:
		mark, _ := r.Aux.(*Mark)
		r.require(mark != nil && r.Type == Void, "a mark and no result")
	case OpBarrier, OpSubGroupBarrier:
		r.is(form{}, scalar(I32))
	case OpSubGroupShuffle, OpSubGroupPartition:
		r.require(isNumber(r.Type), "a number as its result")
		if r.Op == OpSubGroupShuffle {
			r.is(scalar(r.Type), scalar(r.Type), scalar(I32))
		} else {
			r.is(scalar(r.Type), scalar(r.Type), scalar(Bool))
		}
	case OpSubGroupBallot:
		r.is(scalar(I32), scalar(Bool))
	case OpExpect:
		r.is(form{}, scalar(I64))
	case OpEnable:
		r.is(form{}, scalar(Bool))
	case OpEvery:
		r.is(scalar(Bool), scalar(Bool))
	case OpActive:
		r.is(scalar(I32))
	case OpFirst, OpReduce:
		r.require(r.Type.IsInt(), "an integer result")
		r.is(scalar(r.Type), scalar(r.Type))
	case OpNever:
		r.is(scalar(Bool))
	case OpPrint:
		r.print()
	case OpFault:
		site, _ := r.Aux.(*Site)
		r.require(site != nil && r.Type == Void, "a site and no result")
		if r.require(r.arg(0) == scalar(Bool), "a condition") {
			r.require(!slices.ContainsFunc(r.Args[1:], func(v *Value) bool { return !v.Type.IsInt() }), "integer details")
		}
	default:
		return false
	}
	return true
}

func (r *rule) variable() {
	if !r.require(r.Imm < uint64(len(r.f.Vars)), "one of the function's variables") {
		return
	}
	if held := (form{r.f.Vars[r.Imm].Type, r.f.Vars[r.Imm].Lanes}); r.Op == OpVarGet {
		r.is(held)
	} else {
		r.is(form{Void, r.Lanes}, held)
	}
}

func (r *rule) extract() {
	tuple := r.Args[0]
	var results []Type
	switch aux := tuple.Aux.(type) {
	case *Access:
		results = slices.Repeat([]Type{tuple.Mem.Type()}, int(tuple.Count))
	case *ImageAccess:
		results = slices.Repeat([]Type{aux.texelType()}, 4)
	case *Func:
		if aux != nil {
			results = aux.Results
		}
	}
	if tuple.Op != OpCopy &&
		r.require(r.Imm < uint64(len(results)) && tuple.Block == r.Block, "a result of a tuple in its own block") {
		r.is(scalar(results[r.Imm]), scalar(Tuple))
	}
}

func (r *rule) input() {
	switch in := UnpackInput(r.Imm); {
	case in.Kind == InputValue:
		r.require(isNumber(r.Type) && in.Bytes > 0 && int(in.Bytes) <= r.Type.Bytes(), "a number type that holds its bytes")
	case in.Kind == InputWorkDim, in.Kind == InputSubGroupSize, in.Kind == InputRequiredSubGroupSize,
		in.Kind >= InputImageWidth && in.Kind <= InputImageType:
		r.is(scalar(I32))
	case in.Kind <= InputGlobalOffset:
		r.require(in.Index < 3 && r.Type.IsInt(), "a dimension below 3 and an integer result")
		r.is(scalar(r.Type))
	default:
		r.is(scalar(I64))
	}
}

func (r *rule) print() {
	format, _ := r.Aux.(*Format)
	if !r.require(format != nil, "a format") {
		return
	}
	count := 0
	for _, arg := range format.Args {
		count += arg.Values
	}
	r.require(count == len(r.Args), "as many values as its format has")
	r.require(!slices.ContainsFunc(r.Args, func(v *Value) bool { return !isData(v.Type) }), "values with types")
}

func (r *rule) access() bool {
	if !r.IsAccess() {
		return false
	}
	access, _ := r.Aux.(*Access)
	if !r.require(access != nil && r.Mem != MemNone, "an access and a form in memory") {
		return true
	}
	place, element := scalar(Ptr), scalar(r.Mem.Type())
	if r.f.Stage != StageFront {
		place = scalar(I64)
		r.require(access.Object != nil, "an object")
	}
	r.require(r.Flags&Checked == 0 || access.Site != nil || r.Block.Func.Stage == StageFront, "a site, being checked")
	r.require(r.Op == OpAtomic || r.Count >= 1 && r.Count <= 16, "a count from 1 to 16")
	result, args := scalar(Tuple), []form{place}
	switch r.Op {
	case OpStore:
		result, args = form{}, append(args, repeat(element, int(r.Count))...)
	case OpAtomic:
		result, args = element, append(args, r.atomicOperands(element)...)
		args = append(args, r.orderArguments(len(args))...)
		r.require(r.Atomic < AtomicLoad || len(args) == 5, "an order, being a load or store")
	}
	if r.f.Stage == StageThread {
		r.require(r.Flags&Checked == 0, "a guard in place of its check")
		r.require(access.Align == r.AccessBytes() && access.Align <= 16, "to be aligned to its size, of at most 16 bytes")
		if len(r.Args) > len(args) {
			args = append(args, scalar(Bool))
		}
	}
	r.is(result, args...)
	return true
}

// orderArguments is the forms of the arguments that may follow so many others in an atomic or fence.
func (r *rule) orderArguments(others int) []form {
	if r.f.Stage != StageFront || len(r.Args) == others {
		return nil
	}
	return repeat(scalar(I32), 3)
}

func (r *rule) atomicOperands(element form) []form {
	r.require(r.Mem == MemI32 || r.Mem == MemI64, "mem=i32 or mem=i64")
	if r.Atomic == AtomicCmpXchg {
		return repeat(element, 2)
	}
	return repeat(element, 1)
}

func (r *rule) front() bool {
	switch pointer := scalar(Ptr); r.Op {
	case OpUninit:
		r.require(isData(r.Type), "a type")
	case OpReturned:
		r.require(r.Type.IsFloat() && r.arg(0) == formOf(r.Value) && len(r.Args) > 1, "a float result and its arguments")
	case OpParam:
		if r.require(r.Imm < uint64(len(r.f.Params)) && r.Block == r.f.Entry(), "a parameter, and to be in the entry") {
			r.is(scalar(r.f.Params[r.Imm]))
		}
	case OpCall, OpPureCall:
		r.call()
	case OpReturn:
		r.require(r.Type == Void && haveTypes(r.Args, r.f.Results), "the function's results")
	case OpAddress:
		object, _ := r.Aux.(*Object)
		r.require(object != nil, "an object")
		r.is(pointer)
	case OpForget:
		object, _ := r.Aux.(*Object)
		r.require(object != nil, "an object")
		r.is(form{})
	case OpPtrAdd:
		r.is(pointer, pointer, scalar(I64))
	case OpPtrField:
		r.is(pointer, pointer)
	case OpPtrToInt:
		r.is(scalar(I64), pointer)
	case OpPtrSpace:
		r.is(scalar(I32), pointer)
	case OpIntToPtr:
		r.is(pointer, scalar(I64))
	case OpImageInfo:
		r.require(r.Imm >= uint64(InputImageWidth) && r.Imm <= uint64(InputImageType), "a property of an image")
		r.is(scalar(I32), pointer)
	case OpImageRead, OpImageWrite:
		r.image()
	default:
		return false
	}
	return true
}

func (r *rule) call() {
	callee, _ := r.Aux.(*Func)
	if !r.require(callee != nil, "a function") {
		return
	}
	if r.f.Stage == StageMachine {
		r.is(form{})
		return
	}
	params := make([]form, len(callee.Params))
	for i, t := range callee.Params {
		params[i] = scalar(t)
	}
	r.is(scalar(Tuple), params...)
}

func (a *ImageAccess) texelType() Type {
	if a != nil && a.Texel == TexelFloat {
		return F32
	}
	return I32
}

func (r *rule) image() {
	access, _ := r.Aux.(*ImageAccess)
	if !r.require(access != nil && access.Kind != NoImage, "a shape of image") {
		return
	}
	image, coordinates := []form{scalar(Ptr)}, repeat(scalar(I32), access.Kind.Coordinates())
	if r.Op == OpImageWrite {
		r.is(form{}, slices.Concat(image, coordinates, repeat(scalar(access.texelType()), 4))...)
		return
	}
	if r.arg(2) == scalar(F32) {
		coordinates = repeat(scalar(F32), len(coordinates))
	}
	r.is(scalar(Tuple), slices.Concat(image, []form{scalar(I32)}, coordinates)...)
}
