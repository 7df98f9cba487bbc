package main

func dot[T float32 | float64](a, b []T) (sum T) {
	sum = 0.1
	//acc:parallel loop reduction(+:sum)
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func moments(a []float32) any {
	var sum, squares, most float32
	count := 0
	//acc:parallel loop reduction(+:sum, squares, count) reduction(max:most)
	for i := int32(1); i < int32(len(a)); i++ {
		if v := a[i]; v > 0.7 {
			sum, squares, most = sum+v, squares+v*v-0.3, max(most, v)
			count++
		}
	}
	return []any{sum, squares, most, count}
}

func skipping(a []float32) any {
	var p struct{ x, y float32 }
	//acc:parallel loop reduction(+:p)
	for i := range len(a) {
		if a[i] < 0.6 {
			continue
		}
		p.x, p.y = p.x+a[i], p.y-a[i]/3
	}
	return p
}

func groups(a []float64) []float64 {
	sums := []float64{0.1, 0.2, 0.3}
	//acc:parallel loop reduction(+:sums)
	for _, v := range a {
		sums[int(v*100)%3] += v / 3
	}
	return sums
}

// rows updates its total once in each iteration, and cells more often.
func rows(a []float32, w int) (total float32) {
	//acc:parallel loop reduction(+:total)
	for y := range len(a) / w {
		var sum float32
		for _, v := range a[y*w:][:w] {
			sum += v
		}
		total += sum
	}
	return total
}

func cells(a []float32, w int) (total float32) {
	//acc:parallel loop reduction(+:total)
	for y := range len(a) / w {
		for _, v := range a[y*w:][:w] {
			total += v
		}
	}
	return total
}

func norm[T float32 | float64](a []T) (sum T) {
	//acc:loop vector reduction(+:sum)
	for _, v := range a {
		sum += v * v
	}
	return sum
}

func vectors(a []float32, b []float64) any {
	var out [3][4]float64
	//acc:parallel loop
	for y := range out {
		row, sum, product, count := a[len(a)*y/5:], float32(y), 1.0, 0
		//acc:loop vector reduction(+:sum, count) reduction(*:product)
	terms:
		for j := 0; j < len(row); j++ {
			if sum -= row[j]; row[j] > 1.2 {
				continue terms
			}
			product *= 1 + b[j]/4096
			count++
		}
		out[y] = [4]float64{float64(sum), product, float64(count), float64(norm(row)) + norm(b[:len(row)])}
	}
	return out
}

// reversing is too light to be inspected on the CPU, where its launch leaves it to the serial loop.
func reversing(a []float32) (sum float32) {
	out, to := make([]float32, len(a)), make([]int, len(a))
	for i := range to {
		to[i] = len(a) - 1 - i
	}
	//acc:parallel loop
	for i, v := range a {
		out[to[i]] = v
		sum += v
	}
	return sum
}

func floats() {
	for _, n := range []int{0, 1, 3, 6, 37, 128, 700, 1501, 2999, 5000, 20011} {
		a, b := noise[float32](n), noise[float64](n)
		often("dot", n, func() any { return []any{dot(a, a), dot(b, b)} })
		often("moments", n, func() any { return moments(a) })
		often("skipping", n, func() any { return skipping(a) })
		often("reversing", n, func() any { return reversing(a[:min(n, 700)]) })
		often("groups", n, func() any { return groups(b) })
		often("rows", n, func() any { return []any{rows(a, 3), cells(a, 3)} })
		often("vectors", n, func() any { return vectors(a, b) })
	}
}
