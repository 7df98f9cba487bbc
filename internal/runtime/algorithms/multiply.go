package algorithms

import (
	"context"
	"fmt"
	"math/bits"
)

// Matrix is an array that has Rows by Columns elements, row after row or, if Transposed, column after column.
type Matrix[T any] struct {
	Array[T]
	Rows, Columns int
	Transposed    bool
}

// T returns the transpose, in the same memory.
func (m Matrix[T]) T() Matrix[T] { return Matrix[T]{m.Array, m.Columns, m.Rows, !m.Transposed} }

func (m *Matrix[T]) fits() bool {
	high, count := bits.Mul64(uint64(m.Rows), uint64(m.Columns))
	return m.Rows >= 0 && m.Columns >= 0 && high == 0 && count == uint64(m.Len())
}

func errShape[T any](name string, m Matrix[T]) error {
	if m.isMissing() {
		return ErrNoBuffer
	}
	return fmt.Errorf("algo: %s is to be %d by %d, but has %d elements", name, m.Rows, m.Columns, m.Len())
}

// product is the shape of a multiplication whose result lies by rows: m by k times k by n.
type product struct {
	m, n, k                  int
	transposedA, transposedB bool
}

// mirrored is the product of the transposes in the other order, which gives the transposed result.
func (p product) mirrored() product { return product{p.n, p.m, p.k, !p.transposedB, !p.transposedA} }

func (p product) work() float64 { return float64(p.m) * float64(p.n) * float64(p.k) }

const (
	// fewProducts is the most multiplications for which the plain loop is quicker.
	fewProducts = 4096
	// thin is the most rows or columns of a result that is made by dot products.
	thin = 4
	// leastProductWork is the multiplications that repay a thread.
	leastProductWork = 1 << 19
	// launchWork is the multiplications after which a GPU's launch ends, so that it can be cancelled.
	launchWork = 1 << 40
)

// Multiply sets c to a times b. C is T, or else int32 for int8.
func Multiply[C, T Number](ctx context.Context, q Queue, c Matrix[C], a, b Matrix[T]) error {
	switch {
	case !c.fits():
		return errShape("c", c)
	case !a.fits():
		return errShape("a", a)
	case !b.fits():
		return errShape("b", b)
	case c.isMissing() || a.isMissing() || b.isMissing():
		return ErrNoBuffer
	case a.Columns != b.Rows || c.Rows != a.Rows || c.Columns != b.Columns:
		return fmt.Errorf("algo: a is %d by %d, b is %d by %d and c is %d by %d, but they must be m by k, k by n and m by n",
			a.Rows, a.Columns, b.Rows, b.Columns, c.Rows, c.Columns)
	case overlap(c.elements, a.elements):
		return errOverlap("c", "a")
	case overlap(c.elements, b.elements):
		return errOverlap("c", "b")
	}
	p := product{c.Rows, c.Columns, a.Columns, a.Transposed, b.Transposed}
	if c.Transposed && p.m > 1 || p.n == 1 { // a vector lies both ways, and is best taken as a row
		p, a, b = p.mirrored(), b, a
	}
	p.transposedA = p.transposedA && p.m > 1 && p.k > 1
	p.transposedB = p.transposedB && p.k > 1 || p.n == 1
	if max(p.m, p.n, p.k) <= fewProducts && int64(p.m*p.n)*int64(p.k) <= fewProducts &&
		a.isAtHand() && b.buffer == nil && c.buffer == nil {
		multiplyPlain(p, c.elements, a.elements, b.elements)
		return nil
	}
	return multiplyOn(ctx, q, p, c.Array, a.Array, b.Array)
}

func multiplyOn[C, T Number](ctx context.Context, q Queue, p product, c Array[C], a, b Array[T]) error {
	t := task{operands: []operand{output(c), input(a), input(b)}, isShort: p.work() <= fewProducts, isCounting: true}
	t.mayStop = true
	t.slowOnCPU = p.n*p.k < 32 || p.m*p.k < 4 // a patch would be nearly empty
	t.plain = func() error {
		multiplyPlain(p, c.elements, a.elements, b.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		switch c, a, b := operands[0], operands[1], operands[2]; {
		case c.len() == 0:
		case p.k == 0:
			j.run(kernel{file: "move", name: "ramp", t: c.kind}, j.stream(c), c, 0)
		case min(p.m, p.n) <= thin && p.k >= j.lanes && !p.transposedA && p.transposedB:
			j.multiplyThin(p, c, a, b)
		case j.isGPU:
			j.multiplyTiles(p, c, a, b)
		default:
			j.multiplyBlocks(p, c, a, b)
		}
		return nil
	}
	return t.perform(ctx, q)
}

func (j *job) multiplyThin(p product, c, a, b array) {
	rowStep, columnStep := p.n, 1
	if p.m < p.n {
		p, a, b, rowStep, columnStep = p.mirrored(), b, a, columnStep, rowStep
	}
	rows := j.cut(p.m, 1, divideUp(leastProductWork/4, p.n*p.k))
	if j.isGPU {
		rows.each = divideUp(p.m, 4*j.Threads*spansPerUnit)
		rows.spans = roundUp(divideUp(p.m, rows.each), j.subGroups)
	}
	j.run(kernel{file: "dots", name: "dots", t: a.kind, u: c.kind}, rows, c, rowStep, columnStep, a, b, p.n, p.k)
}

func (p product) kernel(file string, c, a array) kernel {
	return kernel{file: file, name: "multiply", t: a.kind, u: c.kind, wide: 2,
		settings: settings{{"TRANSPOSED_A", flag(p.transposedA)}, {"TRANSPOSED_B", flag(p.transposedB)}}}
}

func (j *job) multiplyTiles(p product, c, a, b array) {
	const tile, roomyLocalBytes = 128, 40 << 10
	depth, width, lineA, lineB := 64/int(c.kind.bytes), 4, p.k, p.n
	if j.MaxLocalBytes < roomyLocalBytes {
		depth /= 2
	}
	if p.transposedA {
		lineA = p.m
	}
	if p.transposedB {
		lineB = p.k
	}
	if lineA%width != 0 || lineB%width != 0 || depth < 8 {
		width = 1
	}
	k := p.kernel("tiles", c, a)
	if c.kind.bytes == 8 {
		k.wide = 1
	}
	k.settings[2], k.settings[3] = setting{"DEPTH", depth}, setting{"WIDTH", width}
	tiles, step := divideUp(p.m, tile)*divideUp(p.n, tile), max(int(launchWork/(tile*tile)/int64(p.k)), 4*j.Threads)
	for first := 0; first < tiles; first += step {
		if first > 0 {
			j.wait()
		}
		j.runGroups(k, min(step, tiles-first), c, a, b, p.m, p.n, p.k, first)
	}
}

func (j *job) multiplyBlocks(p product, c, a, b array) {
	words := int(c.kind.bytes) / 4
	patchRows, wide, depth, breadth := 6, 2/words, 256, 1024/words
	switch {
	case j.lanes == 16:
		patchRows = 12
	case j.hasManyRegisters():
		wide *= 2
	case j.discrete != nil:
		depth, breadth = 32, 16 // for the least local memory that OpenCL allows
	}
	if eager {
		depth, breadth = 16, 64
	}
	// Halve the longer side of each thread's rectangle, since a square one copies least.
	rectangles := min(j.Threads, int(min(p.work()/leastProductWork, 1<<20)))
	if j.Threads > 1 && p.work() >= float64(j.Threads)*(1<<28) || eager {
		rectangles = j.Threads * spansPerThread
	}
	tall, broad := p.m, p.n
	for down, across := 1, 1; down*across < rectangles; {
		if tall >= broad {
			down *= 2
		} else {
			across *= 2
		}
		tall, broad = divideUp(p.m, down), divideUp(p.n, across)
	}
	tall, broad = roundUp(tall, patchRows), roundUp(broad, wide*j.lanes)
	k := p.kernel("patches", c, a)
	k.settings[2], k.settings[3] = setting{"DEPTH", depth}, setting{"BREADTH", breadth}
	k.settings[4], k.settings[5] = setting{"PATCH_ROWS", patchRows}, setting{"PATCH_WIDE", wide}
	j.runGroups(k, divideUp(p.m, tall)*divideUp(p.n, broad), c, a, b, p.m, p.n, p.k, tall, broad)
}

func multiplyPlain[C, T Number](p product, c []C, a, b []T) {
	rowStep, step := p.k, 1
	if p.transposedA {
		rowStep, step = 1, p.m
	}
	for top := 0; len(c) > 0; c, top = c[p.n:], top+rowStep {
		row, rest := c[:p.n], b
		if !p.transposedB {
			addRows(row, a, top, step, b)
			continue
		}
		for ; len(row) >= 4; row, rest = row[4:], rest[4*p.k:] {
			row[0], row[1], row[2], row[3] = dotRows[C](a, top, step, rest[:4*p.k])
		}
		for j := range row {
			sum, at := C(0), top
			for _, y := range rest[j*p.k:][:p.k] {
				sum, at = sum+C(a[at])*C(y), at+step
			}
			row[j] = sum
		}
	}
}

// dotRows multiplies the elements a[at], a[at+step] and so on by each of the four rows in b.
func dotRows[C, T Number](a []T, at, step int, b []T) (s, t, u, v C) {
	k := len(b) / 4
	second, third, fourth := b[k:][:k], b[2*k:][:k], b[3*k:][:k]
	for i, y := range b[:k] {
		x := C(a[at])
		s, t, u, v, at = s+x*C(y), t+x*C(second[i]), u+x*C(third[i]), v+x*C(fourth[i]), at+step
	}
	return s, t, u, v
}

// addRows sets row to the sum of the rows of b, times a[at], a[at+step] and so on.
func addRows[C, T Number](row []C, a []T, at, step int, b []T) {
	clear(row)
	for n := len(row); len(b) >= 2*n; b, at = b[2*n:], at+2*step {
		x, y, second := C(a[at]), C(a[at+step]), b[n:][:n]
		for j, first := range b[:n] {
			row[j] += x*C(first) + y*C(second[j])
		}
	}
	for j, last := range b {
		row[j] += C(a[at]) * C(last)
	}
}
