package sanitize

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// maxGranule is the most bytes that one cell of a race shadow stands for.
const maxGranule = 16

// Layout is what the checks need to know of a launch, beyond what lowering does.
type Layout struct {
	launch              *launch.Launch
	itemBits, groupBits int // enough for a work-item's number in its group, and for a group's number plus one
	args                []placement
}

// placement says where a buffer or image lies in its alias set: the memory of all the arguments that overlap it. They
// share their shadow as they share their bytes.
type placement struct {
	aliasSet   int // the number of the argument that starts it
	start, end int64
	isShared   bool
}

// LayOut finds which arguments of a prepared launch overlap.
func LayOut(kernel *ir.Kernel, l *launch.Launch) *Layout {
	s := &Layout{launch: l, itemBits: bits.Len64(l.GroupSize() - 1), args: make([]placement, len(l.Args))}
	s.groupBits = max((bits.Len64(l.NumGroups())+3)&^3, 20) // coarse, so that few launches need new code
	distance := func(from, to int) int64 { return l.Args[from].DistanceTo(&l.Args[to]) }
	var order []int
	memoryOf := make([]int, len(l.Args)) // the first argument that lies in the same storage
	for i, param := range kernel.Params {
		s.args[i].aliasSet = i
		if (param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage) && len(l.Args[i].Bytes) > 0 {
			order = append(order, i)
			memoryOf[i] = slices.IndexFunc(l.Args, func(other launch.Arg) bool { return other.Storage == l.Args[i].Storage })
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(memoryOf[a], memoryOf[b]), cmp.Compare(0, distance(a, b)))
	})
	first, end := -1, int64(0)
	for _, i := range order {
		if first < 0 || memoryOf[first] != memoryOf[i] || distance(first, i) >= end {
			first, end = i, 0
		}
		start := distance(first, i)
		s.args[i] = placement{aliasSet: first, start: start, end: start + int64(len(l.Args[i].Bytes))}
		s.args[i].isShared, s.args[first].isShared = i != first, i != first
		end = max(end, s.args[i].end)
	}
	return s
}

// granule is the largest that keeps the argument's cells in step with its alias set's.
func (p placement) granule() int64 { return lowestBit(p.start | maxGranule) }

func lowestBit(n int64) int64 { return n & -n }

// Key is equal for launches that can share instrumented code, if their proofs are equal too.
func (s *Layout) Key() string {
	key := []byte{byte(s.itemBits), byte(s.groupBits), flag(s.launch.Strict)}
	for i, p := range s.args {
		arg := &s.launch.Args[i]
		key = append(key, byte(p.aliasSet), byte(p.aliasSet>>8), byte(p.granule()), flag(arg.ReadOnly), flag(arg.WriteOnly),
			flag(arg.Unset != nil), flag(arg.Reads != nil))
		if arg.Mappings != nil {
			key = fmt.Append(key, arg.Mappings)
		}
	}
	return string(key)
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// Bind returns the layout's launch with the program's shadows as further arguments. allocate gives zeroed memory.
func (p *Program) Bind(s *Layout, allocate func(size int64) (launch.Arg, error)) (_ *launch.Launch, err error) {
	type setRole struct {
		aliasSet int
		role     string
	}
	memory, bound := map[setRole]launch.Arg{}, *s.launch
	bound.Args = slices.Clip(bound.Args)
	for _, sh := range p.shadows {
		var arg launch.Arg
		switch original, at := &bound.Args[sh.of.Param], s.args[sh.of.Param]; {
		case sh.Space == ir.Local:
			arg.LocalBytes = sh.size(original.LocalBytes)
		case sh.role == roleReads:
			arg.Bytes = original.Reads
		case sh.role == roleWrites:
			arg.Bytes = original.Writes
		case sh.role == roleTaint && original.UnsetOnDevice != nil:
			arg = *original.UnsetOnDevice
		case sh.role == roleTaint:
			arg.Bytes = original.Unset
		default:
			which := setRole{at.aliasSet, sh.role}
			if _, exists := memory[which]; !exists {
				if memory[which], err = allocate(sh.size(s.aliasSetSize(at.aliasSet))); err != nil {
					return nil, fmt.Errorf("shadow memory for argument %q: %w", sh.of.Name, err)
				}
			}
			arg = memory[which]
			if arg.Bytes = arg.Bytes[sh.size(at.start):sh.size(at.end)]; arg.Storage != nil {
				arg.StorageOffset += sh.size(at.start)
			}
		}
		bound.Args = append(bound.Args, arg)
	}
	return &bound, nil
}

func (s *Layout) aliasSetSize(aliasSet int) (size int64) {
	for _, p := range s.args {
		if p.aliasSet == aliasSet {
			size = max(size, p.end)
		}
	}
	return size
}
