package outlined

// Sharing out the iterations of a loop in which each work-item has copies of variables. Where floats are reduced, this
// depends on nothing but the loop and its sizes, so that the order is the same on every run and device.

// tiling cuts each run of the innermost loop into segments, which are the tiles. A row of work-items takes perItem
// tiles, one after another, and strides through each.
type tiling struct {
	ndrange
	tiles, perItem   int
	segments, length int
}

const (
	minTileWidth, tileWidth = 16, 64
	// Up to fewItems, each work-item takes itemWork operations, or one iteration that may be long. Then each takes more,
	// up to iterationsPerItem, before their number grows to manyItems.
	fewItems, manyItems = 1 << 11, 1 << 17
	itemWork            = 1 << 12
	iterationsPerItem   = 256
	// byteWork is how many operations a work-item should do for each byte of its copies, to repay combining them.
	byteWork = 128
	// smallBytes of copies cost no more than the work-item itself.
	smallBytes = 128
	// maxOwnBytes bounds the memory of all the work-items' copies.
	maxOwnBytes = 32 << 20
)

// items is about how many work-items suit the loop on any device.
func (l *Loop) items(iterations, ownBytes int) int {
	if iterations <= l.short() && l.ReducesFloats {
		return l.Strands // as where the serial loop is chosen
	}
	work := Times(iterations, l.Work)
	wanted, repaid := min(max(work/itemWork, tileWidth), fewItems), work/byteWork/max(ownBytes, 1)
	if l.HasLoops && l.Scatters { // an iteration may well update every element
		wanted, repaid = fewItems, max(repaid, iterations/16, 8)
	} else if l.HasLoops {
		wanted, repaid = fewItems, max(repaid, iterations/64, tileWidth)
	}
	items := min(max(iterations/iterationsPerItem, wanted), manyItems)
	if ownBytes > smallBytes || l.Scatters {
		items = min(items, repaid, maxOwnBytes/max(ownBytes, 1))
	}
	return max(items, 1)
}

func (l *Loop) tile(counts []int, p Purpose) tiling {
	items := l.items(product(counts), p.ownBytes)
	switch threads, many := p.setting.Threads, max(items, min(fewItems, maxOwnBytes/max(p.ownBytes, 1))); {
	case p.task == toExplain: // so that the lowest work-item has the serial loop's fault
		return tile(counts, many, 1)
	case p.setting.FindsRaces && l.IsIndependent: // which are seen only between work-items
		items = many
	case threads == 0 || l.ReducesFloats:
	case l.Scatters:
		items = min(items, threads)
	case p.ownBytes > smallBytes:
		items = min(items, 2*threads*tileWidth)
	}
	switch inner, total := counts[len(counts)-1], product(counts); {
	case items == l.Strands:
		return tile(counts, items, items)
	case l.ShunsLanes() || items < minTileWidth: // each work-item has a block of adjacent iterations
		return tile(counts, items, 1)
	default:
		return tile(counts, items, groupAlong(min(inner, items), min(total, items), minTileWidth, tileWidth))
	}
}

func tile(counts []int, items, width int) tiling {
	inner, total := counts[len(counts)-1], product(counts)
	rows, outer := max(items/width, 1), total/inner
	t := tiling{length: divideUp(divideUp(inner, divideUp(rows, outer)), width) * width}
	t.segments = divideUp(inner, t.length)
	t.tiles = outer * t.segments
	t.perItem = divideUp(t.tiles, rows)
	rows = divideUp(t.tiles, t.perItem)
	height := groupAlong(rows, rows, 1, tileWidth/width)
	t.ndrange = ndrange{[3]int{width, divideUp(rows, height) * height, 1}, [3]int{width, height, 1}}
	return t
}
