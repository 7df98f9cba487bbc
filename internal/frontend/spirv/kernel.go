package spirv

// A kernel's entry, and the description of its parameters.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
)

func (p *part) kernel(entry instruction) *ir.Kernel {
	name, outer := entry.text(2), entry.word(1)
	f, params, blocks := p.start(p.unwrap(outer))
	entry.require(len(params) <= diag.MaxParameters, "fewer parameters")
	isSYCL := strings.HasPrefix(name, "_ZTS") || strings.Contains(name, "__sycl_kernel")
	k := &ir.Kernel{
		Name: name, Entry: f.Func, Pos: f.Pos, SubGroupSize: p.SubGroupSize, Reversed: isSYCL,
		NonUniform: !p.UniformGroups && !isSYCL && !p.isOpenCLC(200000),
	}
	if f.Name = mangle.Short(name); f.Name != name {
		k.Title = f.Name
	}
	p.applyModes(k, p.modes[outer])
	f.arguments = &arguments{holders: map[*ir.Value]int{}, variables: make([]id, len(params))}
	for i, in := range params {
		k.Params = append(k.Params, p.describeParam(in, i))
		v := f.define(in, in.word(1), f.receive(p.typeOf(in.word(0)), i, k.Params[i].Object))
		f.arguments.holders[v.parts[0]] = i
	}
	setup, body := f.NewBlock(), f.NewBlock()
	f.Block = body
	setup.JumpTo(body)
	f.translate(blocks, setup)
	wrapperParams, _ := splitParameters(p.bodies[outer])
	f.nameParams(k.Params, wrapperParams)
	f.copyChangedStructs(params, setup)
	f.verify()
	return k
}

// unwrap gives the function that an entry point passes all its work on to, as those of LLVM's translator do.
func (p *part) unwrap(entry id) id {
	params, blocks := splitParameters(p.bodies[entry])
	p.spend(len(p.bodies[entry]))
	if len(blocks) != 3 || blocks[1].op != opFunctionCall || blocks[2].op != opReturn {
		return entry
	}
	call := blocks[1].from(2)
	inner, body := splitParameters(p.bodies[call.word(0)])
	isPassed := func(param instruction, arg id) bool { return param.word(1) == arg }
	isAlike := func(a, b instruction) bool { return a.word(0) == b.word(0) && p.isByValue(a) == p.isByValue(b) }
	if body == nil || !slices.EqualFunc(params, call.words[1:], isPassed) || !slices.EqualFunc(params, inner, isAlike) ||
		p.typeOf(blocks[1].word(0)).count > 0 {
		return entry
	}
	return call.word(0)
}

func (p *part) applyModes(k *ir.Kernel, modes []instruction) {
	var attributes []string
	p.spend(len(modes))
	for _, mode := range modes {
		size := func() (size [3]uint64) {
			for d := range size {
				if size[d] = uint64(mode.word(1 + d)); mode.op == opExecutionModeID {
					size[d] = p.integer(mode.word(1 + d))
				}
				mode.require(size[d] > 0 && size[d] < 1<<20, "a group size")
			}
			return size
		}
		switch mode.word(0) {
		case modeLocalSize, modeLocalSizeID:
			k.GroupSize = size()
			attributes = append(attributes, "reqd_work_group_size("+words.Join(k.GroupSize[:], ",")+")")
		case modeLocalSizeHint, modeLocalSizeHintID:
			hint := size()
			attributes = append(attributes, "work_group_size_hint("+words.Join(hint[:], ",")+")")
		case modeSubgroupSize:
			if k.SubGroupSize = int(mode.word(1)); !slices.Contains([]int{8, 16, 32}, k.SubGroupSize) {
				failf("kernel %q requires sub-groups of %d work-items, but they may have 8, 16 or 32", k.Label(), mode.word(1))
			}
			attributes = append(attributes, fmt.Sprintf("intel_reqd_sub_group_size(%d)", k.SubGroupSize))
		case modeInitializer, modeFinalizer:
			unsupported("a kernel that constructs or destroys program-scope variables")
		case modeRoundToZero, modeRoundUp, modeRoundDown:
			unsupported("a rounding mode for a whole kernel")
		}
	}
	k.Attributes = strings.Join(attributes, " ")
}

func (p *part) describeParam(in instruction, index int) ir.Param {
	t, name := p.typeOf(in.word(0)), in.word(1)
	object := &ir.Object{Space: ir.Global, Align: 1, IsParam: true, Param: index}
	param := ir.Param{TypeName: t.spell(true)}
	switch {
	case p.isByValue(in):
		data := t.pointee()
		in.require(data.size > 0 && data.size <= diag.MaxConstantBytes, "a struct that can be passed")
		param.Data, param.Object, object.Space, object.Align = data.dataType(true), object, ir.Constant, data.align
		param.TypeName = param.Data.Name
	case t.kind == pointerKind:
		param.Kind, param.Object, object.Space = ir.ParamBuffer, object, spaceOf(t.class)
		in.require(object.Space != ir.Private, "a pointer to global, constant or local memory")
		if object.Space == ir.Local {
			param.Kind = ir.ParamLocal
		}
		param.Const = object.Space == ir.Constant || p.hasAttribute(name, attributeNoWrite)
		param.Restrict, param.Volatile = p.hasAttribute(name, attributeNoAlias), p.isDecorated(name, decorationVolatile)
		if param.TypeName = "void*"; t.pointee().size > 0 {
			param.Data, object.Align = t.pointee().dataType(true), t.pointee().align
			param.TypeName, object.ElemSize = param.Data.Name+"*", param.Data.Size
		}
		if align, isGiven := p.decoration(name, decorationAlignment); isGiven && int64(align.word(0)) > object.ElemSize {
			object.ElemSize = 0 // The translator has only guessed that these are bytes, so findings give no index.
		}
	case t.kind == imageKind:
		param.Kind, param.Object = ir.ParamImage, object
		param.Image, param.CanRead, param.CanWrite = t.image, t.canRead, t.canWrite
	case t.kind == samplerKind:
		param.Kind = ir.ParamSampler
	default:
		in.require(t.count > 0 && t.component().kind != eventKind, "a type that can be passed to a kernel")
		param.Data = t.dataType(!p.hasAttribute(name, attributeZeroExtend))
		param.TypeName = param.Data.Name
	}
	return param
}

// receive reads a kernel's argument.
func (f *function) receive(t *typ, index int, object *ir.Object) value {
	if object != nil {
		return scalar(t, f.addressOf(object))
	}
	v := value{typ: t, parts: make([]*ir.Value, 0, len(f.scalars(t)))}
	f.eachRun(t, 0, func(run *typ, offset int64) {
		component := run.component()
		if component.kind > pointerKind && t.kind != samplerKind {
			unsupported("an image, sampler or event within a kernel's argument")
		}
		for i := range run.count {
			in := ir.Input{
				Kind: ir.InputValue, Bytes: uint8(component.mem().Bytes()), Index: uint16(index),
				Offset: uint32(offset + i*component.size),
			}
			if component.kind == floatKind {
				v.parts = append(v.parts, f.Input(component.carrier(), in))
			} else {
				v.parts = append(v.parts, f.fromBits(f.Input(wordOf(int64(in.Bytes)).Type(), in), component.carrier()))
			}
		}
	})
	return v
}

// copyChangedStructs gives each work-item its own copy of the struct arguments that it may do more with than read.
func (f *function) copyChangedStructs(params []instruction, setup *ir.Block) {
	roots, mayChange := map[*ir.Value]*ir.Value{}, map[*ir.Value]bool{}
	for v := range ir.Values(f.Blocks) {
		switch v.Op {
		case ir.OpAddress:
			roots[v] = v
		case ir.OpPtrAdd, ir.OpPtrField:
			roots[v] = roots[v.Args[0]]
		case ir.OpLoad:
		default:
			for _, arg := range v.Args {
				mayChange[roots[arg]] = true
			}
		}
	}
	rest := setup.SplitAt(0)
	f.Block, f.At = setup, f.Pos
	for _, in := range params {
		if own := f.values[in.word(1)]; f.isByValue(in) && mayChange[own.parts[0]] {
			given, private := own.parts[0].Aux.(*ir.Object), f.newObject(in.word(1), own.pointee())
			private.Name, private.Pos, own.parts[0].Aux = given.Name, given.Pos, private
			f.copyWhole(own, scalar(own.typ, f.addressOf(given)))
		}
	}
	f.jump(rest)
	f.SortBlocks()
}
