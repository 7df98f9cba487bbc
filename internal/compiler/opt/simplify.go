package opt

import (
	"encoding/binary"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// Simplify folds and merges the values of a reducible function, takes the branches whose conditions are constant,
// and then gives each pure value its block. A pure value may be anywhere beforehand, or in no block at all, so a pass
// need not place the ones that it makes if Simplify follows it.
func Simplify(f *ir.Func) { simplify(f, false) }

// ReduceStrength is Simplify for the last time: it also trades multiplications and divisions by constants for cheaper
// forms.
func ReduceStrength(f *ir.Func) { simplify(f, true) }

func simplify(f *ir.Func, reduceStrength bool) {
	f.SortBlocks()
	for again := true; again; again = ir.RemoveTrivialPhis(f) {
		s := simplifier{Folder: build.NewFolder(f.Entry()), result: make([]*ir.Value, f.NumValues()),
			state: make([]blockState, f.NumBlocks())}
		s.ReduceStrength = reduceStrength
		s.run()
		schedule(f)
	}
}

type blockState uint8

const (
	unreached blockState = iota
	reached
	finished
)

type simplifier struct {
	*build.Folder
	result []*ir.Value // what each value that has been seen became
	state  []blockState
}

func (s *simplifier) run() {
	s.state[s.Entry().ID] = reached
	for _, b := range s.Blocks {
		if s.state[b.ID] == unreached {
			for _, next := range b.Succs {
				next.RemovePred(b)
			}
			b.Values, b.Succs, b.Cond = nil, nil, nil
			continue
		}
		s.Block = b
		values := b.Values
		b.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			s.visit(v)
		}
		s.finish(b)
	}
}

func (s *simplifier) finish(b *ir.Block) {
	if b.Kind == ir.Branch {
		for b.Cond = s.value(b.Cond); b.Cond.Op == ir.OpNot; b.Cond = b.Cond.Args[0] {
			b.Succs[0], b.Succs[1] = b.Succs[1], b.Succs[0]
		}
		if b.Cond.IsFloating() {
			b.TakeOnly(1 - int(b.Cond.Imm))
		}
	}
	s.state[b.ID] = finished
	for _, next := range b.Succs {
		s.state[next.ID] = max(s.state[next.ID], reached)
		i := next.PredIndex(b)
		for _, v := range next.Values {
			if v.Op == ir.OpPhi {
				v.Args[i] = s.value(v.Args[i])
			} else if v.Op != ir.OpCopy {
				break
			}
		}
	}
}

// value returns what v has become, working that out first if v is pure.
func (s *simplifier) value(v *ir.Value) *ir.Value {
	if v.Op == ir.OpCopy {
		v = v.Resolve()
	}
	if int(v.ID) >= len(s.result) || v.IsFloating() {
		return v
	}
	if s.result[v.ID] == nil {
		if v.Effect() != ir.Pure {
			return v
		}
		s.resolveArgs(v)
		s.At = v.Pos
		if v.Op == ir.OpBuild {
			s.result[v.ID] = s.Block.Append(v)
		} else {
			s.result[v.ID] = s.Refold(v)
		}
	}
	return s.result[v.ID]
}

func (s *simplifier) resolveArgs(v *ir.Value) {
	for i, arg := range v.Args {
		v.Args[i] = s.value(arg)
	}
}

func (s *simplifier) visit(v *ir.Value) {
	switch {
	case v.Op == ir.OpCopy:
	case v.Effect() == ir.Pure:
		s.value(v)
	case v.Op == ir.OpPhi:
		if only := v.OnlyInput(); only != nil {
			s.result[v.ID] = s.value(only)
		} else {
			s.Block.Append(v)
		}
	default:
		s.resolveArgs(v)
		switch v.Op {
		case ir.OpExtract:
			s.result[v.ID] = s.tableEntry(v.Args[0], int64(v.Imm))
		case ir.OpSubGroupShuffle:
			s.result[v.ID] = s.repeatedShuffle(v)
		}
		if s.result[v.ID] == nil && (v.Op != ir.OpFault || !v.Args[0].Is(0)) {
			s.Block.Append(v)
		}
	}
}

// repeatedShuffle returns the shuffle that comes last in the block so far, if v is the same, or else nil.
func (s *simplifier) repeatedShuffle(v *ir.Value) *ir.Value {
	for _, before := range slices.Backward(s.Block.Values) {
		if before.Op == v.Op && before.Imm == v.Imm && before.Flags == v.Flags && slices.Equal(before.Args, v.Args) {
			return before
		} else if before.Effect() != ir.Pure {
			break
		}
	}
	return nil
}

// tableEntry returns element i of a load from a known place in a constant table, or nil.
func (s *simplifier) tableEntry(load *ir.Value, i int64) *ir.Value {
	object, offset := load.Access().Object, load.Args[0]
	if object.Space != ir.Constant || !offset.IsConst() || offset.Int() < 0 ||
		offset.Int() > int64(len(object.Data))-load.AccessBytes() {
		return nil
	}
	load.Flags = 0
	var word [8]byte
	copy(word[:load.Mem.Bytes()], object.Data[offset.Int()+i*int64(load.Mem.Bytes()):])
	return s.Extend(load.Mem, s.Const(load.Mem.Type(), binary.LittleEndian.Uint64(word[:])))
}
