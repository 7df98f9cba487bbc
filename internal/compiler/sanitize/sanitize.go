// Package sanitize adds the checks that need shadow memory, which are those for data races and uninitialised values,
// and the check on how the host lets a buffer be used. The result is an ordinary kernel in ir.StageCore that takes its
// shadows as further arguments, so it is optimised and vectorised like any other.
package sanitize

import (
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// maxValues bounds a kernel's size once it has every check.
const maxValues = 2 * lower.MaxValues

// Program is a kernel with every check.
type Program struct {
	// Kernel's Entry is in StageCore. Its parameters are the original's, then the shadows.
	Kernel       *ir.Kernel
	shadows      []*shadow // of the added parameters
	conflictSets []conflictSet
	// Proofs is what ProofsFor gave for the launch that the program was made for. The code relies on it.
	Proofs string
}

// shadow is memory that says something about each granule of an object.
type shadow struct {
	*ir.Object
	of            *ir.Object
	role          string
	granule, cell int64  // cell bytes stand for granule bytes
	fill          uint32 // what each word of a private or local shadow starts as
}

// size is the shadow's size for an object of n bytes.
func (s *shadow) size(n int64) int64 { return ((n+s.granule-1)/s.granule*s.cell + 3) &^ 3 }

// sanitizer is what the passes share.
type sanitizer struct {
	*pass.Unit
	*Program
	*Layout
	lowered *lower.Program
	toFill  []*shadow
	quiet   *ir.Site
	onGPU   bool // a group's work-items run at the same time, and not as the lanes of one thread

	allowances check.Allowances
}

// Pipeline is the passes that Kernel runs after lowering.
var Pipeline = pass.Pipeline[*sanitizer]{
	pass.Required("check-host-access", (*sanitizer).checkHostAccess).Then(finish),
	pass.Required("check-nans", (*sanitizer).checkNaNs),
	pass.Required("check-uninitialized", (*sanitizer).checkUninitialized).Then(finish),
	pass.Required("check-races", (*sanitizer).checkRaces).Then(finish),
	pass.Required("mark-touches", (*sanitizer).markTouches).Then(finish),
	pass.Required("refill-shadows", (*sanitizer).refillShadows).Then(finish),
	pass.Required("fill-shadows", (*sanitizer).fillShadows).Then(finish),
}

// Kernel lowers a kernel with every check, for launches that have the same key as l.
func Kernel(options pass.Options, kernel *ir.Kernel, l *launch.Launch) (*Program, error) {
	return instrumented(options, kernel, l, false)
}

// KernelForGPU is Kernel for a device on which each work-item is a thread.
func KernelForGPU(options pass.Options, kernel *ir.Kernel, l *launch.Launch) (*Program, error) {
	return instrumented(options, kernel, l, true)
}

func instrumented(options pass.Options, kernel *ir.Kernel, l *launch.Launch, onGPU bool) (*Program, error) {
	l, err := l.Prepared(kernel)
	if err != nil {
		return nil, err
	}
	lowered, err := lower.KernelWith(options, kernel, l, check.All)
	if err != nil {
		return nil, err
	}
	widened := *kernel
	widened.Entry, widened.Params = lowered.Func, slices.Clip(kernel.Params)
	s := &sanitizer{
		Unit: pass.NewUnit(lowered.Func, nil, options), Program: &Program{Kernel: &widened}, Layout: LayOut(kernel, l),
		lowered: lowered, quiet: &ir.Site{Kind: check.Quiet}, onGPU: onGPU,
	}
	return s.Program, Pipeline.Run(s)
}

// finish puts f back into SSA form.
func finish(f *ir.Func) {
	refuseIfTooLarge(f)
	ir.PromoteVars(f)
}

func refuseIfTooLarge(f *ir.Func) {
	if f.NumValues() > maxValues {
		pass.Refuse("it has more than %d operations with every check on", maxValues)
	}
}

// newShadow makes a shadow in its object's space: a further parameter if the object is one.
func (s *sanitizer) newShadow(of *ir.Object, role string, granule, cell int64, fill uint32) *shadow {
	object := &ir.Object{Name: of.Name + "." + role, Space: of.Space, Align: 8, ElemSize: cell, IsShadow: true}
	sh := &shadow{Object: object, of: of, role: role, granule: granule, cell: cell, fill: fill}
	param := ir.Param{Name: object.Name, Kind: ir.ParamLocal, Object: object}
	if of.Space == ir.Local || of.Space == ir.Private {
		s.toFill = append(s.toFill, sh)
	} else {
		object.Space, param.Kind, param.Restrict = ir.Global, ir.ParamBuffer, !s.args[of.Param].isShared
	}
	if of.IsParam {
		object.IsParam, object.Param = true, len(s.Kernel.Params)
		s.Kernel.Params, s.shadows = append(s.Kernel.Params, param), append(s.shadows, sh)
	} else {
		object.Size = sh.size(of.Size)
	}
	return sh
}

// accessFor describes the shadow's side of an access. Where that may leave its object, this one may too, and
// then does nothing.
func (s *sanitizer) accessFor(v *ir.Value, to *shadow) (*ir.Access, ir.Flags) {
	return s.accessLike(v, to.Object, min(to.cell, 8))
}

func (s *sanitizer) accessLike(v *ir.Value, object *ir.Object, align int64) (*ir.Access, ir.Flags) {
	access := &ir.Access{Align: align, Object: object}
	if v.Flags&ir.Checked != 0 {
		access.Site = s.quiet
	}
	return access, v.Flags & ir.Checked
}

// checkHostAccess reports accesses that go against a buffer's flags or its mappings.
//
//	out[i] = x;  // created read-only
//	=>
//	fault(); out[i] = x;
func (s *sanitizer) checkHostAccess() {
	build.Rewrite(s.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsAccess() && v.Access().Object.IsParam {
			s.checkUse(b, v, &s.launch.Args[v.Access().Object.Param])
		}
		b.Block.Append(v)
	})
}

func (s *sanitizer) checkUse(b *ir.Builder, v *ir.Value, arg *launch.Arg) {
	offset := v.Args[0]
	report := func(cond *ir.Value, why string, write bool) {
		site := &ir.Site{Kind: check.Access, Pos: v.Pos, Object: v.Access().Object, Write: write, Bytes: v.AccessBytes(),
			Note: why}
		build.Fault(b, build.Arith(b, ir.OpAnd, cond, lower.Inside(b, site.Object, offset, site.Bytes)), site, offset)
	}
	if arg.ReadOnly && v.Op != ir.OpLoad {
		report(b.Bool(true), check.ReadOnly, true)
	}
	if arg.WriteOnly && v.Op != ir.OpStore {
		report(b.Bool(true), check.WriteOnly, false)
	}
	mapped := b.Bool(false)
	for _, m := range arg.Mappings {
		if m.Writable || v.Op != ir.OpLoad {
			past := build.ArithImm(b, ir.OpSub, offset, m.Start-v.AccessBytes()+1)
			mapped = build.Arith(b, ir.OpOr, mapped, build.ArithImm(b, ir.OpLtU, past, m.End-m.Start+v.AccessBytes()-1))
		}
	}
	report(mapped, check.Mapped, v.Op != ir.OpLoad)
}
