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
//	several groups | group + 1 | epoch | several items | item | clock | phase | digest | narrow | site
//
// The epoch counts the barriers that fence the space. A "several" bit says that others did the same, so that the
// tag differs from every work-item's own. In local memory there are no group fields, and 32 bits often do.
// The clock is there only in a kernel that acquires and releases. The narrow bit is for an atomic of its group's scope.
// The phase counts the sub-group's barriers within the epoch, and is there only in a kernel that has some.
// The digest is a hash of what a plain write stores. It is there only on a GPU.

// minEpochBits is the least that a 32-bit tag must leave for the epoch. Once an epoch has reached the largest
// value, races within its group go unseen.
const minEpochBits = 18

// maxPhaseBits bounds the phase. Once that has reached the largest value, races within its sub-group go unseen.
const maxPhaseBits = 12

// A digest of soundDigestBits tells values apart by itself. With a shorter one, writes also look at memory.
const (
	minDigestBits   = 6
	soundDigestBits = 16
	maxDigestBits   = 24
)

// maxClockBits keeps times within an I32.
const maxClockBits = 30

// tagFormat is how the accesses to one space are tagged.
type tagFormat struct {
	space                             ir.Space
	t                                 ir.Type
	siteBits, phaseShift, clockShift  int64
	digestBits                        int64
	subGroupBits                      int64 // the low bits of the item, which tell those of a sub-group apart
	phase                             int   // a variable, if hasPhase
	itemShift, epochShift, groupShift int64
	history                           *history           // nil if the tags have no clock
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
	hasNarrow, hasHarmless := false, false
	for _, w := range r.all {
		if v := w.value; spaceOf(v) == space {
			w.number, w.site = int64(len(sites)), &ir.Site{
				Kind: check.DataRace, Pos: v.Pos, Object: v.Access().Object, Write: w.kind > read,
				ControlsBarrier: w.controlsBarrier, Bytes: v.AccessBytes(),
				Note: [...]string{check.ByAtomic, check.ByRead, check.ByAtomic, check.ByWrite, check.ByUpdate}[w.kind],
				Hint: r.sync.hint(space),
			}
			if w.kind == atomicRead && v.Op == ir.OpLoad {
				w.site.Note = check.ByAtomicRead
			}
			hasNarrow, hasHarmless = hasNarrow || isNarrow(v), hasHarmless || w.kind == write && !r.launch.Strict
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
	format.siteBits = int64(bits.Len(uint(len(sites) - 1)))
	format.phaseShift = format.siteBits + int64(flag(hasNarrow))
	if r.onGPU && hasHarmless {
		format.digestBits = r.roomForDigest(format)
		format.phaseShift += format.digestBits
	}
	format.clockShift = format.phaseShift
	if r.sync.hasSubGroupBarriers {
		format.clockShift += min(maxPhaseBits, max(52-format.phaseShift-int64(r.itemBits+r.groupBits), 1))
		format.subGroupBits = int64(min(bits.Len(uint(r.Kernel.SubGroupLanes()-1)), r.itemBits))
	}
	r.placeFields(format)
	format.start(b, r.launch.IsNonUniform(r.Kernel))
	return format
}

// roomForDigest is what the fields that a kernel needs can spare.
func (r *raceChecker) roomForDigest(format *tagFormat) int64 {
	room := 60 - format.phaseShift - int64(r.itemBits)
	if format.space == ir.Global {
		room -= int64(r.groupBits)
	}
	spare := room
	for _, isNeeded := range [...]bool{r.sync.hasBarriers, r.sync.hasSubGroupBarriers, r.sync.isFollowed} {
		spare -= int64(flag(isNeeded)) * minEpochBits
	}
	return min(max(spare, minDigestBits), maxDigestBits, max(room-1, 0))
}

// placeFields lays out a tag above its site and narrow bit. The epoch and the clock share the bits that are left.
func (r *raceChecker) placeFields(format *tagFormat) {
	needed := format.clockShift + int64(r.itemBits) + 1
	if format.space == ir.Global {
		format.groupShift -= int64(r.groupBits)
	} else if needed+minEpochBits <= 32 && !r.sync.isFollowed {
		format.t, format.groupShift = ir.I32, 32
	}
	spare := format.groupShift - needed - 2
	switch {
	case spare < 0:
		pass.Refuse("the range has too many work-items to check for races")
	case !r.sync.isFollowed:
		spare = 0
	case r.sync.hasBarriers:
		spare /= 2
	}
	format.itemShift = format.clockShift + min(spare, maxClockBits)
	format.epochShift = format.itemShift + int64(r.itemBits) + 1
}

// field gives the bits of a tag from one place up to another.
func field(b *ir.Builder, tag *ir.Value, from, to int64) *ir.Value {
	return build.ArithImm(b, ir.OpAnd, build.ArithImm(b, ir.OpShrU, tag, from), 1<<(to-from)-1)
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
	if format.hasPhase() {
		format.phase = b.NewVar("phase", format.t)
		b.Set(format.phase, b.Int(format.t, 0))
	}
}

func (format *tagFormat) hasPhase() bool { return format.clockShift > format.phaseShift }

// lastPhase is the largest value of the phase field, and so its mask.
func (format *tagFormat) lastPhase() int64 { return 1<<format.clockShift - 1<<format.phaseShift }

func (format *tagFormat) passSubGroupBarrier(b *ir.Builder, flags *ir.Value) {
	phase := b.Get(format.phase)
	next := build.ArithImm(b, ir.OpMinU, build.ArithImm(b, ir.OpAdd, phase, 1<<format.phaseShift), format.lastPhase())
	b.Set(format.phase, build.Arith(b, ir.OpSelect, format.isFencedBy(b, flags), next, phase))
}

// fenceFlags are those of a barrier or fence that orders the space. Images lie in global memory.
func (format *tagFormat) fenceFlags() int64 {
	if format.space == ir.Global {
		return ir.FenceGlobal | ir.FenceImage
	}
	return ir.FenceLocal
}

func (format *tagFormat) isFencedBy(b *ir.Builder, flags *ir.Value) *ir.Value {
	return build.ArithImm(b, ir.OpNe, build.ArithImm(b, ir.OpAnd, flags, format.fenceFlags()), 0)
}

func (format *tagFormat) passBarrier(b *ir.Builder, flags *ir.Value) {
	isFenced, step := format.isFencedBy(b, flags), b.Int(format.t, 1<<format.epochShift)
	epoch := b.Get(format.epoch)
	next := b.Op(ir.OpAdd, b.Op(ir.OpMinU, epoch, build.Arith(b, ir.OpSub, format.lastEpoch, step)), step)
	b.Set(format.epoch, build.Arith(b, ir.OpSelect, isFenced, next, epoch))
	if format.hasPhase() {
		b.Set(format.phase, build.Arith(b, ir.OpSelect, isFenced, b.Int(format.t, 0), b.Get(format.phase)))
	}
}

func (format *tagFormat) severalItems() int64 { return 1 << (format.epochShift - 1) }

const severalGroups = -1 << 63
