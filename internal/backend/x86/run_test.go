package x86

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/testkit/backtest"
)

var seeds = flag.Uint64("seeds", 200, "how many random functions to run on each instruction set")

// tuned alternates between the sequences that different processors get.
func tuned(isa ISA, seed uint64) *target {
	slow := seed%2 == 0
	return &target{avx512: isa == AVX512, tuning: tuning{slow, slow, slow, !slow}}
}

func onEachISA(t *testing.T, test func(t *testing.T, isa ISA)) {
	for _, isa := range []ISA{AVX2, AVX512} {
		t.Run(isa.String(), func(t *testing.T) {
			if !slices.Contains(Available(), isa) {
				t.Skip("this processor cannot run it")
			}
			test(t, isa)
		})
	}
}

func TestOperations(t *testing.T) {
	onEachISA(t, func(t *testing.T, isa ISA) {
		for c := range backtest.Operations(New(isa)) {
			if err := c.Check(New(isa)); err != nil {
				t.Error(err)
			}
		}
	})
}

// The functions start small, so that the first to fail is one that can be read.
func TestRandomFunctions(t *testing.T) {
	onEachISA(t, func(t *testing.T, isa ISA) {
		generator := backtest.NewGenerator(New(isa))
		for _, statements := range []int{2, 12, 120} {
			for seed := range *seeds {
				if err := generator.Case(seed, statements).Check(tuned(isa, seed)); err != nil {
					f := generator.Case(seed, statements).Func
					text := f.String()
					code, _ := tuned(isa, seed).Compile(f, backend.Options{Listing: true})
					t.Fatalf("%d statements: %v\n%.4000s\n%.6000s", statements, err, text, code.Listing)
				}
			}
		}
	})
}

// frugal has next to no budget for liveness, as if each function were huge.
type frugal struct{ *target }

func (t frugal) Compile(f *ir.Func, _ backend.Options) (*backend.Code, error) {
	s := selectInstructions(t.target, f)
	s.LiveBudget = 50
	e := newEmitter(s, false)
	return e.Assemble(&s.Program, e), s.Err
}

func TestRandomFunctionsPastTheLivenessBudget(t *testing.T) {
	onEachISA(t, func(t *testing.T, isa ISA) {
		generator := backtest.NewGenerator(New(isa))
		for seed := range *seeds / 2 {
			if err := generator.Case(seed, 120).Check(frugal{tuned(isa, seed)}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// estimates replaces each float of the frame's first vector by its estimate.
func estimates(lanes uint8) *ir.Func {
	f := &ir.Func{Stage: ir.StageMachine}
	b := ir.NewBuilder(f.NewBlock())
	frame := b.Emit(ir.OpFrame, ir.I64)
	x := b.Emit(ir.OpRead, ir.F32, frame, f.Int(ir.I64, 0))
	y := b.Op(ir.OpRsqrtEstimate, x)
	for _, v := range []*ir.Value{x, y, b.Emit(ir.OpWrite, ir.Void, frame, f.Int(ir.I64, 0), y)} {
		v.Lanes, v.Mem, v.Scale = lanes, ir.MemF32, 1
	}
	b.Block.ReturnWith()
	return f
}

func TestEstimateIsAsExactAsPromised(t *testing.T) {
	onEachISA(t, func(t *testing.T, isa ISA) {
		traits := New(isa).Traits()
		for _, lanes := range []int{0, traits.Lanes} {
			code, err := New(isa).Compile(estimates(uint8(lanes)), backend.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for x := float32(1e-30); x < 1e30; x *= 1.7 {
				frame := slices.Repeat(binary.LittleEndian.AppendUint32(nil, math.Float32bits(x)), max(lanes, 1))
				if _, err := backtest.Run(code, frame); err != nil {
					t.Fatal(err)
				}
				got := math.Float32frombits(binary.LittleEndian.Uint32(frame[len(frame)-4:]))
				if miss := math.Abs(float64(got)*math.Sqrt(float64(x)) - 1); !(miss <= math.Ldexp(1, -traits.EstimateBits)) {
					t.Fatalf("the estimate for %g is %g", x, got)
				}
			}
		}
	})
}

func TestRefusesWhatItDoesNotSupport(t *testing.T) {
	f := estimates(8)
	f.Entry().Values[2].Op = ir.OpRsqrt
	if _, err := New(AVX2).Compile(f, backend.Options{}); err == nil || !strings.Contains(err.Error(), "rsqrt") {
		t.Errorf("got %v, want an error that names the operation", err)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, isa := range []ISA{AVX2, AVX512} {
		for _, statements := range []int{50, 500, 5000} {
			b.Run(fmt.Sprint(isa, "/", statements), func(b *testing.B) {
				f := backtest.NewGenerator(New(isa)).Case(1, statements).Func
				for b.Loop() {
					if _, err := New(isa).Compile(f, backend.Options{}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(f.NumValues()), "values")
			})
		}
	}
}
