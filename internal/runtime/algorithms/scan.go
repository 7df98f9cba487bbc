package algorithms

import "context"

// fewScanned is the most elements for which the plain loop is quicker.
const fewScanned = 4096

// Scan combines each element with all those before it. An exclusive scan, which is a Sum, leaves the element itself
// out.
func Scan[T Number](ctx context.Context, q Queue, op Op, exclusive bool, dst, src Array[T]) error {
	switch {
	case op > Max:
		return errOp(op)
	case dst.Len() != src.Len():
		return errLengths("dst", dst, "src", src)
	case overlapPartly(dst.elements, src.elements):
		return errOverlapPartly("dst", "src")
	case src.Len() <= fewScanned && dst.isAtHand() && src.buffer == nil:
		scanPlain(op, exclusive, dst.elements, src.elements)
		return nil
	}
	return scanOn(ctx, q, op, exclusive, dst, src)
}

func scanOn[T Number](ctx context.Context, q Queue, op Op, exclusive bool, dst, src Array[T]) error {
	t := task{operands: []operand{output(dst), input(src)}, isShort: src.Len() <= fewScanned}
	t.slowOnCPU = !isFloat[T]() && op == Sum && src.Len() < fewScanned*4/3 // whose additions wait only one cycle
	t.plain = func() error {
		scanPlain(op, exclusive, dst.elements, src.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		j.scan(op, exclusive, operands[0], operands[1])
		return nil
	}
	return t.perform(ctx, q)
}

// scan reduces each span, scans those totals, and then scans each span from its start. Unlike a scan that looks back,
// it has no group wait for another, and adds floats in the same order on every run.
func (j *job) scan(op Op, exclusive bool, dst, src array) {
	c, ends := j.cut(src.len(), j.grain(), 4*leastSpanBytes/int(src.kind.bytes)), array{}
	if c.each < c.n {
		ends = j.temporary(src.kind, divideUp(c.n, c.each))
		j.run(kernel{file: "reduce", name: "reduce", t: src.kind, op: op}, c, ends, src, c.each)
		j.scanFew(op, ends)
	}
	j.scanSpans(op, exclusive, c, dst, src, ends)
}

// scanFew scans an array in place, as one span.
func (j *job) scanFew(op Op, x array) {
	if x.len() > 1 {
		j.scanSpans(op, false, cut{x.len(), j.subGroups, x.len()}, x, x, array{})
	}
}

func (j *job) scanSpans(op Op, exclusive bool, c cut, dst, src, ends array) {
	k := kernel{file: "scan", name: "scan", t: src.kind, op: op, settings: settings{{"EXCLUSIVE", flag(exclusive)}}}
	j.run(k, c, dst, src, ends)
}

func scanPlain[T Number](op Op, exclusive bool, dst, src []T) {
	var total T
	switch dst = dst[:len(src)]; {
	case exclusive:
		for i, x := range src {
			dst[i] = total
			total += x
		}
	case op == Sum:
		for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
			a := total + src[0]
			b := a + src[1]
			c := b + src[2]
			total = c + src[3]
			dst[0], dst[1], dst[2], dst[3] = a, b, c, total
		}
		for i, x := range src {
			total += x
			dst[i] = total
		}
	case len(src) == 0:
	case op == Min:
		total = src[0]
		for i, x := range src {
			total = min(total, x)
			dst[i] = total
		}
	default:
		total = src[0]
		for i, x := range src {
			total = max(total, x)
			dst[i] = total
		}
	}
}
