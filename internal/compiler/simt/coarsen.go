package simt

import "github.com/kiln/kiln/internal/ir"

// planCoarsening has each thread of a large launch of a short kernel serve several blocks. The hardware starts blocks
// no faster than such a kernel ends them, and the loads of all the copies can be in flight together.
func (l *lowering) planCoarsening() {
	const factor, shortWork = 4, 160
	l.coarsening, l.Tile, l.copy = [3]int{1, 1, 1}, l.Block, l.Func.NewVar("copy", ir.I32)
	if l.Grouped || l.MaxWork > shortWork || !l.Enabled("coarsen") || len(ir.FindLoops(l.Func).All) > 0 {
		return
	}
	items, along := int64(1), -1
	for d, step := range l.Block {
		size, known := l.Facts.Input(ir.InputGlobalSize, d)
		if !known {
			return
		}
		items *= size
		if along < 0 && size%int64(factor*step) == 0 {
			along = d
		}
	}
	if along >= 0 && items >= 4*factor*fullUnit*l.Units {
		l.coarsening[along], l.Tile[along] = factor, factor*l.Block[along]
	}
}

// coarsen repeats the function's code for each block of the range that a thread serves.
//
//	f(block);
//	=>
//	f(4*block); f(4*block + 1); f(4*block + 2); f(4*block + 3);
func (l *lowering) coarsen() bool {
	f := l.Func
	f.Cleanup()
	factor, body, ends := max(l.coarsening[0], l.coarsening[1], l.coarsening[2]), f.Blocks, returns(f)
	if factor == 1 {
		return false
	}
	copier, previous := ir.NewCopier(f, f), ends
	var links []func()
	for n := 1; n < factor; n++ {
		copier.Copy(body)
		start, before := f.NewBlock(), previous
		b := ir.NewBuilder(start)
		b.Set(l.copy, b.Int(ir.I32, int64(n)))
		start.JumpTo(copier.Block(body[0]))
		previous = nil
		for _, end := range ends {
			previous = append(previous, copier.Block(end))
		}
		links = append(links, func() {
			for _, end := range before {
				end.JumpTo(start)
			}
		})
	}
	for _, link := range links { // only now, so that the original was copied with its returns
		link()
	}
	return true
}
