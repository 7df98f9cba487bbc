package sanitize

import (
	"math/bits"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// A cell is zero, or holds the tag of an access. From the high bits down, that is:
//
//	several groups | group + 1 | epoch | several items | item | site
//
// The epoch counts the barriers that fence the space. A "several" bit says that others did the same, so that the
// tag differs from every work-item's own. In local memory there are no group fields, and 32 bits often do.

// minEpochBits is the least that a 32-bit tag must leave for the epoch. Once an epoch has reached the largest
// value, races within its group go unseen.
const minEpochBits = 18

// The flags of an OpBarrier.
const (
	fenceLocal  = 1
	fenceGlobal = 2 | 4 // buffers or images, which share their epochs
)

// tagFormat is how the accesses to one space are tagged.
type tagFormat struct {
	space                             ir.Space
	t                                 ir.Type
	itemShift, epochShift, groupShift int64
	ends                              [accessKinds]int64 // sites are numbered by kind; this is where each kind's end
	epoch                             int                // the variable that holds the group and epoch fields
	lastEpoch                         *ir.Value          // its largest value
	item                              *ir.Value          // the item field
}

// newTagFormat numbers the accesses to a space and appends the code that starts its epochs. It is nil if there are
// none.
func (r *raceChecker) newTagFormat(b *ir.Builder, space ir.Space) *tagFormat {
	format := &tagFormat{space: space, t: ir.I64, groupShift: 63}
	var sites []*ir.Site
	for _, w := range r.all {
		if v := w.value; spaceOf(v) == space {
			w.number, w.site = int64(len(sites)), &ir.Site{
				Kind: check.DataRace, Pos: v.Pos, Object: v.Access().Object, Write: w.kind > read,
				ControlsBarrier: w.controlsBarrier, Bytes: v.AccessBytes(),
				Note: [...]string{check.ByAtomic, check.ByRead, check.ByAtomic, check.ByWrite, check.ByUpdate}[w.kind],
			}
			sites = append(sites, w.site)
			for kind := w.kind; kind < accessKinds; kind++ {
				format.ends[kind]++
			}
		}
	}
	if len(sites) == 0 {
		return nil
	}
	for _, site := range sites {
		site.Peers = sites
	}
	format.itemShift = int64(bits.Len(uint(len(sites) - 1)))
	format.epochShift = format.itemShift + int64(r.itemBits) + 1
	if space == ir.Global {
		format.groupShift -= int64(r.groupBits)
	} else if format.epochShift+minEpochBits <= 32 {
		format.t, format.groupShift = ir.I32, 32
	}
	if format.groupShift < format.epochShift+2 {
		pass.Refuse("the range has too many work-items to check for races")
	}
	format.start(b, r.launch.IsNonUniform(r.Kernel))
	return format
}

func (format *tagFormat) start(b *ir.Builder, isNonUniform bool) {
	group := b.Int(format.t, 0)
	if format.space == ir.Global {
		group = lower.GroupNumber(b, isNonUniform)
		group = build.ArithImm(b, ir.OpShl, build.ArithImm(b, ir.OpAdd, group, 1), format.groupShift)
	}
	format.item = build.ArithImm(b, ir.OpShl, build.Resize(b, format.t, build.LocalNumber(b)), format.itemShift)
	format.lastEpoch = build.ArithImm(b, ir.OpOr, group, 1<<format.groupShift-1<<format.epochShift)
	format.epoch = b.NewVar("epoch", format.t)
	b.Set(format.epoch, build.ArithImm(b, ir.OpOr, group, 1<<format.epochShift))
}

func (format *tagFormat) passBarrier(b *ir.Builder, fences *ir.Value) {
	fence := int64(fenceLocal)
	if format.space == ir.Global {
		fence = fenceGlobal
	}
	isFenced, step := build.ArithImm(b, ir.OpNe, build.ArithImm(b, ir.OpAnd, fences, fence), 0),
		b.Int(format.t, 1<<format.epochShift)
	epoch := b.Get(format.epoch)
	next := b.Op(ir.OpAdd, b.Op(ir.OpMinU, epoch, build.Arith(b, ir.OpSub, format.lastEpoch, step)), step)
	b.Set(format.epoch, build.Arith(b, ir.OpSelect, isFenced, next, epoch))
}

func (format *tagFormat) severalItems() int64 { return 1 << (format.epochShift - 1) }

const severalGroups = -1 << 63
