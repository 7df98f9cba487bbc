package x86

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// pattern says where each 32-bit lane of a shuffle comes from. The second source's lanes follow the first's.
type pattern []int

// group is the lanes in 128 bits, which the cheapest shuffles stay within.
const group = 4

func (u unit) pattern(from func(i int) int) pattern {
	p := make(pattern, u.width/4)
	for i := range p {
		p[i] = from(i)
	}
	return p
}

func (p pattern) is(from func(i int) int) bool {
	for i, lane := range p {
		if lane != from(i) {
			return false
		}
	}
	return true
}

// inRuns reports whether p moves aligned runs of this many lanes whole.
func (p pattern) inRuns(run int) bool {
	return p.is(func(i int) int { return p[i-i%run]/run*run + i%run })
}

// repeats reports whether each group does within itself what the first does.
func (p pattern) repeats() bool {
	return p.is(func(i int) int { return p[i%group]/len(p)*len(p) + p[i%group]%group + i - i%group })
}

// selector packs, in two bits each, which of four runs the first four runs of this many lanes come from.
func (p pattern) selector(run int) (imm int32) {
	for i := range 4 {
		imm |= int32(p[i*run]/run%4) << (2 * i)
	}
	return imm
}

// splits reports whether, of each span of lanes, the first half is from the first source and the rest from the second.
func (p pattern) splits(span int) bool {
	return p.is(func(i int) int { return p[i]%len(p) + i%span/(span/2)*len(p) })
}

func (u unit) indices(p pattern) variable {
	return u.tableOfLanes(4, func(i int) uint64 { return uint64(p[i]) })
}

func selectShuffle(s *selector, v *ir.Value) variable {
	if v.Type == ir.Bool && s.avx512 {
		return selectMaskShuffle(s, v)
	}
	u, lanes := s.unitOf(v), v.Aux.([]uint64)
	n, parts := int(u.width/4), int(u.width/4)/len(lanes)
	p := u.pattern(func(i int) int { return int(lanes[i/parts])*parts + i%parts })
	a, b := v.Args[0], v.Args[1]
	if b.Op == ir.OpUndef || slices.Max(p) < n {
		b = a
	} else if a.Op == ir.OpUndef || slices.Min(p) >= n {
		a = b
	}
	return u.shuffle(s.Use(a), s.Use(b), p)
}

// selectMaskShuffle goes by way of vectors, since nothing shuffles k registers.
func selectMaskShuffle(s *selector, v *ir.Value) variable {
	u, lanes := s.wide(4*v.Lanes), v.Aux.([]uint64)
	spread := func(mask *ir.Value) variable { return u.keep(ir.I32, s.Use(mask), u.repeat(allOnes)) }
	x := u.shuffle(spread(v.Args[0]), spread(v.Args[1]), u.pattern(func(i int) int { return int(lanes[i]) }))
	return u.op(vptestm[0], x, x)
}

// shuffle tries the forms from the cheapest up.
func (u unit) shuffle(a, b variable, p pattern) variable {
	n := len(p)
	if p[0] >= n {
		a, b, p = b, a, u.pattern(func(i int) int { return p[i] ^ n })
	}
	if a == b || slices.Max(p) < n {
		return u.permute(a, u.pattern(func(i int) int { return p[i] % n }))
	}
	interleaves := func(from int) bool { return slices.Equal(p[:group], pattern{from, from + n, from + 1, from + n + 1}) }
	switch {
	case p.is(func(i int) int { return p[i]/n*n + i }):
		return u.mix(a, b, func(i int) bool { return p[i] >= n })
	case p.repeats() && interleaves(0):
		return u.op(vunpckl[0], a, b)
	case p.repeats() && interleaves(2):
		return u.op(vunpckh[0], a, b)
	case p.repeats() && p.splits(group):
		return u.opImm(vshufps, p.selector(1), a, b)
	case n > group && p.is(func(i int) int { return i + i/(n/2)*(n/2) }):
		return u.join(a, b)
	case n == 16 && p.inRuns(group) && p.splits(n):
		return u.opImm(vshufi32x4, p.selector(group), a, b)
	case u.avx512 && p.is(func(i int) int { return p[0] + i }):
		return u.opImm(valignd, int32(p[0]), b, a)
	case u.avx512:
		return u.op(vpermt2d, a, u.indices(p), b)
	case n == 8 && p.inRuns(group):
		return u.opImm(vperm2i128, int32(p[0]/group|p[group]/group<<4), a, b)
	}
	return u.shuffleInSteps(a, b, p)
}

// shuffleInSteps gets the lanes into one register, if one instruction can, and then puts them in order.
func (u unit) shuffleInSteps(a, b variable, p pattern) variable {
	n := len(p)
	var wanted [2][]int // from each source, which places in a group
	var clash bool
	for _, lane := range p {
		if from := &wanted[lane/n]; !slices.Contains(*from, lane%group) {
			*from = append(*from, lane%group)
		}
		clash = clash || slices.Contains(p, lane^n)
	}
	if x, y := wanted[0], wanted[1]; len(x) <= 2 && len(y) <= 2 {
		both := u.opImm(vshufps, pattern{x[0], x[len(x)-1], y[0], y[len(y)-1]}.selector(1), a, b)
		return u.permute(both, u.pattern(func(i int) int {
			return p[i]%n/group*group + p[i]/n*2 + slices.Index(wanted[p[i]/n], p[i]%group)
		}))
	}
	within := u.pattern(func(i int) int { return p[i] % n })
	if !clash {
		return u.permute(u.mix(a, b, func(i int) bool { return slices.Contains(p, i+n) }), within)
	}
	return u.mix(u.permute(a, within), u.permute(b, within), func(i int) bool { return p[i] >= n })
}

// mix takes each lane from where it is in a or in b.
func (u unit) mix(a, b variable, fromB func(i int) bool) variable {
	bits := int32(0)
	for i := range int(u.width / 4) {
		bits |= int32(bit(fromB(i))) << i
	}
	if u.avx512 {
		return u.op(vpblendm[0], a, b, u.MaskOfBits(uint64(bits)))
	}
	return u.opImm(vpblendd, bits, a, b)
}

// permute shuffles one source.
func (u unit) permute(x variable, p pattern) variable {
	switch {
	case p.is(func(i int) int { return i }):
		return x
	case p.repeats():
		return u.opImm(vpshufd, p.selector(1), x)
	case slices.Max(p) == 0:
		return u.op(vbroadcast[0], x)
	case p.is(func(i int) int { return i - i%group + p[i]%group }):
		return u.op(vpermilps, x, u.indices(p))
	case len(p) == 8 && p.inRuns(2):
		return u.opImm(vpermq, p.selector(2), x)
	case len(p) == 16 && p.inRuns(group):
		return u.opImm(vshufi32x4, p.selector(group), x, x)
	}
	return u.op(vpermd, u.indices(p), x)
}

func selectPermute(u unit, v *ir.Value) variable {
	a, b, index := v.Args[0], v.Args[1], u.Use(v.Args[2])
	switch {
	case a == b:
		return u.op(vpermd, index, u.Use(a))
	case u.avx512:
		return u.op(vpermt2d, u.Use(a), index, u.useOnce(b))
	}
	const toSignBit = 31 - 3 // of the bit that chooses between the sources
	return u.op(vblendvps, u.op(vpermd, index, u.useOnce(a)), u.op(vpermd, index, u.useOnce(b)),
		u.opImm(vpsll[0], toSignBit, index))
}
