package sanitize

import (
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A cell is zero, or holds the stamp of an access. From the high bits down, that is:
//
//	several groups | group + 1 | epoch | several items | item | site
//
// The epoch counts the barriers that fence the space. A "several" bit says that others did the same, so that the
// stamp differs from every work-item's own. In local memory there are no group fields, and 32 bits often do.

// minEpochBits is the least that a 32-bit stamp must leave for the epoch. Once an epoch has reached the largest
// value, races within its group go unseen.
const minEpochBits = 18

// The flags of an OpBarrier.
const (
	fenceLocal  = 1
	fenceGlobal = 2
)

// stamps is how the accesses to one space are stamped.
type stamps struct {
	space                             ir.Space
	t                                 ir.Type
	itemShift, epochShift, groupShift int64
	ends                              [accessKinds]int64 // sites are numbered by kind; this is where each kind's end
	epoch                             int                // the variable that holds the group and epoch fields
	lastEpoch                         *ir.Value          // its largest value
	item                              *ir.Value          // the item field
}

// newStamps numbers the accesses to a space and appends the code that starts its epochs. It is nil if there are none.
func (r *raceChecker) newStamps(b *ir.Builder, space ir.Space) *stamps {
	st := &stamps{space: space, t: ir.I64, groupShift: 63}
	var sites []*ir.Site
	for _, w := range r.all {
		if v := w.value; spaceOf(v) == space {
			w.number, w.site = int64(len(sites)), &ir.Site{
				Kind: check.DataRace, Pos: v.Pos, Object: v.Access().Object, Write: w.kind > read, Steers: w.steers, Bytes: v.AccessBytes(),
				Note: [...]string{check.ByAtomic, check.ByRead, check.ByAtomic, check.ByWrite, check.ByUpdate}[w.kind],
			}
			sites = append(sites, w.site)
			for kind := w.kind; kind < accessKinds; kind++ {
				st.ends[kind]++
			}
		}
	}
	if len(sites) == 0 {
		return nil
	}
	for _, site := range sites {
		site.Peers = sites
	}
	st.itemShift = int64(bits.Len(uint(len(sites) - 1)))
	st.epochShift = st.itemShift + int64(r.itemBits) + 1
	if space == ir.Global {
		st.groupShift -= int64(r.groupBits)
	} else if st.epochShift+minEpochBits <= 32 {
		st.t, st.groupShift = ir.I32, 32
	}
	if st.groupShift < st.epochShift+2 {
		pass.Refuse("the range has too many work-items to check for races")
	}
	st.start(b)
	return st
}

func (st *stamps) start(b *ir.Builder) {
	group := b.Int(st.t, 0)
	if st.space == ir.Global {
		for d := 2; d >= 0; d-- {
			group = build.Arith(b, ir.OpMul, group, b.Input(ir.I64, ir.Input{Kind: ir.InputNumGroups, Index: uint16(d)}))
			group = build.Arith(b, ir.OpAdd, group, b.EmitImm(ir.OpGroupID, ir.I64, uint64(d)))
		}
		group = build.ArithImm(b, ir.OpShl, build.ArithImm(b, ir.OpAdd, group, 1), st.groupShift)
	}
	st.item = build.ArithImm(b, ir.OpShl, build.Resize(b, st.t, build.LocalNumber(b)), st.itemShift)
	st.lastEpoch = build.ArithImm(b, ir.OpOr, group, 1<<st.groupShift-1<<st.epochShift)
	st.epoch = b.NewVar("epoch", st.t)
	b.Set(st.epoch, build.ArithImm(b, ir.OpOr, group, 1<<st.epochShift))
}

func (st *stamps) passBarrier(b *ir.Builder, fences *ir.Value) {
	fence := int64(fenceLocal)
	if st.space == ir.Global {
		fence = fenceGlobal
	}
	isFenced, step := build.ArithImm(b, ir.OpNe, build.ArithImm(b, ir.OpAnd, fences, fence), 0), b.Int(st.t, 1<<st.epochShift)
	epoch := b.Get(st.epoch)
	next := b.Op(ir.OpAdd, b.Op(ir.OpMinU, epoch, build.Arith(b, ir.OpSub, st.lastEpoch, step)), step)
	b.Set(st.epoch, build.Arith(b, ir.OpSelect, isFenced, next, epoch))
}

func (st *stamps) severalItems() int64 { return 1 << (st.epochShift - 1) }

const severalGroups = -1 << 63
