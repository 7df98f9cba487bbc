// Package arm64 is the back end for NEON. It uses only ARMv8.0.
//
// Instruction selection (the isel*.go files) turns each value into instructions over variables, package regalloc
// drives the emitter, and package link adds the jumps and constants. A mask is a vector whose lanes are all ones or
// all zeros. The way into and out of the code is described in package jit.
package arm64

import (
	"fmt"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/backend/link"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

const vectorBytes = 16

type target struct{}

// New returns the back end. The machine need not be able to run it.
func New() backend.Target { return target{} }

// Traits offers no estimate of a square root: from NEON's 8 bits, refining takes longer than dividing.
func (target) Traits() backend.Traits {
	return backend.Traits{Name: "NEON", Lanes: vectorBytes / 4, Registers: 32}
}

func (target) Supports(op ir.Op, result, operand ir.Type) bool {
	switch op {
	case ir.OpDivS, ir.OpDivU, ir.OpRemS, ir.OpRemU, ir.OpRsqrtEstimate:
		return false
	case ir.OpMul, ir.OpMulHiS, ir.OpMulHiU, ir.OpClz:
		return operand == ir.I32
	case ir.OpSToF, ir.OpUToF:
		return operand == ir.I32 || result == ir.F64
	}
	return op.Info().Stages.Has(ir.StageMachine)
}

func (t target) Compile(f *ir.Func, options backend.Options) (*backend.Code, error) {
	return link.Compile(f, func(f *ir.Func) (*backend.Code, regalloc.Set, error) {
		s := selectInstructions(f)
		if s.Err != nil {
			return nil, 0, fmt.Errorf("%s: %w", t.Traits().Name, s.Err)
		}
		e := newEmitter(s, options.Listing)
		e.KeepsPlaces = options.Places
		code := e.Assemble(&s.Program, e)
		return code, s.Written | 1<<0 | 1<<1, nil // Leave sets x0 and x1.
	})
}
