package isel

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// Home says how a remade variable is made.
type Home struct {
	Bits  uint64 // the pattern, the offset in the frame, or the place in Homes.Tables
	Kind  HomeKind
	Bytes uint8 // of the scalar in the frame
	Size  uint8 // of the variable
	Class regalloc.Class
}

// HomeKind says where a remade variable comes from.
type HomeKind uint8

// The kinds of home.
const (
	Repeated HomeKind = iota // a constant that repeats every 64 bits
	InTable
	InFrame // a scalar there, in every lane
	FrameAddress
)

// Homes keeps the remade variables of a Walk.
type Homes struct {
	Walk
	Tables [][]byte

	list    []Home
	place   []int32 // by variable, in list
	byHome  map[Home]regalloc.Var
	tableOf map[string]int
}

// Home is how v is made.
func (h *Homes) Home(v regalloc.Var) *Home { return &h.list[h.place[v]] }

// Remade returns the one variable with this home.
func (h *Homes) Remade(home Home) regalloc.Var {
	v := h.byHome[home]
	if v == 0 {
		if h.byHome == nil {
			h.byHome, h.tableOf = map[Home]regalloc.Var{}, map[string]int{}
		}
		v = h.NewVar(regalloc.VarInfo{Class: home.Class, Bytes: home.Size, Remade: true})
		h.place = append(h.place, make([]int32, len(h.Vars)-len(h.place))...)
		h.byHome[home], h.place[v] = v, int32(len(h.list))
		h.list = append(h.list, home)
	}
	return v
}

// Integer is a constant in a general register.
func (h *Homes) Integer(n uint64) regalloc.Var { return h.Remade(Home{Size: 8, Bits: n}) }

// Each is the vector of this width with n in every lane of type t.
func (h *Homes) Each(width uint8, t ir.Type, n uint64) regalloc.Var {
	if t.Bytes() == 4 {
		n = uint64(uint32(n)) * (1<<32 + 1)
	}
	return h.Remade(Home{Class: regalloc.Vector, Size: width, Bits: n})
}

// Table is the vector of this width whose lanes, of size bytes each, lane gives.
func (h *Homes) Table(width uint8, size int, lane func(i int) uint64) regalloc.Var {
	var room [64 + 8]byte
	for i := 0; i*size < int(width); i++ {
		binary.LittleEndian.PutUint64(room[i*size:], lane(i))
	}
	n, known := h.tableOf[string(room[:width])]
	if !known {
		n = len(h.Tables)
		h.Tables = append(h.Tables, append([]byte(nil), room[:width]...))
	}
	v := h.Remade(Home{Kind: InTable, Class: regalloc.Vector, Size: width, Bits: uint64(n)})
	if !known {
		h.tableOf[string(room[:width])] = n
	}
	return v
}

// Constant has these bits in each lane of a variable for type t. A mask in a vector has all the bits of a lane alike,
// and one in a register of its own has a bit for each lane.
func (h *Homes) Constant(info regalloc.VarInfo, t ir.Type, bits uint64) regalloc.Var {
	switch {
	case info.Class == regalloc.Integer:
		return h.Integer(bits)
	case info.Class == regalloc.Mask:
		return h.MaskOfBits(bits * 0xffff)
	case t == ir.Bool:
		return h.Each(info.Bytes, ir.I64, -bits)
	}
	return h.Each(info.Bytes, t, bits)
}

// MaskOfBits is a constant in a mask register.
func (h *Homes) MaskOfBits(bits uint64) regalloc.Var {
	return h.Remade(Home{Class: regalloc.Mask, Size: 2, Bits: bits})
}

// Remake serves as Selector.Remake, for constants and what is fixed in the frame.
func (h *Homes) Remake(v *ir.Value) regalloc.Var {
	info, scalar := h.selector.InfoFor(v), v
	if v.Op == ir.OpSplat {
		scalar = v.Args[0]
	}
	switch {
	case scalar.IsFloating():
		return h.Constant(info, v.Type, scalar.Imm)
	case v.Op == ir.OpVector:
		return h.vector(info, v)
	case scalar.Op == ir.OpFixed:
		return h.Remade(Home{Kind: InFrame, Class: info.Class, Size: info.Bytes, Bytes: uint8(v.Type.Bytes()), Bits: scalar.Imm})
	}
	if offset, ok := FrameOffset(v); ok {
		return h.Remade(Home{Kind: FrameAddress, Size: 8, Bits: uint64(offset)})
	}
	return 0
}

func (h *Homes) vector(info regalloc.VarInfo, v *ir.Value) regalloc.Var {
	lanes, on := v.Aux.([]uint64), uint64(1)
	if info.Class == regalloc.Mask {
		bits := uint64(0)
		for i, lane := range lanes {
			bits |= lane << i
		}
		return h.MaskOfBits(bits)
	}
	if v.Type == ir.Bool {
		on = ^uint64(0)
	}
	return h.Table(info.Bytes, int(info.Bytes)/len(lanes), func(i int) uint64 { return on * lanes[i] })
}
