package spirv

// Types and their layout, which is OpenCL C's.

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

type kind uint8

// The kinds. Those before vectorKind are scalars: each is one IR value.
const (
	boolKind kind = iota
	intKind
	floatKind
	pointerKind
	imageKind
	samplerKind
	eventKind
	vectorKind
	arrayKind
	structKind // also void, an opaque type and a sampled image
)

// maxScalars bounds the scalars in one value. Variables may be far larger.
const maxScalars = 1 << 14

type typ struct {
	kind   kind
	bits   int // of a number
	elem   *typ
	length int64
	fields []field
	name   string // of a struct or image; for a pointer that is passed to a built-in, what it must point to

	class   uint32      // of a pointer
	pointee func() *typ // lazy, since a struct may point to itself

	image             ir.ImageKind
	canRead, canWrite bool

	size, align int64
	count       int64 // of scalars
	depth       int
	hasPointer  bool

	flat []*typ
	data *ir.DataType
}

type field struct {
	*typ
	offset int64
}

// The types that built-in functions take. Nothing is cached in them, so all compilations share them.
var (
	boolType = &typ{kind: boolKind, bits: 1, size: 1, align: 1, count: 1}
	intType  = numberType(intKind, 32)
	longType = numberType(intKind, 64)
	voidType = &typ{kind: structKind, align: 1}
)

func powerOfTwoFrom(n int64) int64 { return 1 << bits.Len64(uint64(n-1)) }

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

func numberType(k kind, width int) *typ {
	size := powerOfTwoFrom(int64(width+7) / 8)
	return &typ{kind: k, bits: width, size: size, align: size, count: 1}
}

// handleType is for the kinds that are pointers to the compilers that make modules.
func handleType(k kind) *typ {
	return &typ{kind: k, size: 8, align: 8, count: 1, hasPointer: k == pointerKind}
}

func vectorOf(elem *typ, length int64) *typ {
	size := elem.size * powerOfTwoFrom(length)
	return &typ{
		kind: vectorKind, elem: elem, length: length, size: size, align: size, count: length, hasPointer: elem.hasPointer,
	}
}

func (p *part) typeOf(name id) *typ {
	t := p.types[name]
	if t == nil {
		p.enter()
		t = p.newType(p.definition(name))
		p.leave()
		if p.types[name] = t; t.size > diag.MaxTypeBytes || t.depth > diag.MaxTypeDepth {
			unsupported("a type of more than %d GiB or %d levels", int64(diag.MaxTypeBytes>>30), diag.MaxTypeDepth)
		}
	}
	return t
}

func (p *part) newType(in instruction) *typ {
	switch in.op {
	case opTypeVoid, opTypeOpaque:
		return &typ{kind: structKind, align: 1}
	case opTypeBool:
		return boolType
	case opTypeInt:
		if width := in.word(1); width == 0 || width > 64 {
			unsupported("integers of %d bits", width)
		}
		return numberType(intKind, int(in.word(1)))
	case opTypeFloat:
		if width := in.word(1); width != 16 && width != 32 && width != 64 || len(in.words) > 2 {
			unsupported("a floating type other than half, float and double")
		}
		return numberType(floatKind, int(in.word(1)))
	case opTypeVector:
		elem, length := p.typeOf(in.word(1)), int64(in.word(2))
		in.require(elem.kind <= pointerKind && length >= 1 && length <= 256, "from 1 to 256 scalars")
		return vectorOf(elem, length)
	case opTypeArray:
		elem, length := p.typeOf(in.word(1)), p.integer(in.word(2))
		in.require(length <= uint64(diag.MaxTypeBytes/max(elem.size, 1)), "a length that fits in memory")
		n := int64(length)
		return &typ{
			kind: arrayKind, elem: elem, length: n, size: n * elem.size, align: elem.align, count: n * elem.count,
			depth: elem.depth + 1, hasPointer: elem.hasPointer,
		}
	case opTypeStruct:
		t := structOf(lists.Map(in.words[1:], p.typeOf), p.isDecorated(in.word(0), decorationPacked))
		t.name = p.names[in.word(0)]
		return t
	case opTypePointer:
		t, target := handleType(pointerKind), in.word(2)
		t.class, t.pointee = in.word(1), func() *typ { return p.typeOf(target) }
		return t
	case opTypeImage:
		return imageType(in)
	case opTypeSampler:
		return handleType(samplerKind)
	case opTypeSampledImage:
		return structOf([]*typ{p.typeOf(in.word(1)), handleType(samplerKind)}, false)
	case opTypeEvent:
		return handleType(eventKind)
	case opTypeFunction:
		unsupported("function pointers")
	}
	in.require(in.op.isType(), "to be a type, since it is used as one")
	in.refuse()
	return nil
}

func structOf(members []*typ, isPacked bool) *typ {
	t := &typ{kind: structKind, align: 1}
	for _, member := range members {
		if !isPacked {
			t.size, t.align = roundUp(t.size, member.align), max(t.align, member.align)
		}
		t.fields = append(t.fields, field{member, t.size})
		t.size, t.count = min(t.size+member.size, 2*diag.MaxTypeBytes), t.count+member.count
		t.depth, t.hasPointer = max(t.depth, member.depth+1), t.hasPointer || member.hasPointer
	}
	t.size = roundUp(t.size, t.align)
	return t
}

func (t *typ) isScalar() bool { return t.kind < vectorKind }

func (t *typ) isHalf() bool { return t.kind == floatKind && t.bits == 16 }

// component is the type of a vector's components, or else t itself.
func (t *typ) component() *typ {
	if t.kind == vectorKind {
		return t.elem
	}
	return t
}

// innermost is the type of the elements of an array of any dimensions, or else t itself.
func (t *typ) innermost() *typ {
	for t.kind == arrayKind {
		t = t.elem
	}
	return t
}

// mem is how a scalar lies in memory.
func (t *typ) mem() ir.Mem {
	switch {
	case t.kind == pointerKind || t.kind == imageKind:
		return ir.MemPtr
	case t.kind == samplerKind:
		return ir.MemI32
	case t.kind == floatKind && t.bits == 32:
		return ir.MemF32
	case t.kind == floatKind && t.bits == 64:
		return ir.MemF64
	}
	return wordOf(t.size)
}

func wordOf(bytes int64) ir.Mem {
	return [...]ir.Mem{1: ir.MemU8, 2: ir.MemU16, 4: ir.MemI32, 8: ir.MemI64}[bytes]
}

// carrier is the type of the IR value for a scalar. A narrow integer has zeros above its bits, and a half is its bits.
func (t *typ) carrier() ir.Type {
	if t.kind == boolKind {
		return ir.Bool
	}
	return t.mem().Type()
}

// scalars lists the types of the scalars in a value, in order.
func (k *linker) scalars(t *typ) []*typ {
	switch {
	case t.isScalar():
		return []*typ{t}
	case t.count > maxScalars:
		unsupported("a value of more than %d numbers", maxScalars)
	case t.flat == nil && t.count > 0:
		k.eachRun(t, 0, func(run *typ, _ int64) {
			t.flat = append(t.flat, slices.Repeat([]*typ{run.component()}, int(run.count))...)
		})
	}
	return t.flat
}

// eachRun visits the scalars and vectors that a type is made of, with their offsets.
func (k *linker) eachRun(t *typ, offset int64, visit func(run *typ, offset int64)) {
	switch k.spend(1); {
	case t.count == 0:
	case t.kind == arrayKind:
		for i := range t.length {
			k.eachRun(t.elem, offset+i*t.elem.size, visit)
		}
	case t.kind == structKind:
		for _, f := range t.fields {
			k.eachRun(f.typ, offset+f.offset, visit)
		}
	default:
		visit(t, offset)
	}
}

// spell names a type as OpenCL C does. An integer of an unusual width gets a name that no built-in has.
func (t *typ) spell(signed bool) string {
	switch t.kind {
	case boolKind:
		return "int"
	case intKind:
		name := [...]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}[t.size]
		if int64(t.bits) != 8*t.size {
			return fmt.Sprintf("_BitInt(%d)", t.bits)
		} else if signed {
			return name[1:]
		}
		return name
	case floatKind:
		return [...]string{2: "half", 4: "float", 8: "double"}[t.size]
	case pointerKind:
		return t.name + "*"
	case samplerKind:
		return "sampler_t"
	case eventKind:
		return "event_t"
	case vectorKind:
		return t.elem.spell(signed) + strconv.FormatInt(t.length, 10)
	case arrayKind:
		return fmt.Sprintf("%s[%d]", t.elem.spell(signed), t.length)
	case imageKind:
		return t.name
	}
	if _, name, _ := strings.Cut(t.name, "."); name != "" { // as in "struct.point"
		return name
	}
	return "struct"
}

// dataType describes a type for those who pass arguments. SPIR-V does not say which integers are signed.
func (t *typ) dataType(signed bool) *ir.DataType {
	if t.data != nil {
		return t.data
	}
	d := &ir.DataType{Name: t.spell(signed), Size: t.size, Align: t.align}
	switch component := t.component(); t.kind {
	case arrayKind:
		d.Length, d.Elem, t.data = int(t.length), t.elem.dataType(true), d
	case structKind:
		for i, f := range t.fields {
			if f.size > 0 {
				d.Fields = append(d.Fields, ir.Field{Name: fmt.Sprint("field", i), Offset: f.offset, Type: f.dataType(true)})
			}
		}
		t.data = d
	default:
		if component.kind != floatKind {
			component = numberType(intKind, 8*int(component.size))
		}
		d.Scalar, d.Length = component.spell(signed), int(t.count)
	}
	return d
}
