package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// shuffle builds the vector whose lane i is lane pick(i) of x followed by y.
func (b *builder) shuffle(x, y *ir.Value, pick func(lane int) int) *ir.Value {
	return b.Shuffle(x, y, tabulate(int(x.Lanes), func(lane int) uint64 { return uint64(pick(lane)) }))
}

// reduce folds all the lanes of some vectors into every lane of one.
func (b *builder) reduce(op ir.Op, vectors []*ir.Value) *ir.Value {
	total := b.combine(op, vectors)
	for distance := int(total.Lanes) / 2; distance > 0; distance /= 2 {
		total = b.Op(op, total, b.shuffle(total, total, func(lane int) int { return lane ^ distance }))
	}
	return total
}

// laneOf names a lane of a vector. Without a vector, it stands for any value.
type laneOf struct {
	vector *ir.Value
	lane   int
}

// assemble builds a vector from lanes of others. Each shuffle takes in one more of them.
func (b *builder) assemble(sources []laneOf) *ir.Value {
	var vectors []*ir.Value
	for _, s := range sources {
		if s.vector != nil && !slices.Contains(vectors, s.vector) {
			vectors = append(vectors, s.vector)
		}
	}
	result := vectors[0]
	for i := min(1, len(vectors)-1); i < len(vectors); i++ {
		result = b.shuffle(result, vectors[i], func(lane int) int {
			switch s := sources[lane]; {
			case i <= 1 && s.vector == vectors[0]:
				return s.lane
			case s.vector == vectors[i]:
				return len(sources) + s.lane
			}
			return lane
		})
	}
	return result
}

// zip interleaves the lanes of some vectors, whose number is a power of two: xxxx, yyyy become xyxy, xyxy.
func (b *builder) zip(vectors []*ir.Value) []*ir.Value {
	return b.zipWithin(vectors, int(vectors[0].Lanes))
}

// zipWithin is zip within each run of so many lanes. With as many lanes as vectors, it transposes square blocks.
func (b *builder) zipWithin(vectors []*ir.Value, run int) []*ir.Value {
	lanes, half := int(vectors[0].Lanes), len(vectors)/2
	for stage := half; stage > 0; stage /= 2 {
		vectors = tabulate(len(vectors), func(i int) *ir.Value {
			return b.shuffle(vectors[i/2], vectors[half+i/2], func(lane int) int {
				return lane%2*lanes + lane - lane%run + i%2*run/2 + lane%run/2
			})
		})
	}
	return vectors
}

// unzip is the reverse of zip.
func (b *builder) unzip(vectors []*ir.Value) []*ir.Value {
	return tabulate(len(vectors), func(i int) *ir.Value { return b.unzipOne(vectors, i) })
}

// unzipOne builds one of the results of unzip, by keeping every other lane in stage after stage. The folder shares the
// stages that several results have in common.
func (b *builder) unzipOne(vectors []*ir.Value, result int) *ir.Value {
	for ; len(vectors) > 1; result /= 2 {
		vectors = tabulate(len(vectors)/2, func(i int) *ir.Value {
			return b.shuffle(vectors[2*i], vectors[2*i+1], func(lane int) int { return 2*lane + result%2 })
		})
	}
	return vectors[0]
}
