package simd

import "github.com/kiln/kiln/internal/ir"

// reserveDetails makes room in the frame for the values of the largest request.
func (z *vectorizer) reserveDetails() {
	most := 1
	for _, b := range z.order {
		for _, v := range b.Values {
			if v.Op == ir.OpFault || v.Op == ir.OpPrint {
				most = max(most, len(v.Args))
			} else if v.MayStraddle() {
				most = max(most, 1+int(v.Count))
			}
		}
	}
	z.program.Details = z.program.allocate(int64(most*z.batch.DetailBytes()), 64)
}

// callHost builds a fault, a print or a poll.
func (z *vectorizer) callHost(v *ir.Value) {
	switch v.Op {
	case ir.OpPrint:
		z.request(Request{Kind: RequestPrint, Format: v.Aux.(*ir.Format)}, z.active, v.Args)
	case ir.OpPoll:
		cancel := z.read(ir.OpRead, z.inFrame(FrameCancel), ir.MemI32, 0, nil)
		cancel.Flags = ir.Volatile
		request := Request{Kind: RequestCancel, Pos: v.Pos, Depth: int(v.Imm)}
		z.rarely(z.With(ir.OpNe, cancel, 0), func() { z.request(request, z.active, nil) })
	case ir.OpFault:
		if cond, site := v.Args[0], v.Aux.(*ir.Site); z.of(cond).isUniform() {
			z.rarely(z.first(cond, 0), func() { z.request(Request{Site: site}, z.active, v.Args[1:]) })
		} else {
			z.fault(site, z.where(z.active, z.vector(cond), true), v.Args[1:])
		}
	}
}

// fault reports a fault for the lanes in m, if there are any.
func (z *vectorizer) fault(site *ir.Site, m mask, details []*ir.Value) {
	z.rarely(z.any(m), func() { z.request(Request{Site: site}, m, details) })
}

// request puts a mask and the lanes of some values in the frame, and returns to Go.
func (z *vectorizer) request(r Request, m mask, details []*ir.Value) {
	for chunk, part := range z.everyChunk(m) {
		z.write(z.inFrame(FrameMask+4*chunk), ir.MemI32, z.Make(ir.OpMaskBits, ir.I32, 0, 0, part), nil)
	}
	for i, detail := range details {
		r.Types = append(r.Types, detail.Type)
		for j, part := range z.vector(detail) {
			z.write(z.detailAt(i, j*z.chunk*4), ir.MemOf(detail.Type), part, nil)
		}
	}
	z.EmitImm(ir.OpHost, ir.Void, z.program.request(r))
}

// detailAt is the address of a byte among the lanes of a request's value.
func (z *vectorizer) detailAt(detail, at int) address {
	return z.inFrame(z.program.Details + detail*z.batch.DetailBytes() + at)
}
