package sanitize

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// maxGranule is the most bytes that one cell of a race shadow stands for.
const maxGranule = 16

// touchedPerItem is the most shadow, in bytes for each work-item, that a launch is taken to use all of.
const touchedPerItem = 512

// shape is what the checks need to know of a launch, beyond what lowering does.
type shape struct {
	launch              *launch.Launch
	itemBits, groupBits int // enough for a work-item's number in its group, and for a group's number plus one
	args                []placement
}

// placement says where a buffer or image lies in a region: the memory of all the arguments that overlap it.
// They share their shadow as they share their bytes.
type placement struct {
	region     int // the number of the argument that starts it
	start, end int64
	isShared   bool
}

func shapeOf(kernel *ir.Kernel, l *launch.Launch) *shape {
	s := &shape{launch: l, itemBits: bits.Len64(l.GroupSize() - 1), args: make([]placement, len(l.Args))}
	s.groupBits = max((bits.Len64(l.NumGroups())+3)&^3, 20) // coarse, so that few launches need new code
	distance := func(from, to int) int64 { return l.Args[from].DistanceTo(&l.Args[to]) }
	var order []int
	for i, param := range kernel.Params {
		s.args[i].region = i
		if (param.Kind == ir.ParamBuffer || param.Kind == ir.ParamImage) && len(l.Args[i].Bytes) > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(0, distance(a, b)) })
	first, end := -1, int64(0)
	for _, i := range order {
		if first < 0 || distance(first, i) >= end {
			first, end = i, 0
		}
		start := distance(first, i)
		s.args[i] = placement{region: first, start: start, end: start + int64(len(l.Args[i].Bytes))}
		s.args[i].isShared, s.args[first].isShared = i != first, i != first
		end = max(end, s.args[i].end)
	}
	return s
}

// granule is the largest that keeps the argument's cells in step with its region's.
func (p placement) granule() int64 { return lowestBit(p.start | maxGranule) }

func lowestBit(n int64) int64 { return n & -n }

func (s *shape) key() string {
	key := []byte{byte(s.itemBits), byte(s.groupBits), flag(s.launch.Strict)}
	for i, p := range s.args {
		arg := &s.launch.Args[i]
		key = append(key, byte(p.region), byte(p.region>>8), byte(p.granule()), flag(arg.ReadOnly), flag(arg.WriteOnly), flag(arg.Unset != nil))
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

// bind returns the launch with its shadows as further arguments. free gives them back, even after an error.
func (p *Program) bind(l *launch.Launch, s *shape) (_ *launch.Launch, free func(), err error) {
	type regionRole struct {
		region int
		role   string
	}
	blocks := map[regionRole]*alloc.Block{}
	free = func() {
		for _, block := range blocks {
			block.Free()
		}
	}
	widened := *l
	widened.Args = slices.Clip(l.Args)
	for _, made := range p.shadows {
		var arg launch.Arg
		switch original, at := &l.Args[made.of.Param], s.args[made.of.Param]; {
		case made.Space == ir.Local:
			arg.LocalBytes = made.size(original.LocalBytes)
		case made.role == roleUnset:
			arg.Bytes = original.Unset
		default:
			which := regionRole{at.region, made.role}
			if blocks[which] == nil {
				if blocks[which], err = alloc.Allocate(made.size(s.regionSize(at.region))); err != nil {
					return nil, free, fmt.Errorf("shadow memory for argument %q: %w", made.of.Name, err)
				}
				// A page that is read before it is written costs several faults, so supply those that will be used.
				if block := blocks[which]; uint64(len(block.Bytes))/touchedPerItem <= l.NumGroups()*l.GroupSize() {
					block.Touch()
				}
			}
			arg.Bytes, arg.Slack = blocks[which].Bytes[made.size(at.start):made.size(at.end)], alloc.Slack
		}
		widened.Args = append(widened.Args, arg)
	}
	return &widened, free, nil
}

func (s *shape) regionSize(region int) (size int64) {
	for _, p := range s.args {
		if p.region == region {
			size = max(size, p.end)
		}
	}
	return size
}
