package x86

import (
	"fmt"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

func (t *target) Compile(f *ir.Func, options backend.Options) (*backend.Code, error) {
	return link.Compile(f, func(f *ir.Func) (*backend.Code, regalloc.Set, error) {
		s := selectInstructions(t, f)
		if s.Err != nil {
			return nil, 0, fmt.Errorf("%s: %w", t.Traits().Name, s.Err)
		}
		e := newEmitter(s, options.Listing)
		e.KeepsPlaces = options.Places
		code := e.Assemble(&s.Program, e)
		return code, s.Written | 1<<rax | 1<<rcx, nil // Leave sets those two.
	})
}

var callSubroutine = &opcode{expand: (*emitter).callSubroutine}

func selectCall(s *selector, v *ir.Value) variable {
	none := s.wide(0).op(callSubroutine)
	needs, _ := s.last()
	needs.Clobbers = v.Aux.(link.Callee).Clobbers
	return none
}

func (e *emitter) callSubroutine(in *instr, _ *regalloc.Assignment) {
	callee := in.value.Aux.(link.Callee)
	e.raw("call "+callee.Label, 0xe8, 0, 0, 0, 0)
	e.Refer(e.Position()-4, e.Position(), callee.Offset)
}
