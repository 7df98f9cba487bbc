package spirv

// Framing a module's instructions, and indexing them.

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

const (
	maxModuleBytes = 1 << 30
	maxBound       = 1 << 22 // of ids, by the specification; a large module may have one for each of its words
	latestMinor    = 6
)

// Unit is a module that has been read but not linked. It may be linked any number of times, also at once.
type Unit struct {
	file          *source.File // stands for code that has no source line
	size          int          // in bytes
	instructions  []instruction
	definitions   []int32 // by id, one more than the index of its instruction; not for the values within functions
	names         map[id]string
	decorations   map[id][]instruction // each from its kind on
	sets          map[id]instructionSet
	bodies        map[id][]instruction // of functions, from the first parameter to the end of the last block
	entries       []instruction
	modes         map[id][]instruction // each from its kind on
	exports       map[string]id
	specIDs       map[uint32]id
	hostVariables []hostVariable
	debugGlobals  map[id]id // the description of each variable that has one

	language, languageVersion uint32
	isForOpenCL               bool
	forbidsFusing             bool
	asksForSpaces             bool // it may ask which address space a generic pointer is in
}

// hostVariable is one that the host may read and write by the name in its decoration.
type hostVariable struct {
	name       id
	decoration instruction
}

// instructionSet is an extended instruction set.
type instructionSet uint8

const (
	unknownSet instructionSet = iota
	openCLSet
	ignoredSet
	openCLDebugSet // its numbers are literals
	shaderDebugSet // its numbers are ids of constants
	dpcppDebugSet  // so too, and a call has a column
)

func setNamed(name string) instructionSet {
	switch name {
	case "OpenCL.std":
		return openCLSet
	case "OpenCL.DebugInfo.100", "SPIRV.debug":
		return openCLDebugSet
	case "NonSemantic.Shader.DebugInfo.100":
		return shaderDebugSet
	case "NonSemantic.Shader.DebugInfo.200":
		return dpcppDebugSet
	}
	if name == "DebugInfo" || strings.HasPrefix(name, "NonSemantic.") {
		return ignoredSet
	}
	return unknownSet
}

func newUnit(name string) *Unit {
	return &Unit{
		file:  &source.File{Name: name, IsLibrary: true, IsBinary: true},
		names: map[id]string{}, decorations: map[id][]instruction{}, sets: map[id]instructionSet{},
		bodies: map[id][]instruction{}, modes: map[id][]instruction{}, exports: map[string]id{},
		specIDs: map[uint32]id{}, debugGlobals: map[id]id{},
	}
}

func (u *Unit) read(data []byte) {
	const headerWords = 5
	order := byteOrder(data)
	switch {
	case order == nil:
		failf("this is not a SPIR-V module: it does not start with the magic number 0x07230203")
	case len(data) < 4*headerWords || len(data)%4 != 0:
		failf("the SPIR-V module is cut short: it ends within a word or its header, after %d bytes", len(data))
	case len(data) > maxModuleBytes:
		failf("the SPIR-V module is too large: it has more than %d MiB", maxModuleBytes>>20)
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = order.Uint32(data[4*i:])
	}
	if major, minor := words[1]>>16, words[1]>>8&0xff; major != 1 || minor > latestMinor {
		failf("the module is of SPIR-V %d.%d, but kiln takes 1.0 to 1.%d", major, minor, latestMinor)
	}
	if bound := words[3]; bound > uint32(max(maxBound, len(words))) {
		damaged("its header claims %d ids", bound)
	}
	u.size, u.definitions = len(data), make([]int32, words[3])
	u.frame(words, headerWords)
	u.index()
}

// frame cuts the words into instructions, and joins those that continue another to it.
func (u *Unit) frame(words []uint32, at int) {
	u.instructions = make([]instruction, 0, len(words)/5)
	for at < len(words) {
		in, count := instruction{op: opcode(words[at]), at: int32(4 * at)}, int(words[at]>>16)
		in.require(count > 0, "a length")
		if count > len(words)-at {
			failf("the SPIR-V module is cut short: it ends within %v", in)
		}
		in.words, at = slices.Clip(words[at+1:at+count]), at+count
		continues := in.op >= opTypeStructContinued && in.op <= opSpecConstantCompositeContinued
		if (continues || in.op == opCompositeConstructContinued) && len(u.instructions) > 0 {
			last := &u.instructions[len(u.instructions)-1]
			last.words = append(last.words, in.words...)
		} else {
			u.instructions = append(u.instructions, in)
		}
	}
}

func (u *Unit) index() {
	start := -1 // of the function that is open
	for i, in := range u.instructions {
		switch {
		case in.op == opFunction:
			in.require(start < 0, "the function before it to end")
			start = i
			u.define(in.word(1), i)
		case in.op == opFunctionEnd:
			in.require(start >= 0, "a function to end")
			u.bodies[u.instructions[start].word(1)], start = u.instructions[start+1:i], -1
		case in.op == opExtInst || in.op == opExtInstWithForwardRefs:
			if u.sets[in.word(2)] < openCLDebugSet {
				continue
			}
			if u.define(in.word(1), i); in.word(3) == debugGlobalVariable {
				u.debugGlobals[in.optional(4+7)] = in.word(1)
			}
		case in.op == opGenericCastToPtrExplicit || in.op == opGenericPtrMemSemantics:
			u.asksForSpaces = true
		case start < 0:
			u.declare(in, i)
		}
	}
	if start >= 0 {
		failf("the SPIR-V module is cut short: it ends within a function")
	} else if !u.isForOpenCL {
		failf("the SPIR-V module is cut short or damaged: it has no memory model")
	}
	for _, entry := range u.entries {
		if u.bodies[entry.word(1)] == nil {
			failf("the SPIR-V module is cut short or damaged: it lacks the code of kernel %.80q", entry.text(2))
		}
	}
	for name, exported := range u.exports {
		if !u.isDefined(exported) {
			failf("the SPIR-V module is cut short or damaged: it lacks %.80q, which it exports", name)
		}
	}
}

// declare notes an instruction that lies outside the functions.
func (u *Unit) declare(in instruction, index int) {
	const kernelModel, openCLModel, physical64 = 6, 2, 2
	switch op := in.op; {
	case op == opMemoryModel && in.word(1) != openCLModel, op == opEntryPoint && in.word(0) != kernelModel:
		failf("the SPIR-V module is a shader for Vulkan or OpenGL, but kiln runs only kernels for OpenCL")
	case op == opMemoryModel && in.word(0) != physical64:
		failf("the SPIR-V module does not have 64-bit addresses, as kiln's devices do: compile it for spir64")
	case op == opMemoryModel:
		u.isForOpenCL = true
	case op == opEntryPoint:
		u.entries = append(u.entries, in)
	case op == opExecutionMode, op == opExecutionModeID:
		u.modes[in.word(0)] = append(u.modes[in.word(0)], in.from(1))
		u.forbidsFusing = u.forbidsFusing || in.word(1) == modeContractionOff
	case op == opSource:
		u.language, u.languageVersion = in.word(0), in.word(1)
	case op == opName:
		u.names[in.word(0)] = in.text(1)
	case op == opExtInstImport:
		u.sets[in.word(0)] = setNamed(in.text(1))
		u.define(in.word(0), index)
	case op == opDecorate:
		u.decorate(in.word(0), in.from(1))
	case op == opGroupDecorate:
		group := u.decorations[in.word(0)]
		for _, target := range in.words[1:] {
			for _, decoration := range group {
				u.keep(target, decoration)
			}
		}
	case op == opString, op.isType():
		u.define(in.word(0), index)
	case op == opUndef, op == opVariable, op >= opConstantTrue && op <= opSpecConstantOp, op == opConstantFunctionPointer:
		u.define(in.word(1), index)
	}
}

// decorate keeps only the decorations that matter.
func (u *Unit) decorate(target id, d instruction) {
	switch d.word(0) {
	case decorationSpecID:
		u.specIDs[d.word(1)] = target
	case decorationLinkage:
		if d.word(len(d.words)-1) != linkageImport {
			u.exports[d.text(1)] = target
		}
	case decorationHostAccess, decorationOldHostAccess:
		u.hostVariables = append(u.hostVariables, hostVariable{target, d})
		return
	case decorationParameter:
		if d.word(1) > attributeNoWrite {
			return
		}
	case decorationPacked, decorationBuiltIn, decorationVolatile, decorationConstant, decorationSaturated,
		decorationRounding, decorationFastMath, decorationAlignment, decorationNoSignedWrap:
	default:
		return
	}
	u.keep(target, d)
}

// keep adds a decoration only once, so that groups cannot multiply them.
func (u *Unit) keep(target id, d instruction) {
	isSame := func(old instruction) bool {
		return old.words[0] == d.words[0] && (d.words[0] != decorationParameter || old.words[1] == d.words[1])
	}
	if !slices.ContainsFunc(u.decorations[target], isSame) {
		u.decorations[target] = append(u.decorations[target], d)
	}
}

func (u *Unit) define(name id, index int) {
	u.instructions[index].require(name > 0 && name < id(len(u.definitions)) && u.definitions[name] == 0,
		"an id of its own, below the header's bound")
	u.definitions[name] = int32(index + 1)
}

func (u *Unit) isDefined(name id) bool {
	return name < id(len(u.definitions)) && u.definitions[name] != 0
}

func (u *Unit) definition(name id) instruction {
	if !u.isDefined(name) {
		damaged("id %d is used where it is not defined", name)
	}
	return u.instructions[u.definitions[name]-1]
}

// decoration finds the operands of one of an id's decorations.
func (u *Unit) decoration(target id, kind uint32) (operands instruction, found bool) {
	for _, d := range u.decorations[target] {
		if d.words[0] == kind {
			return d.from(1), true
		}
	}
	return operands, false
}

func (u *Unit) isDecorated(target id, kind uint32) bool {
	_, found := u.decoration(target, kind)
	return found
}

func (u *Unit) hasAttribute(parameter id, attribute uint32) bool {
	return slices.ContainsFunc(u.decorations[parameter], func(d instruction) bool {
		return d.words[0] == decorationParameter && d.words[1] == attribute
	})
}

// SpecConstantSize gives the bytes of the specialisation constant that has this SpecId. A bool has one.
func (u *Unit) SpecConstantSize(specID uint32) (bytes int, found bool) {
	err := attempt(func() {
		t := u.definition(u.definition(u.specIDs[specID]).word(0))
		bytes = int(max(t.optional(1)/8, 1))
	})
	return bytes, err == nil
}
