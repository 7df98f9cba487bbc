package depend

// Symbolic execution of a kernel's control flow, with every call inlined.

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// loop is a loop within one inlined call.
type loop struct {
	outer  *loop
	blocks map[*ssa.BasicBlock]bool
	// changes has the private cells that it stores to. It is kept from one pass to the next.
	changes map[*term]bool
	entry   *gate
	phis    map[any]*term // by *ssa.Phi or by cell
	latches []state
}

// state is what is known on one edge of the control flow.
type state struct {
	gate   *gate
	values map[any]*term // of private cells; and on an edge, of the *ssa.Phi and results that it leads to
	stores []*access     // to shared memory, of which any may have been made
}

// executor makes passes over a kernel until it has learnt which variables it can track, and which of those change in
// each loop.
type executor struct {
	terms
	kernel    *types.Struct
	fields    *term            // its address
	loops     map[string]*loop // by the site of the header
	untracked map[*term]bool
	pass
}

// pass is what one pass finds.
type pass struct {
	state
	hasLearnt bool
	failure   string // why the kernel cannot be analysed

	loop     *loop
	weight   int // about how often the current code runs in each iteration
	work     int // about how many operations an iteration has
	traits   Traits
	counters []*term
	schedule *loop // the innermost that takes a work-item from one iteration to another
	reslices bool  // a slice may be extended past its length
	accesses []*access
	made     []*access // the stores among those
	// exits decide whether a loop ends, and panics whether the work-item does.
	exits, panics []*term
	comparisons   map[*term][]golang.Site // of floats
}

// frame is one inlined call.
type frame struct {
	*executor
	path    string
	site    string
	pos     token.Pos // of the latest instruction that has one
	depth   int
	known   map[ssa.Value]*term
	edges   map[*ssa.BasicBlock][]state
	gates   map[*ssa.BasicBlock]*gate // at the end of each block
	returns []state
}

const (
	// assumedTrips is how long an inner loop is taken to be, where costs are weighed.
	assumedTrips = 16
	maxWeight    = 1 << 24
	maxCallDepth = 200
	// result is the key of a call's result in a state.
	result = "result"
)

func execute(entry *ssa.Function) *executor {
	x := &executor{terms: terms{}, loops: map[string]*loop{}, untracked: map[*term]bool{}}
	t := entry.Params[0].Type()
	x.kernel, x.fields = t.Underlying().(*types.Struct), fresh(fields, types.NewPointer(t))
	for x.hasLearnt = true; x.hasLearnt; {
		x.pass = pass{state: state{values: map[any]*term{}}, weight: 1, comparisons: map[*term][]golang.Site{}}
		for v := range x.untracked {
			v.args = nil
		}
		outside := &frame{executor: x}
		arguments := outside.read(x.fields, t)
		outside.inline(&term{function: entry}, []*term{arguments, fresh(tuple, entry.Params[1].Type())})
	}
	return x
}

func (caller *frame) inline(callee *term, args []*term) *term {
	function := callee.function
	if function == nil || caller.depth > maxCallDepth {
		caller.failure = "it calls a function that is chosen as it runs"
		return nil
	}
	f := &frame{
		executor: caller.executor, path: caller.site, pos: caller.pos, depth: caller.depth + 1,
		known: map[ssa.Value]*term{}, edges: map[*ssa.BasicBlock][]state{}, gates: map[*ssa.BasicBlock]*gate{},
	}
	for i, parameter := range function.Params {
		f.known[parameter] = args[i]
	}
	for i, free := range function.FreeVars {
		f.known[free] = callee.args[i]
	}
	before := f.state
	f.edges[function.Blocks[0]] = []state{before}
	f.run(golang.ReversePostorder(function))
	if len(f.returns) == 0 || f.failure != "" { // it always panics
		f.state = before
		return nil
	}
	f.state = f.merge(f.returns)
	f.gate = before.gate
	value := f.values[result]
	delete(f.values, result)
	return value
}

// run executes blocks in order, but finishes each loop before any block after it.
func (f *frame) run(order []*ssa.BasicBlock) {
	for i, b := range order {
		if _, isDone := f.gates[b]; isDone || len(f.edges[b]) == 0 || f.failure != "" {
			continue
		}
		f.state = f.merge(f.edges[b])
		if len(f.edges[b]) > 1 && isInevitable(b, b.Idom(), map[*ssa.BasicBlock]bool{}) {
			f.gate = f.gates[b.Idom()]
		}
		blocks := golang.LoopAt(b, b.Dominates)
		if blocks == nil {
			f.block(b)
			continue
		}
		weight, made := f.weight, len(f.made)
		f.enterLoop(b, blocks)
		f.block(b)
		f.run(lists.Filter(order[i+1:], func(b *ssa.BasicBlock) bool { return blocks[b] }))
		f.leaveLoop()
		f.weight = weight
		for _, edges := range f.edges { // a way out may come before the loop's stores, and yet after earlier trips
			for i := 0; i < len(edges) && len(f.made) > made; i++ {
				edges[i].stores = slices.Clip(f.made)
			}
		}
	}
}

// isInevitable reports whether every path from a block to a return passes through target.
func isInevitable(target, from *ssa.BasicBlock, seen map[*ssa.BasicBlock]bool) bool {
	if from == target || seen[from] {
		return true
	}
	seen[from] = true
	return !is[*ssa.Return](from.Instrs[len(from.Instrs)-1]) &&
		lists.All(from.Succs, func(next *ssa.BasicBlock) bool { return isInevitable(target, next, seen) })
}

func (f *frame) enterLoop(header *ssa.BasicBlock, blocks map[*ssa.BasicBlock]bool) {
	site := golang.SitePath(f.path, header, 0)
	if f.loops[site] == nil {
		f.loops[site] = &loop{outer: f.loop, blocks: blocks, changes: map[*term]bool{}}
	}
	l := f.loops[site]
	f.loop, l.phis, l.latches = l, map[any]*term{}, nil
	if f.counters != nil {
		f.weight, f.traits.HasLoops = min(f.weight*assumedTrips, maxWeight), true
	}
	for cell := range l.changes {
		if !f.untracked[cell.root()] {
			f.values[cell] = f.cell(cell, f.values)
		}
	}
	for key, first := range f.values {
		if cell, _ := key.(*term); cell == nil || l.changes[cell] {
			l.phis[key] = f.newPhi(first)
			f.values[key] = l.phis[key]
		}
	}
	if header.Comment == "rangeint.body" { // whose test comes at its end, after one before its start
		for _, latch := range header.Preds {
			if branch, ok := latch.Instrs[len(latch.Instrs)-1].(*ssa.If); ok && blocks[latch] {
				test := branch.Cond.(*ssa.BinOp) // count+1 < end
				count := f.values[test.X.(*ssa.BinOp).X]
				f.gate = f.gate.and(f.binary(token.LSS, boolType, count, f.operand(test.Y)))
			}
		}
	}
	l.entry = f.gate
}

func (f *frame) newPhi(first *term) *term {
	if first.op == closure {
		return first // the front end refuses any other
	}
	p := fresh(phi, first.typ, f.leak(first))
	p.loop = f.loop
	if first.op == tuple {
		p.op, p.args = tuple, lists.Map(first.args, f.newPhi)
	}
	return p
}

func (f *frame) leaveLoop() {
	l := f.loop
	f.loop = l.outer
	if len(l.latches) == 0 {
		return
	}
	back := f.merge(l.latches)
	for _, latch := range l.latches { // which of them is taken does not matter
		back.gate = common(back.gate, latch.gate)
	}
	again := back.gate.since(l.entry)
	var link func(p, next *term)
	link = func(p, next *term) {
		if p.op == phi && p.loop == l {
			p.args = append(p.args, f.leak(next), f.conjunction(again))
		}
		for i := 0; p.op == tuple && i < len(p.args); i++ {
			link(p.args[i], f.part(next, i, p.args[i].typ))
		}
	}
	for key, p := range l.phis {
		link(p, back.values[key])
	}
}

func (f *frame) block(b *ssa.BasicBlock) {
	isLibrary := b.Parent().Prog.Fset.Position(b.Parent().Pos()).Filename == "library" // which takes its call's position
	for i, instruction := range b.Instrs {
		f.site = golang.SitePath(f.path, b, i)
		f.work += f.weight
		if instruction.Pos().IsValid() && !isLibrary {
			f.pos = instruction.Pos()
		}
		f.gates[b] = f.gate
		switch in := instruction.(type) {
		case *ssa.Phi:
			f.known[in] = f.values[in]
			delete(f.values, in)
		case *ssa.Jump:
			f.jump(b, 0, f.gate)
		case *ssa.If:
			condition := f.operand(in.Cond)
			for i, holds := range []*term{condition, f.not(condition)} {
				if !holds.isConstant(0) {
					f.jump(b, i, f.gate.and(holds))
				}
			}
		case *ssa.Return:
			f.values[result] = fresh(tuple, b.Parent().Signature.Results(), lists.Map(in.Results, f.operand)...)
			if len(in.Results) == 1 {
				f.values[result] = f.operand(in.Results[0])
			}
			f.returns = append(f.returns, f.state)
		case *ssa.Panic:
			f.panics = append(f.panics, f.gate.since(nil)...)
		case *ssa.Store:
			f.write(f.operand(in.Addr), elementOf(in.Addr.Type()), f.operand(in.Val))
		case ssa.Value:
			if f.known[in] = f.compute(in); f.known[in] == nil {
				f.known[in] = fresh(opaque, in.Type())
			}
		}
	}
}

func (f *frame) jump(from *ssa.BasicBlock, successor int, under *gate) {
	to, edge := from.Succs[successor], state{under, maps.Clone(f.values), f.stores}
	for _, instruction := range to.Instrs {
		if in, ok := instruction.(*ssa.Phi); ok {
			edge.values[in] = f.operand(in.Edges[slices.Index(to.Preds, from)])
		}
	}
	l := f.loop
	for ; l != nil && l.blocks[from] && !l.blocks[to]; l = l.outer {
		f.exits = append(f.exits, under.since(l.entry)...)
	}
	if _, isDone := f.gates[to]; !isDone {
		f.edges[to] = append(f.edges[to], edge)
	} else if to.Dominates(from) {
		l.latches = append(l.latches, edge)
	} else {
		f.failure = "it jumps into a loop"
	}
}

// merge joins edges, beginning with the two that parted last.
func (f *frame) merge(edges []state) state {
	for edges = slices.Clone(edges); len(edges) > 1; {
		first, second, depth := 0, 1, -1
		for i := range edges {
			for j := i + 1; j < len(edges); j++ {
				if d := common(edges[i].gate, edges[j].gate).size(); d > depth {
					first, second, depth = i, j, d
				}
			}
		}
		edges[first] = f.mergeTwo(edges[first], edges[second])
		edges = slices.Delete(edges, second, second+1)
	}
	return edges[0]
}

func (f *frame) mergeTwo(a, b state) state {
	s := state{common(a.gate, b.gate), map[any]*term{}, a.stores}
	own, other := a.gate.since(s.gate), b.gate.since(s.gate)
	condition := f.conjunction(own)
	if either := f.conjunction(other); condition != f.not(either) {
		s.gate = s.gate.and(f.choose(condition, f.integer(boolType, 1), either))
	}
	if len(own) > 0 && len(other) > 0 && own[0] == f.not(other[0]) {
		condition = own[0]
	}
	if !slices.Equal(a.stores, b.stores) {
		s.stores = slices.Clip(f.made)
	}
	for _, values := range []map[any]*term{a.values, b.values} {
		for key := range values {
			x, y := a.values[key], b.values[key]
			if cell, ok := key.(*term); ok && (x == nil || y == nil) {
				x, y = f.cell(cell, a.values), f.cell(cell, b.values)
			}
			s.values[key] = f.choose(condition, x, y)
			if x != y {
				f.leak(x)
				f.leak(y)
			}
		}
	}
	return s
}
