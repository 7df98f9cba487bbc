package cpu

import "github.com/kiln/kiln/internal/compiler/abi"

// Work is in the units of abi.Manifest.Work for each lane of a register.
const (
	// workPerThread is the least that repays a wake-up.
	workPerThread = 60_000
	// minChunkWork keeps the cost of taking a chunk small beside the chunk.
	minChunkWork = 8_000
	// maxChunkWork is where that cost no longer shows. Up to it, a chunk is one of chunksOfRest in what is left.
	maxChunkWork = 200_000
	chunksOfRest = 4
	// chunksPerThread is how finely a launch is divided, so that uneven work still ends together.
	chunksPerThread = 64
	// maxChunkItems bounds the time between looks at whether the launch was cancelled.
	maxChunkItems = 1 << 16
)

// division is how a range is cut up. It is counted in units, which are groups, tiles or gangs, with x varying
// fastest. Threads take chunks of adjacent units, and run each as one subrange or a few.
type division struct {
	units                [3]uint64
	toStart, toEnd, ends [3]uint64 // from units to what a subrange's start and end count, and the greatest end
	least, most          uint64    // in a chunk
	isTiled              bool
	partitions           []partition // one for each thread
}

// divide sizes the units and chunks, and chooses how many threads to use.
func (r *run) divide() {
	total, unitItems := uint64(1), uint64(1)
	for d, size := range r.launch.Global {
		step := r.step(d)
		r.units[d] = (size-1)/step + 1
		r.toStart[d], r.toEnd[d], r.ends[d] = step/uint64(r.manifest.Gang.Size[d]), step, size
		if r.manifest.Grouped {
			r.toStart[d], r.toEnd[d], r.ends[d] = 1, 1, r.units[d]
		}
		total, unitItems = total*r.units[d], unitItems*step
	}
	unitWork := max(1, r.manifest.Work*unitItems/uint64(min(r.manifest.Gang.PartLanes, r.manifest.Gang.Lanes())))
	work := min(total, 1<<20) * min(unitWork, 1<<40)
	threads := max(1, min(uint64(r.device.threads), total, work/workPerThread))
	r.isTiled = r.manifest.Tiled

	r.least, r.most = max(1, total/(threads*chunksPerThread), minChunkWork/unitWork), max(1, maxChunkItems/unitItems)
	switch {
	case threads == 1:
		r.least = total
	case r.manifest.Waits:
		r.most = min(r.most, r.least)
	default:
		r.most = min(r.most, max(r.least, maxChunkWork/unitWork))
	}
	r.splitEvenly(total, threads)
}

// step is the work-items that a unit spans in a dimension.
func (r *run) step(d int) uint64 {
	if r.manifest.Grouped {
		return r.launch.Local[d]
	}
	if r.manifest.Tiled && d < 2 {
		return uint64(max(r.manifest.Gang.Size[d], abi.TileSide))
	}
	return uint64(r.manifest.Gang.Size[d])
}

// splitEvenly gives the first thread all the groups if they wait for one another, or the other threads would only wait.
func (r *run) splitEvenly(total, threads uint64) {
	r.partitions = make([]partition, threads)
	start := uint64(0)
	for i := range threads {
		end := start + (total-start)/(threads-i)
		if r.manifest.Waits {
			end = total
		}
		r.partitions[i].next, r.partitions[i].end, start = start, end, end
	}
}
