package ir

// Packed is arithmetic on the bytes or shorts that fill a vector.
type Packed struct {
	Op        Op   // OpAdd, OpSub, OpMinS or OpMaxS, or else OpMul on shorts
	Mem       Mem  // of an element, which says whether it is signed
	Saturates bool // a sum or difference stops at the element's limits, and does not wrap
}

// Imm returns the Imm of the OpPacked that does p.
func (p Packed) Imm() uint64 { return uint64(p.Op) | uint64(p.Mem)<<8 | boolBits(p.Saturates)<<16 }

// Packed describes an OpPacked.
func (v *Value) Packed() Packed { return Packed{Op(v.Imm), Mem(v.Imm >> 8), v.Imm>>16 != 0} }
