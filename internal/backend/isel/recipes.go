package isel

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// Recipe says how to make a rematerialised variable, which has no definition and is made wherever it is needed.
type Recipe struct {
	Bits  uint64 // the pattern, the offset in the frame, or the place in Recipes.Tables
	Kind  RecipeKind
	Bytes uint8 // of the scalar in the frame
	Size  uint8 // of the variable
	Class regalloc.Class
}

// RecipeKind says where a rematerialised variable comes from.
type RecipeKind uint8

// The kinds of Recipe.
const (
	Repeated RecipeKind = iota // a constant that repeats every 64 bits
	InTable
	InFrame // a scalar there, in every lane
	FrameAddress
)

// Recipes keeps the rematerialised variables of a Walk.
type Recipes struct {
	Walk
	Tables [][]byte

	list     []Recipe
	place    []int32 // by variable, in list
	byRecipe map[Recipe]regalloc.Var
	tableOf  map[string]int
}

// Recipe is how v is made.
func (r *Recipes) Recipe(v regalloc.Var) *Recipe { return &r.list[r.place[v]] }

// Rematerialized returns the one variable with this recipe.
func (r *Recipes) Rematerialized(recipe Recipe) regalloc.Var {
	v := r.byRecipe[recipe]
	if v == 0 {
		if r.byRecipe == nil {
			r.byRecipe, r.tableOf = map[Recipe]regalloc.Var{}, map[string]int{}
		}
		v = r.NewVar(regalloc.VarInfo{Class: recipe.Class, Bytes: recipe.Size, Rematerialized: true})
		r.place = append(r.place, make([]int32, len(r.Vars)-len(r.place))...)
		r.byRecipe[recipe], r.place[v] = v, int32(len(r.list))
		r.list = append(r.list, recipe)
	}
	return v
}

// Integer is a constant in a general register.
func (r *Recipes) Integer(n uint64) regalloc.Var { return r.Rematerialized(Recipe{Size: 8, Bits: n}) }

// Splat is the vector of this width with n in every lane of type t.
func (r *Recipes) Splat(width uint8, t ir.Type, n uint64) regalloc.Var {
	if t.Bytes() == 4 {
		n = uint64(uint32(n)) * (1<<32 + 1)
	}
	return r.Rematerialized(Recipe{Class: regalloc.Vector, Size: width, Bits: n})
}

// Table is the vector of this width whose lanes, of size bytes each, lane gives.
func (r *Recipes) Table(width uint8, size int, lane func(i int) uint64) regalloc.Var {
	var room [64 + 8]byte
	for i := 0; i*size < int(width); i++ {
		binary.LittleEndian.PutUint64(room[i*size:], lane(i))
	}
	n, known := r.tableOf[string(room[:width])]
	if !known {
		n = len(r.Tables)
		r.Tables = append(r.Tables, append([]byte(nil), room[:width]...))
	}
	v := r.Rematerialized(Recipe{Kind: InTable, Class: regalloc.Vector, Size: width, Bits: uint64(n)})
	if !known {
		r.tableOf[string(room[:width])] = n
	}
	return v
}

// Constant has these bits in each lane of a variable for type t. A mask in a vector has all the bits of a lane alike,
// and one in a register of its own has a bit for each lane.
func (r *Recipes) Constant(info regalloc.VarInfo, t ir.Type, bits uint64) regalloc.Var {
	switch {
	case info.Class == regalloc.Integer:
		return r.Integer(bits)
	case info.Class == regalloc.Mask:
		return r.MaskOfBits(bits * 0xffff)
	case t == ir.Bool:
		return r.Splat(info.Bytes, ir.I64, -bits)
	}
	return r.Splat(info.Bytes, t, bits)
}

// MaskOfBits is a constant in a mask register.
func (r *Recipes) MaskOfBits(bits uint64) regalloc.Var {
	return r.Rematerialized(Recipe{Class: regalloc.Mask, Size: 2, Bits: bits})
}

// Rematerialize serves as Selector.Rematerialize, for constants and what is fixed in the frame.
func (r *Recipes) Rematerialize(v *ir.Value) regalloc.Var {
	info, scalar := r.selector.InfoFor(v), v
	if v.Op == ir.OpSplat {
		scalar = v.Args[0]
	}
	switch {
	case scalar.IsFloating():
		return r.Constant(info, v.Type, scalar.Imm)
	case v.Op == ir.OpVector:
		return r.vector(info, v)
	case scalar.Op == ir.OpFixed:
		return r.Rematerialized(Recipe{
			Kind: InFrame, Class: info.Class, Size: info.Bytes, Bytes: uint8(v.Type.Bytes()), Bits: scalar.Imm,
		})
	}
	if offset, ok := FrameOffset(v); ok {
		return r.Rematerialized(Recipe{Kind: FrameAddress, Size: 8, Bits: uint64(offset)})
	}
	return 0
}

func (r *Recipes) vector(info regalloc.VarInfo, v *ir.Value) regalloc.Var {
	lanes, on := v.Aux.([]uint64), uint64(1)
	if info.Class == regalloc.Mask {
		bits := uint64(0)
		for i, lane := range lanes {
			bits |= lane << i
		}
		return r.MaskOfBits(bits)
	}
	if v.Type == ir.Bool {
		on = ^uint64(0)
	}
	return r.Table(info.Bytes, int(info.Bytes)/len(lanes), func(i int) uint64 { return on * lanes[i] })
}
