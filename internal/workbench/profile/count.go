package profile

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

const (
	// No group is started once so many operations have been counted. Unlike a time, it gives every run one sample.
	enoughOperations = 100_000_000
	// longestCount stops a group that is endless, or nearly so.
	longestCount = 30 * time.Second
)

// blockCount is how often work-items entered a block, and how often a vector of adjacent ones would have.
type blockCount struct{ items, vectors float64 }

func (p *Profile) count(ctx context.Context, kernel *ir.Kernel, l *launch.Launch) error {
	program, err := lower.Kernel(kernel, l, check.Off)
	if err != nil {
		return err
	}
	blocks, width := program.Func.Blocks, min(p.Lanes, int(l.GroupSize()))
	counts, operations := make([]blockCount, len(blocks)), 0
	groups := func(yield func(uint64) bool) {
		step := scatteringStep(l.NumGroups(), program.Func)
		for i, number := uint64(0), uint64(0); i < l.NumGroups() && operations < enoughOperations && yield(number); i++ {
			number = (number + step) % l.NumGroups()
		}
	}
	limited, cancel := context.WithTimeout(ctx, longestCount)
	defer cancel()
	interp.Count(limited, program, kernel, l, groups, func(group interp.Counts) {
		p.Groups++
		for i, byItem := range group {
			for lanes := range slices.Chunk(byItem, width) {
				counts[i].vectors += float64(slices.Max(lanes))
				for _, n := range lanes {
					counts[i].items += float64(n)
					operations += int(n) * (4 + len(blocks[i].Values))
				}
			}
		}
	})
	if p.Groups > 0 {
		p.attribute(blocks, counts, l, float64(width))
	}
	return ctx.Err()
}

// scatteringStep visits every group, spreading any first few evenly. Groups that may wait for others go in order.
func scatteringStep(groups uint64, f *ir.Func) uint64 {
	for _, b := range f.Blocks {
		if slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
			return (v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0) && v.IsAccess() && v.Access().Object.Space == ir.Global
		}) {
			return 1
		}
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	for step, _ := bits.Mul64(groups, goldenRatio); ; step++ {
		a, b := step, groups
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return step
		}
	}
}

// attribute shares the blocks' counts among the lines of their operations.
func (p *Profile) attribute(blocks []*ir.Block, counts []blockCount, l *launch.Launch, width float64) {
	type flow struct {
		param   int
		isWrite bool
	}
	scale := float64(l.NumGroups()) / float64(p.Groups)
	lines, asked := map[source.Pos]*Work{}, map[flow]float64{}
	for i, b := range blocks {
		for _, v := range b.Values {
			w := workOf(v, counts[i], width)
			if w == (Work{}) || !v.Pos.IsKnown() {
				continue
			}
			pos := source.Pos{File: v.Pos.Plain().File, Line: v.Pos.Line}
			if lines[pos] == nil {
				lines[pos] = &Work{}
			}
			lines[pos].add(w, scale)
			p.Total.add(w, scale)
			if w.Bytes > 0 {
				asked[flow{v.Access().Object.Param, v.Op != ir.OpLoad}] += w.Bytes * scale
			}
		}
	}
	for f, bytes := range asked {
		p.Traffic += min(bytes, float64(len(l.Args[f.param].Bytes)))
	}
	for pos, w := range lines {
		p.Lines = append(p.Lines, Line{pos, *w})
	}
	slices.SortFunc(p.Lines, func(a, b Line) int { return byLine(a.Pos, b.Pos) })
}

func workOf(v *ir.Value, count blockCount, width float64) Work {
	if v.Op == ir.OpPhi || v.Op == ir.OpExtract || v.Op == ir.OpInput {
		return Work{}
	}
	cost := float64(analysis.Cost(v))
	w := Work{Cost: cost * count.vectors, Busy: cost * count.items / width}
	switch v.Op {
	case ir.OpFma:
		w.Flops = 2 * count.items
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpSqrt, ir.OpRsqrt:
		w.Flops = count.items
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		if object := v.Access().Object; object.IsParam && object.Space != ir.Local {
			w.Bytes = float64(v.AccessBytes()) * count.items
		}
	default:
		if class := v.Op.Info().Class; v.Type.IsInt() && (class == ir.IntMath || class == ir.Bitwise) {
			w.Integers = count.items
		}
	}
	return w
}
