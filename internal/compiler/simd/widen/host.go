package widen

import (
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/ir"
)

// host builds the exits by which the code returns to Go: for faults, prints and polls that find a cancellation.
type host struct {
	*builder
	values *values
	frame  *frame.Layout
}

// newHost makes room in the frame for the details of the largest exit.
func newHost(vals *values, objs *objects) *host {
	most := 1
	for v := range ir.Values(vals.u.Order) {
		if v.Op == ir.OpFault || v.Op == ir.OpPrint {
			most = max(most, len(v.Args))
		} else if v.MayStraddle() {
			most = max(most, 1+int(v.Count)) // the offset, and the elements that Go moves
		}
	}
	manifest := &objs.frame.Manifest
	manifest.Frame.Details = objs.frame.Allocate(int64(most*manifest.DetailBytes()), 64)
	return &host{vals.builder, vals, objs.frame}
}

// widen builds a fault, a print or a poll.
func (h *host) widen(v *ir.Value) {
	switch v.Op {
	case ir.OpPrint:
		h.exit(abi.Exit{Kind: abi.ExitPrint, Format: h.frame.Format(v.Aux.(*ir.Format))}, h.active, v.Args)
	case ir.OpPoll:
		cancel := h.read(h.inFrame(abi.FrameCancel), ir.MemI32, 0, nil, ir.Volatile)
		exit := abi.Exit{Kind: abi.ExitCancelled, Site: h.frame.Site(&ir.Site{Pos: v.Pos}), Depth: int(v.Imm)}
		h.ifRarely(h.With(ir.OpNe, cancel, 0), func() { h.exit(exit, h.active, nil) })
	case ir.OpFault:
		if cond, site := v.Args[0], v.Aux.(*ir.Site); h.values.u.IsUniform(cond) {
			h.ifRarely(h.values.first(cond, 0), func() { h.fault(site, h.active, v.Args[1:]) })
		} else {
			h.faultIfAny(site, h.values.activeWhere(cond, true), v.Args[1:])
		}
	}
}

// fault reports a fault for some lanes, of which there is one at least.
func (h *host) fault(site *ir.Site, lanes mask, details []*ir.Value) {
	h.exit(abi.Exit{Kind: abi.ExitFault, Site: h.frame.Site(site)}, lanes, details)
}

func (h *host) faultIfAny(site *ir.Site, lanes mask, details []*ir.Value) {
	h.ifRarely(h.any(lanes), func() { h.fault(site, lanes, details) })
}

// exit puts a mask and the lanes of some scalar values in the frame, and returns to Go.
func (h *host) exit(exit abi.Exit, lanes mask, details []*ir.Value) {
	for part, m := range h.explicit(lanes) {
		h.write(h.inFrame(abi.FrameMask+4*part), ir.MemI32, h.Make(ir.OpMaskBits, ir.I32, 0, 0, m), nil, 0)
	}
	for i, detail := range details {
		exit.Details = append(exit.Details, detail.Type)
		for j, vector := range h.values.vectors(detail) { // each fills a register, of 4 bytes for each 32-bit lane
			h.write(h.detail(i, j*h.lanes*4), ir.MemOf(detail.Type), vector, nil, 0)
		}
	}
	h.EmitImm(ir.OpHost, ir.Void, h.frame.Exit(exit))
}

// detail is the address of a byte among the lanes of one of an exit's values.
func (h *host) detail(number, at int) address {
	return h.inFrame(h.frame.Manifest.Frame.Details + number*h.frame.Manifest.DetailBytes() + at)
}
