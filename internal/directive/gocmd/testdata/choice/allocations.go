package main

import (
	"fmt"
	"testing"
)

type picture struct {
	w, h int
	pix  []float32
}

var gain = float32(1)

func brighten(p picture, by [2]float32) {
	//acc:parallel loop collapse(2) copy(p.pix)
	for y := 0; y < p.h; y++ {
		for x := 0; x <= p.w-1; x++ {
			p.pix[y*p.w+x] += by[x&1] * gain
		}
	}
}

func count(a []float32) int {
	var bins [64]int
	//acc:parallel loop reduction(+:bins)
	for _, v := range a {
		bins[int(v)&63]++
	}
	return bins[1]
}

func scan(a []float32) (sum float32) {
	//acc:data copy(a)
	//acc:parallel loop seq
	for i, v := range a {
		sum += v
		a[i] = min(sum, 2)
	}
	return sum
}

func allocations() {
	for _, n := range []int{8, 40000} {
		a := noise[float32](n)
		run := func() {
			dot(a, a)
			count(a)
			scan(a)
			brighten(picture{n / 4, 4, a}, [2]float32{0, 0})
		}
		for range 100 {
			run()
		}
		fmt.Println(n, testing.AllocsPerRun(200, run))
	}
}
