package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/source"
)

// When work-items run one at a time, no vector shares out the cost of a loop's checks and polls. So each round of
// such a loop first tries to run a stretch of rounds in a bare copy, behind one poll and a test at each end of
// what the copy walks along. The loop itself is left with the rounds that may fault.

const (
	// maxStretchedCost bounds the loops that are copied. In a longer one the tests hardly show.
	maxStretchedCost = 200
	maxWalkStride    = 1 << 12
	// walkLead is how many bytes ahead of a walk its memory is asked for. Rows that are short and uneven end in
	// a mispredicted branch, which keeps the processor from running that far ahead by itself.
	walkLead = 2048
)

// stretcher adds the bare copy to one loop.
type stretcher struct {
	*build.Folder
	*plan
	loop   analysis.Counted
	starts map[*ir.Value]*ir.Value // of the header's phis, and of what follows from them, in the first bare round
	rounds *ir.Value               // of the stretch, as an I64
	tests  []*ir.Value
}

// walk is an access that each round moves by the same number of bytes.
type walk struct {
	access, first *ir.Value
	stride        int64
}

// stretchLoops reports whether it changed f, whose loops must be closed.
func (p *plan) stretchLoops(f *ir.Func) bool {
	var found []analysis.Counted
	for _, loop := range p.shapes.loops.All {
		if counted, ok := analysis.FindCounted(loop, p.shapes.loops); ok && loop.Inner && p.repaysStretching(loop) {
			found = append(found, counted)
		}
	}
	copier := ir.NewCopier(f, f)
	folder := build.NewFolder(f.Entry())
	for _, loop := range found {
		folder.Block = f.NewBlock()
		s := stretcher{Folder: folder, plan: p, loop: loop, starts: map[*ir.Value]*ir.Value{}}
		s.stretch(copier)
	}
	return found != nil
}

func (p *plan) repaysStretching(loop *ir.Loop) bool {
	gains := false
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if v.Suspends() {
				return false
			}
			gains = gains || v.Op == ir.OpPoll || isChecked(v) && p.walkStride(v, loop) != 0
		}
	}
	return gains && analysis.BlocksCost(loop.Blocks) <= maxStretchedCost
}

func isShortStride(stride int64) bool { return -maxWalkStride <= stride && stride <= maxWalkStride }

// walkStride is how far each round moves an access, or 0 if it is no walk.
func (p *plan) walkStride(v *ir.Value, loop *ir.Loop) int64 {
	if v.IsAccess() {
		if stride, steady := strideIn(v.Args[0], loop, p.shapes.loops, 8); steady && isShortStride(stride) {
			return stride
		}
	}
	return 0
}

func (s *stretcher) stretch(copier *ir.Copier) {
	header, top := s.loop.Header, s.Block
	s.At, top.Pos = header.Pos, header.Pos
	for _, phi := range header.Phis() {
		s.starts[phi] = s.Emit(ir.OpPhi, phi.Type, phi.Args...)
	}
	goesOn, rounds := s.loop.Trips(s.Folder, s.atStart)
	rounds = s.With(ir.OpMinU, rounds, int64(maxUnpolled/analysis.BlocksCost(s.loop.Blocks)))
	s.tests, s.rounds = append(s.tests, goesOn...), resize(&s.Builder, ir.I64, rounds)
	walks := s.testWalks()

	refused := s.NewBlock()
	for i, test := range s.tests {
		if !slices.Contains(s.tests[:i], test) {
			next := s.NewBlock()
			s.Block.BranchTo(test, next, refused)
			s.Block = next
		}
	}
	ends := s.buildBare(copier, walks)
	detour{top, s.Block, refused}.precede(header, s.starts, ends)
	for _, b := range s.loop.Blocks[1:] {
		b.Cold = true
	}
}

// atStart builds what a value with a steady stride is in the first bare round. It demands that no 32-bit part of it
// is negative or near wrapping, so that the stride holds for all of them.
func (s *stretcher) atStart(v *ir.Value) *ir.Value {
	if s.starts[v] == nil && s.shapes.loops.Holds(s.loop.Loop, v.Block) {
		args := make([]*ir.Value, len(v.Args))
		for i, arg := range v.Args {
			args[i] = s.atStart(arg)
		}
		if s.starts[v] = s.Make(v.Op, v.Type, 0, 0, args...); v.Op == ir.OpSExt || v.Op == ir.OpZExt {
			s.testFarFromWrapping(v, args[0])
		}
	}
	if start := s.starts[v]; start != nil {
		return start
	}
	return v
}

func (s *stretcher) testFarFromWrapping(extension, start *ir.Value) {
	const limit = 1 << 30
	stride, _ := strideIn(extension, s.loop.Loop, s.shapes.loops, 8)
	lowest := start
	if stride < 0 {
		lowest = s.Op(ir.OpAdd, start, s.With(ir.OpMul, resize(&s.Builder, ir.I32, s.With(ir.OpAdd, s.rounds, -1)), stride))
	}
	s.tests = append(s.tests, s.Bool(isShortStride(stride)), s.With(ir.OpLtU, lowest, limit))
}

// testWalks finds the loop's walks, and demands that the checked ones start and end inside their objects.
func (s *stretcher) testWalks() (walks []walk) {
	for _, b := range s.loop.Blocks {
		for _, v := range b.Values {
			stride := s.walkStride(v, s.loop.Loop)
			if stride == 0 {
				continue
			}
			w := walk{v, s.atStart(v.Args[0]), stride}
			if walks = append(walks, w); isChecked(v) {
				room := roomIn(s.Folder, s.Facts, v)
				last := s.offsetIn(w, s.With(ir.OpAdd, s.rounds, -1))
				s.tests = append(s.tests, s.Op(ir.OpLtU, w.first, room), s.Op(ir.OpLtU, last, room))
			}
		}
	}
	return walks
}

func (s *stretcher) offsetIn(w walk, round *ir.Value) *ir.Value {
	return s.Op(ir.OpAdd, w.first, s.With(ir.OpMul, round, w.stride))
}

// buildBare builds the copy, to run from the current block, and returns what the header's phis are after it.
func (s *stretcher) buildBare(copier *ir.Copier, walks []walk) (ends []*ir.Value) {
	before, phis := s.Block, s.loop.Header.Phis()
	s.expect(walks)
	copier.Copy(s.loop.Blocks)
	header, latch := copier.Block(s.loop.Header), copier.Block(s.loop.Latches[0])
	copier.Forget(s.loop.Blocks)
	header.Pos = source.Pos{}
	header.TakeOnly(s.loop.Stay)
	before.JumpTo(header)
	latch.Values = slices.DeleteFunc(latch.Values, func(v *ir.Value) bool { return v.Op == ir.OpPoll && before.Append(v) != nil })

	round := countRounds(s.Folder, header, latch, s.rounds)
	after := s.Block
	s.Block = latch
	for _, w := range walks {
		access := copier.Value(w.access)
		access.Args[0], access.Flags = s.offsetIn(w, round), access.Flags&^ir.Checked
	}

	s.Block = after
	for _, phi := range phis {
		copied, start := copier.Value(phi), s.starts[phi]
		end := copied.Args[0]
		if step := analysis.Step(phi, s.loop.Loop); step != 0 {
			end = s.Op(ir.OpAdd, start, s.With(ir.OpMul, resize(&s.Builder, phi.Type, s.rounds), step))
		}
		copied.Args, ends = append(copied.Args, start), append(ends, end)
	}
	return ends
}

// expect asks for the memory that lies ahead of the loads that walk through large buffers.
func (s *stretcher) expect(walks []walk) {
	for _, w := range walks {
		object := w.access.Access().Object
		size, known := s.Facts.Size(object)
		if w.access.Op != ir.OpLoad || !object.IsParam || inFrame(object) || known && size < minPrefetched ||
			w.stride < 0 || w.stride >= cacheLine || !s.Enabled(passPrefetch) {
			continue
		}
		for _, ahead := range [...]int64{walkLead, walkLead + cacheLine} {
			s.Emit(ir.OpExpect, ir.Void, s.With(ir.OpAdd, w.first, ahead)).Aux = w.access.Aux
		}
	}
}
