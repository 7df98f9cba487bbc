// Package regalloc gives registers to a function of machine instructions and lays out its blocks. It knows no
// instruction set.
//
// One forward pass allocates and emits together, evicting whatever is next used furthest away. A live variable that
// is in no register is in its stack slot, or is of a kind that the target can rematerialise. A block starts with the
// registers as one of its predecessors left them, and its other edges get moves. Cold blocks come last, so they
// adapt to the hot code and never the other way around.
package regalloc

import (
	"math/bits"

	"github.com/kiln/kiln/internal/ir"
)

// Var is a variable, which is defined once. Zero is no variable.
type Var int32

// Reg is a register, numbered by the target from 0 to 63.
type Reg uint8

// NoReg stands for an operand that is absent or left in memory.
const NoReg Reg = 255

// Set is a set of registers.
type Set uint64

// Has reports whether r is in the set. NoReg never is.
func (s Set) Has(r Reg) bool { return s>>r&1 != 0 }

func (s Set) first() Reg { return Reg(bits.TrailingZeros64(uint64(s))) }

func (s Set) count() int { return bits.OnesCount64(uint64(s)) }

// Class is a kind of register.
type Class uint8

// The classes. A target need not have registers of each.
const (
	Integer Class = iota
	Vector
	Mask
	classCount
)

// File describes the registers of one class.
type File struct {
	Regs  Set   // those that may be given out; lower numbers are preferred
	Bytes uint8 // in each
}

// VarInfo describes a variable.
type VarInfo struct {
	Class Class
	Bytes uint8 // a power of two, up to 64
	// Rematerialized variables, such as constants, have neither a definition nor a slot: Emitter.Load makes them anywhere.
	Rematerialized bool
}

// MaxUses is the most variables that an instruction can read.
const MaxUses = 6

// Instr is what the allocator must know of an instruction.
type Instr struct {
	Tag  int32 // the target's own
	Def  Var
	Uses [MaxUses]Var
	// Clobbers are registers that the instruction overwrites. No use or temporary is given one.
	Clobbers Set
	Tie      uint8 // a bit for each use: one of these is in Def's register, and is overwritten
	Memory   uint8 // a bit for each use: one of these may be left in memory
	Early    bool  // Def is written before the uses are read, so it shares no register with them
	Temps    [classCount]uint8

	last   uint8 // a bit for each use after which its variable is dead
	unused bool  // Def is never read
}

// Phi is a variable that takes one argument for each of its block's predecessors. An argument of zero is any bits.
type Phi struct {
	Def  Var
	Args []Var
}

// Block is a run of instructions. If it branches, they leave the condition where moves do not disturb it.
type Block struct {
	IR         *ir.Block
	Start, End int32 // its part of Program.Instrs
	Phis       []Phi

	cold        bool
	depth       uint8 // the loops around it
	loopEnd     int32 // on a loop's header, one past the number of its last block
	liveIn      int32 // a list in allocator.live
	pressure    [classCount]int32
	entry, exit []holding
}

// Program is a function to allocate.
type Program struct {
	Files    [classCount]File
	Vars     []VarInfo // the first is not used
	Instrs   []Instr   // in the order of Blocks
	Blocks   []Block
	Reserved int // bytes at the bottom of the stack that the target keeps for itself; a multiple of 64

	// LiveBudget bounds the pairs of a variable and a block that it is live into, of which there can be
	// quadratically many. Past it, long-lived variables are stored where they are defined and then count as
	// rematerialised.
	// Zero chooses a budget in proportion to the program.
	LiveBudget int

	// Written is the registers that the instructions and their moves may change. Run sets it.
	Written Set

	number []int32 // from an ir.Block's ID to its place in Blocks
}

// NewVar adds a variable.
func (p *Program) NewVar(info VarInfo) Var {
	p.Vars = append(p.Vars, info)
	return Var(len(p.Vars) - 1)
}

// Assignment says where an instruction's operands are.
type Assignment struct {
	Def    Reg
	Uses   [MaxUses]Reg
	Temps  [7]Reg // in the order of their classes
	Tied   int8   // the use that is in Def, or -1
	Memory int8   // the use that is in memory, or -1
	Slot   int32  // where that is on the stack, unless it is rematerialised
}

// Emitter writes a target's code. Move, Load and Store may come between an instruction that sets condition flags
// and one that reads them, but not between a block's last instruction and its branch.
// A slot is a distance in bytes from the bottom of the stack, and is aligned to its variable's size.
type Emitter interface {
	Instr(in *Instr, at *Assignment)
	Move(to, from Reg, v Var)
	Load(to Reg, v Var, slot int32)
	Store(from Reg, v Var, slot int32)
	// Enter and Leave start and end the function. They come last, when the size of the stack is known.
	Enter(stackBytes int)
	Leave(stackBytes int)
	// Position is how many bytes have been written.
	Position() int32
}

// SetBlocks gives p the blocks of f: the hot ones, then the cold ones, each in the order that they have in f.
// A block that is reached only through cold ones is cold.
func (p *Program) SetBlocks(f *ir.Func) {
	hot := make([]bool, f.NumBlocks())
	place := make([]int32, f.NumBlocks())
	for i, b := range f.Blocks {
		place[b.ID] = int32(i)
		reached := false
		for _, pred := range b.Preds {
			reached = reached || hot[pred.ID]
		}
		hot[b.ID] = i == 0 || reached && !b.Cold
	}
	p.Blocks, p.number = make([]Block, 0, len(f.Blocks)), make([]int32, f.NumBlocks())
	for _, cold := range [...]bool{false, true} {
		for _, b := range f.Blocks {
			if hot[b.ID] != cold {
				p.number[b.ID] = int32(len(p.Blocks))
				p.Blocks = append(p.Blocks, Block{IR: b, cold: cold})
			}
		}
	}
	for n := range p.Blocks {
		p.findLoop(int32(n), place)
	}
}

// findLoop marks the loop that block n heads, if any. Loops guide choices, and nothing is wrong if one is misjudged.
func (p *Program) findLoop(n int32, place []int32) {
	header, last := &p.Blocks[n], int32(-1)
	for _, pred := range header.IR.Preds {
		if place[pred.ID] >= place[header.IR.ID] {
			last = max(last, place[pred.ID])
		}
	}
	for i := n; int(i) < len(p.Blocks) && p.Blocks[i].cold == header.cold && place[p.Blocks[i].IR.ID] <= last; i++ {
		p.Blocks[i].depth++
		header.loopEnd = i + 1
	}
}

func (p *Program) block(b *ir.Block) *Block { return &p.Blocks[p.number[b.ID]] }
