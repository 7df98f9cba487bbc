package simd

// A vector access may straddle an end of its object, and then only its elements inside are read or written. That is
// rare and would take much code, so a gang in which some lane is outside has Go make the access for all of its lanes.

import "github.com/kiln/kiln/internal/ir"

// unlessOutside builds inside if v cannot straddle, or for the gangs whose active lanes are all inside. The others exit
// to Go, and take a load's results from fromFrame.
func (z *vectorizer) unlessOutside(v *ir.Value, inside, fromFrame func() []*ir.Value) []*ir.Value {
	if !v.MayStraddle() {
		return inside()
	}
	allInside := z.Op(ir.OpNot, z.any(z.where(z.active, z.outside(v), true)))
	return z.choose([]*ir.Value{allInside}, true, inside, func() []*ir.Value {
		z.accessInGo(v)
		return fromFrame()
	})
}

// accessInGo exits with the offsets as the first detail, and a store's elements as the rest.
func (z *vectorizer) accessInGo(v *ir.Value) {
	object := v.Access().Object
	access := &Access{Store: v.Op == ir.OpStore, Mem: v.Mem, Count: int(v.Count), Grain: v.Grain(), Param: object.Param}
	if inFrame(object) {
		access.Size, _ = z.unit.Facts.Size(object)
		access.At = z.program.place(object, access.Size)
	}
	if access.Store {
		parts := z.storedParts(v)
		for i, part := range parts {
			each := len(parts) / access.Count
			z.write(z.detailAt(1+i/each, i%each*z.chunk*4), ir.MemOf(part.Type), part, nil)
		}
	}
	z.request(Request{Kind: RequestAccess, Site: v.Access().Site, Access: access}, z.active, v.Args[:1])
}

// loadedByGo reads an element of a load that Go has made, from a byte of its lanes on. No lanes means a scalar.
func (z *vectorizer) loadedByGo(load *ir.Value, element, at, lanes int) *ir.Value {
	x := z.read(ir.OpRead, z.detailAt(1+element, at), ir.MemOf(load.Mem.Type()), lanes, nil)
	x.Flags = ir.Volatile
	return x
}

// partsLoadedByGo returns the parts of each element in turn.
func (z *vectorizer) partsLoadedByGo(load *ir.Value) (parts []*ir.Value) {
	halves := load.Mem.Type().Bytes() / 4
	for element := range int(load.Count) {
		for part := range z.chunks * halves {
			parts = append(parts, z.loadedByGo(load, element, part*z.chunk*4, z.chunk/halves))
		}
	}
	return parts
}
