package widen

import "github.com/kiln/kiln/internal/ir"

// Gathers and scatters cost by the element, whatever its size. So two adjacent words are moved as one 64-bit element.
//
//	before:  x = gather p[j].x;  y = gather p[j].y
//	after:   q = gather 64 bits at p[j];  x = low half of q;  y = high half of q

func (g *gatherer) movesPairs(v *ir.Value, a laneAddresses) bool {
	return g.enabled(Transpose) && v.Mem.Bytes() == 4 && v.Count%2 == 0 && v.Flags&ir.Volatile == 0 && !a.halved
}

// inHalves gives addresses for twice as many vectors, each of half as many lanes.
func (a laneAddresses) inHalves(b *builder) (halved laneAddresses) {
	for _, at := range a.addresses {
		for _, at.index = range b.halves([]*ir.Value{at.index}) {
			halved.addresses = append(halved.addresses, at)
		}
	}
	halved.mask = b.maskFor(a.mask, ir.I64)
	return halved
}

func (g *gatherer) gatherPairs(v *ir.Value, a laneAddresses, flags ir.Flags) (vectors []*ir.Value) {
	a = a.inHalves(g.builder)
	for pair := range int64(v.Count / 2) {
		low := tabulate(len(a.addresses), func(i int) *ir.Value {
			return g.read(a.addresses[i].plus(8*pair), ir.MemI64, g.lanes/2, a.mask.at(i), flags)
		})
		for _, wide := range [][]*ir.Value{low, g.each(ir.OpShrU, low, g.constant(low, 32))} {
			vectors = append(vectors, g.wholes(g.eachAs(ir.OpTrunc, ir.I32, wide))...)
		}
	}
	return g.bitcast(v.Mem.Type(), vectors)
}

func (g *gatherer) scatterPairs(v *ir.Value, a laneAddresses) {
	a = a.inHalves(g.builder)
	wide := g.eachAs(ir.OpZExt, ir.I64, g.halves(g.bitcast(ir.I32, g.storedByElement(v))))
	for pair := range int(v.Count / 2) {
		for i, at := range a.addresses {
			low, high := wide[2*pair*len(a.addresses)+i], wide[(2*pair+1)*len(a.addresses)+i]
			g.write(at.plus(int64(8*pair)), ir.MemI64, g.Op(ir.OpOr, low, g.With(ir.OpShl, high, 32)), a.mask.at(i), 0)
		}
	}
}
