package golang_test

// Each case is run as a kernel and as plain Go, for the inputs below inputs.

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/kiln/kiln/work"
)

const inputs = 256

type evaluator interface{ eval(i int) uint64 }

type apply[E evaluator] struct {
	Case     E
	Results  []uint64
	Finished []bool
}

func (k apply[E]) Run(it work.Item) {
	i := it.Global(0)
	k.Results[i] = k.Case.eval(i)
	k.Finished[i] = true
}

// hidden is never reached, though a variable below has its name.
func hidden() { fmt.Println(map[int]int{}) }

type closures struct{}

func twice(f func()) { f(); f() }

func adder(n int) func(int) int { return func(x int) int { return x + n } }

func (closures) eval(i int) uint64 {
	hidden, add := 1, adder(i)
	step := func(by int) { hidden = add(hidden*3) + by }
	for j := 0; j < i%5; j++ {
		twice(func() { twice(func() { step(j) }) })
		func() { j += i & 1 }()
	}
	return uint64(hidden)
}

type choices struct{}

func negate(x float64) float64 { return -x }

func rounding(i int) (round func(float64) float64) {
	switch i % 5 {
	case 1:
		round = math.Floor
	case 2:
		return math.Ceil
	case 3:
		return func(x float64) float64 { return 2 * x }
	}
	return round
}

func (choices) eval(i int) uint64 {
	f := rounding(i)
	if f == nil && i%2 == 0 {
		f = negate
	}
	x := float64(i) / 7
	for range i % 3 {
		x = f(x + 0.3)
	}
	return math.Float64bits(x)
}

type control struct{}

func (control) eval(i int) (sum uint64) {
outer:
	for a := range i % 9 {
		for b := range uint8(5) {
			switch c := a + int(b); {
			case c == 3:
				continue outer
			case c == i%13:
				break outer
			case c > 6:
				sum += 100
				fallthrough
			default:
				sum = sum*3 + 1
			}
		}
	}
	if i&1 == 0 {
		goto second
	}
first:
	sum += 7
second:
	if sum ^= 5; sum%4 == 1 && sum < 1000 {
		goto first
	}
	switch i % 4 {
	case 0, 2:
		return sum + 1
	}
	return
}

type arrays struct{ Table [40]int16 }

type record struct {
	flag  bool
	small [3]int8
	large [20]uint16
	z     complex64
}

func changed(r record, i int) record {
	r.large[i%20]++
	r.small[i%3] -= 100
	return r
}

func (k arrays) eval(i int) uint64 {
	var a, b [24]int32
	for j := range a {
		a[j], b[j] = int32(i*j), int32(k.Table[(i+j)%40])
	}
	for range i % 4 {
		a, b = b, a
		a[i%24]++
	}
	sum := uint64(0)
	for j, x := range a {
		a[(j+1)%24] = 0 // the loop sees a copy
		sum = sum*31 + uint64(x+b[j])
	}
	r := record{flag: i > 9, z: complex(float32(i), 1)}
	s := r
	for range i % 3 {
		r, s = changed(s, i), r
	}
	if r == s {
		sum++
	}
	var big [2000]uint8
	big[i] = 3
	grid := [2][3]int{{1, 2, 3}, {4, i, 6}}
	return sum + uint64(r.large[i%20]) + uint64(s.small[i%3]) + uint64(grid[i&1][i%3]) + uint64(big[7]) +
		uint64(grid[1][i%7])
}

type slicing struct{ Data []int32 }

func total[T ~int32 | ~int](values ...T) (sum T) {
	for len(values) > 0 {
		sum, values = sum*3+values[0], values[1:]
	}
	return sum
}

func (k slicing) eval(i int) uint64 {
	var own [12]int32
	n := copy(own[i%5:], k.Data[i%7:i%23])
	copy(own[1:], own[:])
	copy(own[:], own[i%3:])
	clear(own[i%11 : 11])
	s := own[2 : 4 : 4+i%10]
	if i%3 == 0 {
		s = k.Data[:cap(k.Data)]
	} else if i%17 == 0 {
		s = nil
	}
	if s == nil {
		return 1
	}
	return uint64(total(s...)) + uint64(total(n, cap(s), i)) + uint64([2]int32(own[i%12:])[1])
}

type pointers struct{ Value, Missing *int32 }

type stack struct {
	items [4]*int32
	size  int
}

func (s *stack) push(p *int32) { s.items[s.size], s.size = p, s.size+1 }

type counter struct{ n int32 }

func (c *counter) bump() int32 { c.n++; return c.n }

type named struct {
	*counter
	other counter
}

func (k pointers) eval(i int) uint64 {
	a, b := int32(i), new(int32)
	var s stack
	for j := range i % 6 {
		s.push([]*int32{&a, b, k.Value, k.Missing}[(i/6+j)%4])
	}
	sum := int32(0)
	for _, p := range s.items[:s.size] {
		sum = sum*5 + *p
		if p != k.Value {
			*p += 3
		}
	}
	n := named{counter: &counter{a}}
	bump := n.bump
	return uint64(sum + bump() + (*counter).bump(&n.other) + n.n + *b)
}

type node struct {
	Weight      float32
	Left, Right *node
	Rows        [][]uint8
}

type linked struct {
	Root *node
	Rows [2][]uint8
}

func (k linked) eval(i int) uint64 {
	sum := float32(0)
	for n, path := k.Root, i; n != nil && path > 0; path >>= 1 {
		for _, row := range n.Rows {
			sum += float32(len(row))
			if row != nil {
				sum += float32(row[i%3])
			}
		}
		sum += n.Weight
		if path&1 == 0 {
			n = n.Left
		} else {
			n = n.Right
		}
	}
	return uint64(sum) + uint64(k.Rows[i&1][0])
}

type iterators struct{}

func upTo(n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := range n {
			if !yield(i, i*i) {
				return
			}
		}
	}
}

func clamp[T cmp.Ordered](x, low, high T) T { return min(max(x, low), high) }

func (iterators) eval(i int) uint64 {
	sum := 0
	for a, square := range upTo(i % 7) {
		for b := range upTo(a) {
			if sum += clamp(square-b, 1, 9); sum == i {
				return 999
			} else if b == 3 {
				break
			}
		}
	}
	return uint64(sum)
}

type faults struct{}

func (faults) eval(i int) uint64 {
	if i == 77 {
		panic("seventy-seven")
	}
	return uint64(100/int8(i%10)) + uint64(1<<(i%50-2)) + uint64(7%uint16(i%31))
}

// special gives floats at which operations have special cases.
func special(i int) float64 {
	return [16]float64{0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, 3, 7.25, 1e-310, 1e300, -1e19, 3e9,
		math.Inf(1), math.Inf(-1), math.NaN(), math.MaxInt64}[i%16]
}

func mix(values ...float64) (sum uint64) {
	for _, x := range values {
		sum *= 1000003
		if x == x {
			sum += math.Float64bits(x) ^ math.Float64bits(x)>>32
		}
	}
	return sum
}

type complexes struct{}

func (complexes) eval(i int) uint64 {
	a, b := complex(special(i), special(i/7)), complex(special(i/16), special(i/3))
	c, d := a/b, complex64(a)/complex64(b)-1i
	if a == b {
		c = -c
	}
	return mix(real(c), imag(c), float64(real(d)), float64(imag(d+d)))
}

type exactMaths struct{}

func (exactMaths) eval(i int) uint64 {
	x, y := special(i), special(i/16)
	whole, fraction := math.Modf(x)
	mantissa, exponent := math.Frexp(x)
	if math.IsInf(x, i%3-1) != math.Signbit(y) || math.IsNaN(y) {
		exponent += 5000
	}
	s, t := float32(x), float32(y)
	return mix(math.Abs(x), math.Sqrt(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.Round(x), math.RoundToEven(x),
		math.FMA(x, y, 0.1), math.Min(x, y), math.Max(x, y), min(x, y), max(x, y), math.Dim(x, y), math.Mod(x, y),
		math.Logb(x),
		math.Nextafter(x, y), math.Ldexp(x, i*9-1100), whole, fraction, mantissa, float64(exponent), float64(math.Ilogb(x)),
		float64(math.Nextafter32(s, t)), float64(math.Float32frombits(math.Float32bits(s)^1<<31)), math.Remainder(x, y),
		float64(work.Abs(s)), float64(work.Sqrt(s)), float64(work.Floor(s)), float64(work.Ceil(s)), float64(work.Round(s)),
		float64(work.FMA(s, t, 0.1)))
}

type bitwise struct{}

func (bitwise) eval(i int) uint64 {
	x := uint64(i) * 0x9e3779b97f4a7c15 >> (i % 64) << (i % 7 * 5)
	y, b, h, w := ^x*uint64(i%9), uint8(x), uint16(x), uint32(x)
	sum := uint64(0)
	for _, n := range [...]int{
		bits.Len(uint(x)), bits.Len8(b), bits.Len16(h), bits.Len32(w), bits.LeadingZeros8(b), bits.LeadingZeros16(h),
		bits.LeadingZeros32(w), bits.LeadingZeros64(x), bits.TrailingZeros8(b), bits.TrailingZeros16(h),
		bits.TrailingZeros32(w),
		bits.TrailingZeros(uint(x)), bits.OnesCount8(b), bits.OnesCount32(w), bits.OnesCount64(x),
		int(bits.RotateLeft8(b, i-99)),
		int(bits.RotateLeft16(h, i)), int(bits.RotateLeft32(w, -i)), int(bits.RotateLeft64(x, i-9)), int(bits.Reverse8(b)),
		int(bits.Reverse16(h)), int(bits.Reverse32(w)), int(bits.Reverse(uint(x))), int(bits.ReverseBytes64(x)),
	} {
		sum = sum*1000003 + uint64(n)
	}
	add := func(a, b uint64) { sum = (sum*31+a)*31 + b }
	add(bits.Add64(x, y, sum&1))
	add(bits.Sub64(x, y, sum&1))
	add(bits.Mul64(x, y))
	add(bits.Div64(x>>9, sum, y))
	hi, lo := bits.Mul32(w, uint32(y))
	return sum + uint64(bits.Rem32(hi, lo, uint32(i)))
}

// roughMaths gives a float64 that may differ from Go's in its last bits.
type roughMaths struct{}

func (roughMaths) eval(i int) uint64 {
	x := float64(i+1) / 300
	s := float32(x)
	sin, cos := math.Sincos(x)
	logGamma, sign := math.Lgamma(0.01 - float64(i)/8)
	all := [...]float64{
		math.Acos(x), math.Acosh(1 + x), math.Asin(x), math.Asinh(x), math.Atan(x), math.Atan2(x, 2), math.Atanh(x),
		math.Cbrt(x),
		sin, cos, math.Cosh(x), math.Erf(x), math.Erfc(x), math.Exp(x), math.Exp2(x), math.Expm1(x), math.Hypot(x, 2),
		math.Log(x),
		math.Log10(x), math.Log1p(x), math.Log2(x), math.Pow(x, 2.5), math.Sinh(x), math.Tan(x), math.Tanh(x), math.Gamma(x),
		math.Erfinv(x * x * x), math.Erfinv(-x / 1e9), math.Erfcinv(x / 1e9), logGamma * float64(sign), math.Pow10(2*i - 300),
		float64(work.Rsqrt(s)), float64(work.Exp(s)), float64(work.Log(s)), float64(work.Pow(s, 2.5)), float64(work.Sin(s)),
		float64(work.Cos(s)), float64(work.Tan(s)), float64(work.Asin(s)), float64(work.Acos(s)), float64(work.Atan2(s, 2)),
		float64(work.Tanh(s)),
	}
	return math.Float64bits(all[i%len(all)])
}

type texts struct {
	Text  string
	Words []string
}

func (k texts) eval(i int) (hash uint64) {
	word := k.Words[i%len(k.Words)]
	if i%3 == 0 {
		word = k.Text[i/3%len(k.Text):]
	}
	for at, r := range word[:min(len(word), i%13)] {
		hash = hash*31 + uint64(at) + uint64(r)
	}
	var start [2]byte
	switch n := copy(start[:], word); {
	case string(start[:n]) == "ab":
		hash++
	case word < [...]string{"", "b", "é"}[i%3]:
		hash += 2
	case word != k.Words[0]:
		hash += uint64([]byte(word)[i%4])
	}
	if []byte(word) == nil {
		hash += 5
	}
	return hash + uint64("0123456789"[i%11])
}

type shape interface{ area() int }

type (
	square int
	box    struct{ w, h int }
	empty  struct{}
)

func (s square) area() int  { return int(s * s) }
func (b *box) area() int    { b.w++; return b.w * b.h }
func (empty) Error() string { return "empty" }

func pickShape(i int, b *box) (shape, error) {
	switch i % 5 {
	case 0:
		return nil, empty{}
	case 1, 2:
		return b, nil
	}
	return square(i % 7), nil
}

func kindOf[T any](x T) int {
	switch x := any(x).(type) {
	case nil:
		return 1
	case square:
		return 2 + int(x)
	case *box, float32:
		return 20
	}
	return 30
}

type interfaces struct{}

func (interfaces) eval(i int) uint64 {
	b := box{i, 3}
	s, err := pickShape(i, &b)
	sum := kindOf(s) + 50*kindOf(float32(i)) + 2500*kindOf(i)
	if err != nil && i%2 == 0 {
		return uint64(sum + len(err.Error()))
	}
	for j := range i % 4 {
		if other, _ := pickShape(i+7*j, &b); other == s {
			sum += 7
		} else if other != nil {
			s = other
		}
	}
	if side, ok := s.(square); ok || i%11 == 0 {
		sum += int(side) + int(s.(square))
	}
	area := s.area
	return uint64(3*sum + area() + b.w)
}

type appending struct{}

func zeros(n int) []int16 { return make([]int16, n) }

func (appending) eval(i int) uint64 {
	s, text := make([]int16, i%3, 40), append(make([]byte, 0, 8), "abc"[i%3:]...)
	for j := range i % 9 {
		if s = append(s, int16(i*j)); j&1 == 0 {
			s = append(s, 1, int16(j))
		}
	}
	s = append(s[:len(s)/2], s[len(s)/3:]...)
	s = append(s, zeros(5)...)
	own := []byte("xyz")
	own[i%3] = text[0]
	sum := uint64(len(s) + cap(s) + len(min("b", "abc"[i%3:])) + int(own[1]))
	for _, x := range s {
		sum = 31*sum + uint64(x)
	}
	return sum
}
