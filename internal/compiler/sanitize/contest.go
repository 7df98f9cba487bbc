package sanitize

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Most accesses cannot race, and are not watched. A contest is the accesses to a region that nothing may order: in
// local memory those that can run between the same two fences, and in global memory all of them. It is settled
// if, for the launch at hand, their offsets are linear in the ids and give each work-item bytes of its own.

// maxSearch bounds the values that are visited in following barriers. Past it, they are ignored.
const maxSearch = 1 << 22

type contest []*watched

// findContests lists the contests in which something writes what another access may touch.
func (r *raceChecker) findContests() []contest {
	var contests []contest
	add := func(accesses []*watched, space ir.Space) {
		var regions []*region
		byRegion := map[*region]contest{}
		for _, w := range accesses {
			if spaceOf(w.value) != space {
				continue
			}
			if byRegion[w.region] == nil {
				regions = append(regions, w.region)
			}
			byRegion[w.region] = append(byRegion[w.region], w)
		}
		for _, g := range regions {
			if byRegion[g].mayRace() {
				contests = append(contests, byRegion[g])
			}
		}
	}
	add(r.all, ir.Global)
	starts := []point{{r.Func.Entry(), 0}}
	for _, b := range r.Func.Blocks {
		for i, v := range b.Values {
			if v.Op == ir.OpBarrier {
				starts = append(starts, point{b, i + 1})
			}
		}
	}
	if len(starts)*r.Func.NumValues() > maxSearch {
		add(r.all, ir.Local)
		return contests
	}
	for _, start := range starts {
		add(r.untilFence(start), ir.Local)
	}
	return contests
}

func (c contest) mayRace() bool {
	var has [accessKinds]bool
	for _, w := range c {
		has[w.kind] = true
	}
	return has[write] || has[update] || has[atomicUpdate] && has[read]
}

// point is the place before a value.
type point struct {
	block *ir.Block
	index int
}

// untilFence lists the accesses that can run from start on without passing a barrier that surely fences local memory.
func (r *raceChecker) untilFence(start point) []*watched {
	var found []*watched
	seen := make([]bool, r.Func.NumBlocks())
next:
	for work := []point{start}; len(work) > 0; work = work[1:] {
		for _, v := range work[0].block.Values[work[0].index:] {
			if v.Op == ir.OpBarrier && v.Args[0].IsConst() && v.Args[0].Imm&fenceLocal != 0 {
				continue next
			}
			if w := r.byValue[v]; w != nil {
				found = append(found, w)
			}
		}
		for _, s := range work[0].block.Succs {
			if !seen[s.ID] {
				seen[s.ID], work = true, append(work, point{s, 0})
			}
		}
	}
	return found
}

// linear is an integer as a constant plus multiples of the local and group ids. Floats hold such numbers exactly,
// and cannot wrap.
type linear struct {
	constant float64
	steps    [6]float64
}

// prover works out offsets for one launch.
type prover struct {
	*shape
	kernel *ir.Kernel
	counts [6]float64 // of each id
	known  map[*ir.Value]*linear
}

func newProver(kernel *ir.Kernel, s *shape) *prover {
	p := &prover{shape: s, kernel: kernel, known: map[*ir.Value]*linear{}}
	for d, groups := range s.launch.Groups() {
		p.counts[d], p.counts[3+d] = float64(s.launch.Local[d]), float64(groups)
	}
	return p
}

// settles reports whether no two work-items can touch one byte in a contest.
func (p *prover) settles(c contest) bool {
	var steps [6]float64
	low, high := math.Inf(1), math.Inf(-1)
	for i, w := range c {
		offset := p.linearOf(w.value.Args[0])
		if offset == nil || i > 0 && offset.steps != steps {
			return false
		}
		start := offset.constant
		if object := w.value.Access().Object; object.IsParam {
			start += float64(p.args[object.Param].start)
		}
		steps, low, high = offset.steps, min(low, start), max(high, start+float64(w.value.AccessBytes()))
	}
	ids := []int{0, 1, 2, 3, 4, 5}
	if spaceOf(c[0].value) == ir.Local {
		ids = ids[:3]
	}
	// Like the digits of a number, each id must step over all that the lesser ones cover.
	slices.SortFunc(ids, func(a, b int) int { return cmp.Compare(math.Abs(steps[a]), math.Abs(steps[b])) })
	covered := high - low
	for _, id := range ids {
		if p.counts[id] > 1 && math.Abs(steps[id]) < covered {
			return false
		}
		covered += math.Abs(steps[id]) * (p.counts[id] - 1)
	}
	return true
}

// linearOf gives the signed value of an integer, or nil if that is not linear or may have wrapped.
func (p *prover) linearOf(v *ir.Value) *linear {
	if form, ok := p.known[v]; ok || !v.Type.IsInt() {
		return form
	}
	form, limit := p.derive(v), float64(1<<50)
	if v.Type == ir.I32 {
		limit = 1 << 31
	}
	if form != nil {
		if least, most := p.bounds(form); least < -limit || most >= limit {
			form = nil
		}
	}
	p.known[v] = form
	return form
}

func (p *prover) bounds(x *linear) (least, most float64) {
	least, most = x.constant, x.constant
	for id, step := range x.steps {
		least, most = least+min(step, 0)*(p.counts[id]-1), most+max(step, 0)*(p.counts[id]-1)
	}
	return least, most
}

func (p *prover) derive(v *ir.Value) *linear {
	var form linear
	switch v.Op {
	case ir.OpConst:
		form.constant = float64(v.Int())
	case ir.OpInput:
		form.constant = float64(ir.Signed(v.Type, p.launch.Input(p.kernel, ir.UnpackInput(v.Imm))))
	case ir.OpLocalID:
		form.steps[v.Imm] = 1
	case ir.OpGroupID:
		form.steps[3+v.Imm] = 1
	case ir.OpGlobalID:
		form.constant, form.steps[v.Imm], form.steps[3+v.Imm] = float64(p.launch.Offset[v.Imm]), 1, p.counts[v.Imm]
	default:
		return p.combine(v)
	}
	for id, count := range p.counts {
		if count == 1 {
			form.steps[id] = 0
		}
	}
	return &form
}

func (p *prover) combine(v *ir.Value) *linear {
	if class := v.Op.Info().Class; class != ir.IntMath && class != ir.Bitwise && class != ir.Conversion {
		return nil
	}
	x, y := p.linearOf(v.Args[0]), p.linearOf(v.Args[len(v.Args)-1])
	if x == nil || y == nil {
		return nil
	}
	switch operand := v.Args[0].Type; {
	case x.isConstant() && y.isConstant():
		bits := ir.Eval(v.Op, v.Type, operand, uint64(int64(x.constant))&operand.Ones(), uint64(int64(y.constant))&operand.Ones(), 0)
		return &linear{constant: float64(ir.Signed(v.Type, bits))}
	case v.Op == ir.OpAdd:
		return x.plus(y, 1)
	case v.Op == ir.OpSub:
		return x.plus(y, -1)
	case v.Op == ir.OpMul && y.isConstant():
		return new(linear).plus(x, y.constant)
	case v.Op == ir.OpMul && x.isConstant():
		return new(linear).plus(y, x.constant)
	case v.Op == ir.OpShl && y.isConstant() && y.constant >= 0 && y.constant < 32:
		return new(linear).plus(x, float64(int64(1)<<int(y.constant)))
	case v.Op == ir.OpSExt, v.Op == ir.OpTrunc:
		return x
	case v.Op == ir.OpZExt:
		if least, _ := p.bounds(x); least >= 0 {
			return x
		}
	}
	return nil
}

func (x *linear) isConstant() bool { return x.steps == [6]float64{} }

// plus gives x + y*factor.
func (x *linear) plus(y *linear, factor float64) *linear {
	sum := linear{constant: x.constant + y.constant*factor}
	for id := range sum.steps {
		sum.steps[id] = x.steps[id] + y.steps[id]*factor
	}
	return &sum
}

// verdicts says which of the program's contests a launch of its shape settles. Launches that agree can share code.
func (p *Program) verdicts(s *shape) string {
	prover, verdicts := newProver(p.Kernel, s), make([]byte, len(p.contests))
	for i, c := range p.contests {
		verdicts[i] = flag(prover.settles(c))
	}
	return string(verdicts)
}
