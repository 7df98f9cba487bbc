package golang_test

// Cases as in cases_test.go, for the kernel side of the standard library.

import (
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/kiln/kiln/work"
)

type hash uint64

func (h *hash) add(values ...int) {
	for _, x := range values {
		*h = (*h ^ hash(x)) * 0x9e3779b97f4a7c15
		*h ^= *h >> 29
	}
}

func (h *hash) test(values ...bool) {
	for _, x := range values {
		if h.add(1); x {
			h.add(2)
		}
	}
}

func (h *hash) text(s string) {
	h.add(len(s))
	for i := range len(s) {
		h.add(int(s[i]))
	}
}

func (h *hash) bytes(b []byte) {
	h.add(len(b))
	for _, c := range b {
		h.add(int(c))
	}
}

func (h *hash) color(c color.Color) {
	r, g, b, a := c.RGBA()
	h.add(int(r), int(g), int(b), int(a))
}

func (h *hash) rectangle(r image.Rectangle) { h.add(r.Min.X, r.Min.Y, r.Max.X, r.Max.Y) }

func scramble(i int) uint64 {
	var h hash
	h.add(i, i, 1)
	return uint64(h)
}

// anyColor gives one of each type. Many have an extreme alpha.
func anyColor(i int) color.Color {
	x := scramble(i)
	r, g, b, a := uint16(x), uint16(x>>16), uint16(x>>32), [...]uint16{0, 0xffff, uint16(x >> 48), uint16(x >> 40)}[i/11%4]
	switch c := (color.RGBA{uint8(r), uint8(g), uint8(b), uint8(a)}); i % 11 {
	case 0:
		return color.Alpha{c.R}
	case 1:
		return color.Alpha16{r}
	case 2:
		return color.Gray{c.R}
	case 3:
		return color.Gray16{r}
	case 4:
		return c
	case 5:
		return color.RGBA64{r, g, b, a}
	case 6:
		return color.NRGBA(c)
	case 7:
		return color.NRGBA64{r, g, b, a}
	case 8:
		return color.CMYK{c.R, c.G, c.B, c.A}
	case 9:
		return color.YCbCr{c.R, c.G, c.B}
	default:
		return color.NYCbCrA{color.YCbCr{c.R, c.G, c.B}, c.A}
	}
}

type colors struct{}

func (colors) eval(i int) uint64 {
	var h hash
	c := anyColor(i)
	convert := func(m color.Model) { h.color(m.Convert(c)) }
	convert(color.AlphaModel)
	convert(color.Alpha16Model)
	convert(color.GrayModel)
	convert(color.Gray16Model)
	convert(color.RGBAModel)
	convert(color.RGBA64Model)
	convert(color.NRGBAModel)
	convert(color.NRGBA64Model)
	convert(color.CMYKModel)
	convert(color.YCbCrModel)
	convert(color.NYCbCrAModel)
	h.add(int(color.Black.Y), int(color.White.Y), int(color.Opaque.A), int(color.Transparent.A))
	return uint64(h)
}

// conversions takes each first channel, and every Step-th of the rest.
type conversions struct{ Step int }

func (k conversions) eval(i int) (sum uint64) {
	for rest := 1<<16 - 1 - i%k.Step; rest >= 0; rest -= k.Step {
		a, b, c := uint8(i), uint8(rest), uint8(rest>>8)
		var all [13]uint8
		all[0], all[1], all[2] = color.RGBToYCbCr(a, b, c)
		all[3], all[4], all[5] = color.YCbCrToRGB(a, b, c)
		all[6], all[7], all[8] = color.CMYKToRGB(a, b, c, a^c)
		all[9], all[10], all[11], all[12] = color.RGBToCMYK(a, b, c)
		sum = (sum*31+binary.LittleEndian.Uint64(all[:]))*31 + binary.LittleEndian.Uint64(all[5:])
	}
	return sum
}

type geometry struct{}

func (geometry) eval(i int) uint64 {
	var h hash
	x := scramble(i)
	next := func() int { x >>= 3; return int(x&7) - 3 }
	r, s := image.Rect(next(), next(), next(), next()), image.Rectangle{image.Pt(next(), next()), image.Pt(next(), next())}
	p := image.Pt(next(), next())
	for _, each := range [...]image.Rectangle{r.Union(s), s.Intersect(r), r.Inset(next()), s.Canon().Add(p), s.Sub(p)} {
		h.rectangle(each)
	}
	h.test(s.Empty(), r.Eq(s), r.In(s), s.In(r), r.Overlaps(s), p.In(s), p.Eq(r.Min))
	h.rectangle(image.Rectangle{p.Mul(5).Div(3), p.Mul(3).Mod(r.Inset(-1))})
	return uint64(h)
}

// painting draws on a picture in the kernel's own memory.
type painting struct{}

func paint(h *hash, m draw.RGBA64Image, i int) {
	x, y, wide := i%5-2, i/5%3, scramble(i)
	m.Set(x, y, color.NRGBA64{uint16(wide), uint16(wide >> 16), 77, uint16(i * i * i)})
	m.SetRGBA64(-x, 1, color.RGBA64{uint16(wide), 9, uint16(wide >> 20), [...]uint16{0, 0xffff, uint16(wide >> 40)}[i%3]})
	h.color(m.At(x, y))
	h.color(m.RGBA64At(-x, y))
}

func (painting) eval(i int) uint64 {
	var h hash
	var pix [64]uint8
	switch m := (image.RGBA{Pix: pix[:], Stride: 32, Rect: image.Rect(-1, 1, 3, 3)}); i % 9 {
	case 0:
		paint(&h, (*image.Alpha)(&m), i/9)
	case 1:
		paint(&h, (*image.Alpha16)(&m), i/9)
	case 2:
		paint(&h, (*image.Gray)(&m), i/9)
	case 3:
		paint(&h, (*image.Gray16)(&m), i/9)
	case 4:
		paint(&h, &m, i/9)
	case 5:
		paint(&h, (*image.RGBA64)(&m), i/9)
	case 6:
		paint(&h, (*image.NRGBA)(&m), i/9)
	case 7:
		paint(&h, (*image.NRGBA64)(&m), i/9)
	case 8:
		paint(&h, (*image.CMYK)(&m), i/9)
	}
	h.bytes(pix[:])
	return uint64(h)
}

type photos struct {
	Opaque   [6]*image.YCbCr
	Clear    *image.NYCbCrA
	Paletted *image.Paletted
}

func (k photos) eval(i int) uint64 {
	var h hash
	x, y := i%16-8, i/16-8
	for _, m := range k.Opaque {
		h.color(m.At(x, y))
		h.color(m.RGBA64At(x, y))
		h.add(m.YOffset(x, y), m.COffset(x, y))
	}
	h.color(k.Clear.At(x, y))
	h.add(k.Clear.AOffset(x, y), int(k.Paletted.ColorIndexAt(x, y)), len(k.Paletted.Palette))
	return uint64(h)
}

type encodings struct{}

func roundTrip(h *hash, order binary.ByteOrder, b []byte, x uint64) {
	order.PutUint64(b, x)
	order.PutUint32(b[7:], uint32(x>>5))
	order.PutUint16(b[2:], uint16(x>>9))
	h.add(int(order.Uint16(b[1:])), int(order.Uint32(b[3:])), int(order.Uint64(b[2:])), len(order.String()))
}

func (encodings) eval(i int) uint64 {
	var h hash
	var b [24]byte
	x := scramble(i) >> (i % 65)
	roundTrip(&h, binary.LittleEndian, b[i%15:], x)
	roundTrip(&h, binary.BigEndian, b[i%7:], x)
	roundTrip(&h, binary.NativeEndian, b[i%3:], x)
	h.add(binary.PutUvarint(b[i%4:], x), binary.PutVarint(b[12:], int64(x)*int64(i%3-1)))
	for j := range i % 13 * (i / 128) {
		b[j] |= 0x80
	}
	u, n := binary.Uvarint(b[:i%17])
	v, m := binary.Varint(b[i%14:])
	h.add(int(u), n, int(v), m)
	h.bytes(b[:])
	d := time.Duration(x)
	h.add(int(d.Milliseconds()), int(d.Microseconds()/time.Hour.Nanoseconds()))
	h.add(int(mix(d.Seconds(), d.Minutes(), d.Hours())))
	return uint64(h)
}

type searching struct{}

func (searching) eval(i int) uint64 {
	var h hash
	var own [40]int
	s, x := own[:i%31], i%9
	for j := range s {
		s[j] = int(scramble(i*50+j) % 9)
	}
	byThirds := func(a, b int) int { return cmp.Compare(a/3, b/3) }
	isSmall := func(n int) bool { return n < x }
	h.add(slices.Index(s, x), slices.IndexFunc(s, isSmall), slices.Compare(s[:i%3], s[i%5:]), cmp.Or(x%2, x%3, x%4))
	h.test(slices.Contains(s, x), slices.ContainsFunc(s, isSmall), slices.Equal(s[:1], s[1:1+i%2]), slices.IsSorted(s[:3]))
	h.add(slices.Min(s), slices.Max(s), slices.MinFunc(s, byThirds), slices.MaxFunc(s, byThirds))
	switch i % 4 {
	case 0:
		slices.SortStableFunc(s, byThirds)
	case 1:
		slices.SortFunc(s[:min(len(s), 12)], byThirds)
	case 2:
		slices.Reverse(s)
	}
	for chunk := range slices.Chunk(s, 1+x) {
		h.add(cap(chunk), chunk[0])
	}
	s = slices.Insert(slices.Delete(s, 0, min(x, len(s))), i%2, 5, 5, i)
	s = slices.CompactFunc(s, func(a, b int) bool { return a == b+1 })
	s = slices.DeleteFunc(s, func(n int) bool { return n == x+1 })
	for j, n := range slices.Backward(s) {
		h.add(j, n)
	}
	sort.Ints(s)
	at, found := slices.BinarySearch(s, x)
	h.add(at, sort.SearchInts(s, x+1), cap(slices.Clip(slices.Compact(s))))
	h.test(found)
	h.add(own[:]...)
	floats := [...]float64{special(i), special(i / 16), 2, special(i / 3)}
	h.add(cmp.Compare(floats[0], floats[1]), int(mix(slices.Max(floats[:]), slices.Min(floats[1:]))))
	slices.Sort(floats[:])
	return uint64(h) + mix(floats[:]...)
}

type textual struct{ Words []string }

func (k textual) eval(i int) uint64 {
	var h hash
	s, t := k.Words[i%16], k.Words[i/16]
	r, size := utf8.DecodeLastRuneInString(t)
	h.add(int(r), size, strings.Compare(s, t), strings.Count(s, t), strings.Index(s, t), strings.LastIndex(s, t),
		strings.IndexAny(s, t), strings.LastIndexAny(s, t), strings.IndexRune(s, r), strings.IndexByte(s, byte(r)),
		strings.LastIndexByte(s, byte(r)), utf8.RuneCountInString(s))
	h.test(strings.HasPrefix(s, t), strings.HasSuffix(s, t), strings.EqualFold(s, t), utf8.ValidString(s))
	before, after, _ := strings.Cut(s, t)
	for _, part := range [...]string{before, after, strings.Trim(s, t), strings.TrimSpace(s), strings.TrimPrefix(s, t),
		strings.TrimSuffix(s, t)} {
		h.text(part)
	}
	for part := range strings.SplitSeq(s, t) {
		h.text(part)
	}
	for part := range strings.FieldsSeq(s) {
		h.text(part)
	}
	for part := range strings.Lines(s) {
		h.text(part)
	}
	return uint64(h)
}

type bytewise struct{ Words [][]byte }

func (k bytewise) eval(i int) uint64 {
	var h hash
	s, t := k.Words[i%16], k.Words[i/16]
	h.add(bytes.Compare(s, t), bytes.Count(s, t), bytes.Index(s, []byte("b")), bytes.IndexByte(s, 'a'),
		bytes.LastIndex(s, t), bytes.IndexRune(s, utf8.RuneError), utf8.RuneCount(s))
	h.test(bytes.Equal(s, t), bytes.HasPrefix(s, t), bytes.HasSuffix(s, t), bytes.ContainsAny(s, "é,"))
	before, after, _ := bytes.Cut(s, t)
	for _, part := range [...][]byte{before, after, bytes.Trim(s, "ab"), bytes.TrimRight(s, "ab"), bytes.TrimSpace(s),
		bytes.TrimPrefix(s, t), bytes.TrimSuffix(s, t)} {
		h.bytes(part)
		h.test(part == nil)
	}
	return uint64(h)
}

// runes takes every Step-th rune, and as many runs of bytes.
type runes struct{ Step int }

func (k runes) eval(i int) uint64 {
	var h hash
	for r := rune(i*k.Step - 1); r < unicode.MaxRune+500; r += rune(inputs * k.Step) {
		h.test(unicode.IsLetter(r), unicode.IsDigit(r), unicode.IsNumber(r), unicode.IsUpper(r), unicode.IsLower(r),
			unicode.IsSpace(r), unicode.IsPunct(r), unicode.IsControl(r), utf8.ValidRune(r))
		h.add(int(unicode.ToUpper(r)), int(unicode.ToLower(r)), int(unicode.SimpleFold(r)), utf8.RuneLen(r))
		b, x := utf8.AppendRune(make([]byte, 0, 4), r), scramble(int(r))
		h.bytes(b)
		b[x%uint64(len(b))] ^= 1 << (x >> 8 % 12)
		b = b[:x>>16%5]
		first, n := utf8.DecodeRune(b)
		last, m := utf8.DecodeLastRune(b)
		h.add(int(first), n, int(last), m)
		h.test(utf8.FullRune(b), utf8.Valid(b))
	}
	return uint64(h)
}

type parsing struct{ Words [][]byte }

func (k parsing) eval(i int) uint64 {
	var h hash
	word := k.Words[i%len(k.Words)]
	s := string(word[:len(word)-i/len(k.Words)%(len(word)+1)])
	n, err := strconv.Atoi(s)
	h.test(err == nil, strings.Contains(string(word), "-"))
	short, long := fnv.New32a(), fnv.New64()
	short.Write([]byte(s))
	long.Write(word)
	long.Reset()
	long.Write([]byte(s))
	h.add(n, int(short.Sum32()), int(long.Sum64()), int(crc32.ChecksumIEEE(word[:len(s)])))
	return uint64(h)
}

// thirds has many ties.
type thirds []int

func (s thirds) Len() int           { return len(s) }
func (s thirds) Less(i, j int) bool { return s[i]/3 < s[j]/3 }
func (s thirds) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *thirds) Push(x any)        { *s = append(*s, x.(int)) }

func (s *thirds) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}

type ordering struct{}

func (ordering) eval(i int) uint64 {
	var h hash
	s := make(thirds, i%25, 32)
	for j := range s {
		s[j] = int(scramble(i*50+j) % 20)
	}
	// A variable has the front end drop what is not reached, and only the library calls the methods.
	h.add(int(color.White.Y))
	heap.Init(&s)
	for j := range 4 {
		heap.Push(&s, i*j%20)
	}
	s[i%3] = i % 20
	heap.Fix(&s, i%3)
	h.add(heap.Pop(&s).(int), heap.Remove(&s, i%len(s)).(int))
	h.add(s...)
	if i%2 == 0 {
		sort.Stable(s)
	} else {
		sort.Slice(s, func(a, b int) bool { return s[a] > s[b] })
	}
	h.add(s...)
	return uint64(h)
}

type random struct{}

func (random) eval(i int) uint64 {
	var h hash
	r, order := rand.New(rand.NewPCG(scramble(i), uint64(i))), [...]int{1, 2, 3, 4, 5}
	for range 8 {
		h.add(int(r.Uint64()), int(r.Uint32()), int(r.Uint()), int(r.Int64()), int(r.Int32()), r.Int(),
			int(mix(r.Float64(), float64(r.Float32()))), r.IntN(i), int(r.Int32N(3<<29)), int(r.Uint32N(64)),
			int(r.Uint64N(3<<62)), int(r.Int64N(7)), int(r.UintN(10)))
	}
	r.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	h.add(order[:]...)
	for range 100 { // the tails take a logarithm, and so are tested to fewer bits
		x, y := r.NormFloat64(), r.ExpFloat64()
		if math.Abs(x) > 3.44 || y > 7.69 {
			x, y = float64(float32(x)), float64(float32(y))
		}
		h.add(int(mix(x, y)))
	}
	return uint64(h)
}

type atomics struct{}

func (atomics) eval(i int) uint64 {
	var h hash
	var small atomic.Int32
	var large atomic.Uint64
	var flag atomic.Bool
	word := uintptr(i)
	small.Store(int32(i))
	h.add(int(small.Add(-9)), int(small.And(0x3d)), int(small.Or(2)), int(small.Swap(int32(i&1))), int(large.Add(1<<40)),
		int(atomic.AddUintptr(&word, 3)))
	h.test(small.CompareAndSwap(1, 5), flag.Swap(i%3 == 0), flag.CompareAndSwap(true, false), flag.Load())
	return uint64(h) + uint64(small.Load()) + large.Load()
}

func anyComplex(i int) complex128 {
	if x := scramble(i); i >= inputs {
		return complex(float64(int16(x))/8000, float64(int16(x>>16))/8000)
	}
	return complex(special(i), special(i/16))
}

type exactComplex struct{}

func (exactComplex) eval(i int) uint64 {
	var h hash
	for _, z := range [...]complex128{anyComplex(i), anyComplex(inputs + i)} {
		h.add(int(mix(real(cmplx.Sqrt(z)), imag(cmplx.Sqrt(z)), cmplx.Abs(z), imag(cmplx.Conj(z)))))
		h.test(cmplx.IsInf(z), cmplx.IsNaN(z), cmplx.IsInf(cmplx.Inf()), cmplx.IsNaN(cmplx.NaN()))
	}
	return uint64(h)
}

// roughComplex has the functions that call those of package math which may differ from Go's in their last bits.
type roughComplex struct {
	In  []complex128
	Out [][18]complex128
}

func (k roughComplex) Run(it work.Item) { k.Out[it.Global(0)] = k.all(k.In[it.Global(0)]) }

func (roughComplex) all(z complex128) [18]complex128 {
	return [...]complex128{cmplx.Exp(z), cmplx.Log(z), cmplx.Log10(z), cmplx.Pow(z, 1.5-0.25i), cmplx.Rect(cmplx.Polar(z)),
		cmplx.Sin(z), cmplx.Cos(z), cmplx.Tan(z), cmplx.Cot(z), cmplx.Sinh(z), cmplx.Cosh(z), cmplx.Tanh(z),
		cmplx.Asin(z), cmplx.Acos(z), cmplx.Atan(z), cmplx.Asinh(z), cmplx.Acosh(z), cmplx.Atanh(z)}
}
