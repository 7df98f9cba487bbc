package spirv

// Constants, specialisation constants and the variables of a module.

import (
	"cmp"

	"github.com/kiln/kiln/internal/frontend/globals"
	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
)

// constant translates an id that is defined outside the functions. The same code then folds it, or computes it in the
// function's entry if it is an address.
func (f *function) constant(name id) value {
	f.enter()
	defer f.leave()
	defer func(block *ir.Block, result id) { f.Block, f.result = block, result }(f.Block, f.result)
	f.Block, f.result = f.Entry(), name
	in := f.definition(name)
	in.require(in.op != opString && in.op != opFunction && !in.op.isType(), "to be a value, since it is used as one")
	t, operands := f.typeOf(in.word(0)), in.from(2)
	v := value{typ: t}
	switch in.op {
	case opConstantTrue, opConstantFalse, opSpecConstantTrue, opSpecConstantFalse, opConstant, opSpecConstant:
		in.require(t.kind <= floatKind, "a scalar type")
		v.parts = one(f.Const(t.carrier(), f.bitsOf(in, t)))
	case opConstantNull, opUndef:
		v.parts = f.zeros(t)
	case opConstantComposite, opSpecConstantComposite:
		v.parts = f.construct(operands, t)
	case opConstantSampler:
		v.parts = one(f.Int(ir.I32, samplerBits(operands)))
	case opVariable:
		v.parts = one(f.variable(name, t))
	case opSpecConstantOp:
		inner := operands.from(1)
		inner.op = opcode(operands.word(0))
		in.require(inner.op >= opAccessChain && inner.op <= opNot, "an operation that constants may have")
		v = f.compute(inner, t)
	default:
		in.refuse()
	}
	return f.define(in, name, v)
}

// bitsOf gives a scalar constant, or what the program has put in its place.
func (p *part) bitsOf(in instruction, t *typ) (bits uint64) {
	if specID, isSpecialised := p.decoration(in.word(1), decorationSpecID); isSpecialised {
		if given, isGiven := p.SpecConstants[specID.word(0)]; isGiven {
			var word [8]byte
			copy(word[:], given)
			if bits = ir.MemI64.Read(word[:]); t.kind == boolKind {
				return min(bits, 1)
			}
			return bits & ones(t.bits)
		}
	}
	switch in.op {
	case opConstantTrue, opSpecConstantTrue:
		return 1
	case opConstantFalse, opSpecConstantFalse:
		return 0
	}
	return (uint64(in.word(2)) | uint64(in.optional(3))<<32) & ones(t.bits)
}

func ones(bits int) uint64 { return ^uint64(0) >> (64 - bits) }

// integer gives the value of a constant.
func (p *part) integer(name id) uint64 {
	v := p.scratch.value(name)
	p.definition(name).require(v.kind == intKind && v.parts[0].IsConst(), "to be a constant integer")
	return v.parts[0].Imm
}

// variable gives the address of one of the module's variables.
func (f *function) variable(name id, t *typ) *ir.Value {
	f.definition(name).require(t.kind == pointerKind, "a pointer type")
	if which, isBuiltIn := f.decoration(name, decorationBuiltIn); isBuiltIn {
		return f.builtInVariable(which.word(0), t.pointee())
	}
	owner, name := f.resolve(name)
	return f.addressOf(owner.object(name))
}

func (p *part) object(name id) *ir.Object {
	if object := p.objects[name]; object != nil {
		return object
	}
	in := p.definition(name)
	in.require(in.op == opVariable && p.typeOf(in.word(0)).kind == pointerKind, "to be a variable")
	t := p.typeOf(in.word(0)).pointee()
	object := p.newObject(name, t)
	object.Name, object.Pos = cmp.Or(mangle.Variable(p.names[name]), "variable"), p.binaryPos(in)
	p.describeGlobal(name, object)
	p.objects[name], p.typesOf[object] = object, t
	// A constant in global memory is quicker as a table, which a generic pointer would take for private memory.
	isConstant, isText := p.isDecorated(name, decorationConstant), t.kind == arrayKind && t.elem.size == 1
	switch class := in.word(2); {
	case class == classWorkgroup:
		object.Space = ir.Local
		return object
	case class == classUniformConstant, isConstant && (spaceOf(class) == ir.Private || !p.asksForSpaces || isText):
		object.Space = ir.Constant
	case spaceOf(class) == ir.Global, class == classFunction: // as Clang gives a compound literal
		object.Space = ir.Global
		p.globals.Add(object)
	default:
		unsupported("a program-scope variable of storage class %d", class)
	}
	if t.size > diag.MaxConstantBytes {
		unsupported("a variable of more than %d MiB", diag.MaxConstantBytes>>20)
	}
	if len(in.words) > 3 {
		p.initialize(object, 0, t, in.word(3))
	}
	return object
}

func (p *part) newObject(name id, t *typ) *ir.Object {
	object := &ir.Object{Size: t.size, Align: t.align}
	if given, found := p.decoration(name, decorationAlignment); found {
		object.Align = max(t.align, powerOfTwoFrom(min(max(int64(given.word(0)), 1), diag.MaxAlignment)))
	}
	if t.kind == arrayKind {
		object.ElemSize = t.innermost().size
	}
	return object
}

// spaceOf takes a generic pointer for a global one, as it is where a kernel's parameter has that class.
func spaceOf(class uint32) ir.Space {
	switch class {
	case classUniformConstant:
		return ir.Constant
	case classWorkgroup:
		return ir.Local
	case classCrossWorkgroup, classGeneric, classDeviceOnly, classHostOnly:
		return ir.Global
	}
	return ir.Private
}

// initialize writes a constant among an object's first contents.
func (p *part) initialize(object *ir.Object, offset int64, t *typ, constant id) {
	p.enter()
	defer p.leave()
	in := p.definition(constant)
	switch isComposite := in.op == opConstantComposite || in.op == opSpecConstantComposite; {
	case in.op == opConstantNull || in.op == opUndef || t.size == 0:
	case isComposite && t.kind >= arrayKind:
		for i, element := range in.from(2).words {
			part := t.member(in, uint32(i))
			p.initialize(object, offset+part.offset, part.typ, element)
		}
	default:
		v := p.scratch.value(constant)
		p.requireType(in, v, t)
		if object.Data == nil {
			p.spend(int(object.Size / 64))
			object.Data = make([]byte, object.Size)
		}
		p.eachRun(t, offset, func(run *typ, at int64) {
			for i, x := range v.parts[:run.count] {
				writeConstant(object, at+int64(i)*run.component().size, run.component().mem(), x)
			}
			v.parts = v.parts[run.count:]
		})
	}
}

func writeConstant(object *ir.Object, at int64, mem ir.Mem, x *ir.Value) {
	if x.Op == ir.OpPtrToInt || x.Op == ir.OpIntToPtr {
		x = x.Args[0]
	}
	base, offset := splitAddress(x)
	switch target, isAddress := base.Aux.(*ir.Object); {
	case base.IsConst():
		mem.Write(object.Data[at:], base.Imm+uint64(offset))
	case isAddress && target.Space >= ir.Global && mem.Bytes() == 8:
		object.Pointers = append(object.Pointers, ir.Pointer{At: at, To: target, Offset: offset})
	default:
		unsupported("a first value of %q that is neither a number nor a global address", object.Name)
	}
}

func (k *linker) describeVariable(object *ir.Object) globals.Description {
	t := k.typesOf[object].innermost()
	return globals.Description{
		Data: t.dataType(true), Const: object.Space == ir.Constant, HasPointer: t.hasPointer || len(object.Pointers) > 0,
	}
}
