package ir

import "github.com/kiln/kiln/internal/source"

// Builder appends values to a block, as they are given.
type Builder struct {
	*Func
	Block *Block
	At    source.Pos // given to each new value
}

// NewBuilder returns a builder at the end of block.
func NewBuilder(block *Block) *Builder { return &Builder{Func: block.Func, Block: block} }

// Emit appends an operation with a result of type t.
func (b *Builder) Emit(op Op, t Type, args ...*Value) *Value {
	v := b.NewValue(op, t, args...)
	v.Pos = b.At
	return b.Block.Append(v)
}

// EmitImm appends an operation that has an Imm.
func (b *Builder) EmitImm(op Op, t Type, imm uint64, args ...*Value) *Value {
	v := b.Emit(op, t, args...)
	v.Imm = imm
	return v
}

// Op appends an arithmetic operation, comparison or OpSelect, whose type follows from its arguments.
func (b *Builder) Op(op Op, args ...*Value) *Value { return b.Emit(op, ResultType(op, args), args...) }

// ResultType is the type of an arithmetic operation, comparison or OpSelect on args.
func ResultType(op Op, args []*Value) Type {
	if class := ops[op].Class; class == IntCompare || class == FloatCompare {
		return Bool
	}
	return args[len(args)-1].Type
}

// Get reads a variable.
func (b *Builder) Get(variable int) *Value {
	v := b.EmitImm(OpVarGet, b.Vars[variable].Type, uint64(variable))
	v.Lanes = b.Vars[variable].Lanes
	return v
}

// Set writes a variable.
func (b *Builder) Set(variable int, x *Value) { b.EmitImm(OpVarSet, Void, uint64(variable), x) }

// Input reads a number that the launch gives.
func (b *Builder) Input(t Type, in Input) *Value { return b.EmitImm(OpInput, t, in.Pack()) }

// Load reads count adjacent values.
func (b *Builder) Load(mem Mem, count int, place *Value, access *Access, flags Flags) []*Value {
	load := b.Emit(OpLoad, Tuple, place)
	load.Mem, load.Count, load.Aux, load.Flags = mem, uint8(count), access, flags
	values := make([]*Value, count)
	for i := range values {
		values[i] = b.EmitImm(OpExtract, mem.Type(), uint64(i), load)
	}
	return values
}

// Store writes adjacent values.
func (b *Builder) Store(mem Mem, place *Value, values []*Value, access *Access, flags Flags) *Value {
	store := b.Emit(OpStore, Void, place)
	store.Args = append(store.Args, values...)
	store.Mem, store.Count, store.Aux, store.Flags = mem, uint8(len(values)), access, flags
	return store
}
