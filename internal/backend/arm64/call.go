package arm64

import (
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

const wordBL = 0x94000000

// call keeps the bottom of the stack free, to be the callee's link.
func (s *selector) call(v *ir.Value) variable {
	needs := s.add(instr{expand: (*emitter).callSubroutine}, none)
	needs.Clobbers, s.Reserved = v.Aux.(link.Callee).Clobbers, 64
	return needs.Def
}

// callSubroutine saves the address of the pool, since the callee has its own.
func (e *emitter) callSubroutine(in *instr, _ *regalloc.Assignment) {
	callee := in.value.Aux.(link.Callee)
	e.transfer(&storeInteger[3], pool, sp, 0)
	e.Refer(e.Position(), e.Position(), callee.Offset)
	e.raw("bl "+callee.Label, wordBL)
	e.transfer(&loadInteger[ir.MemI64], pool, sp, 0)
}
