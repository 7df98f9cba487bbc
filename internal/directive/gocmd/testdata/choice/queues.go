package main

import (
	"errors"
	"fmt"

	"github.com/kiln/kiln"
)

func double(a []int32, from, to, queue int) {
	//acc:parallel loop async(queue)
	for i := from; i < to; i++ {
		a[i] = 2*a[i] + 1
	}
}

// queues makes mistakes that only every check finds, each after its correct form.
func queues() {
	try := func(name string, misuse func(a []int32, wrong int)) {
		for wrong := range 2 {
			func() {
				a := make([]int32, 100)
				defer func() {
					err, _ := recover().(error)
					if f, ok := errors.AsType[*kiln.Finding](err); ok {
						fmt.Println(name, f.File, f.Line, f)
					} else {
						fmt.Println(name, err, a[49:51])
					}
				}()
				misuse(a, wrong)
				//acc:wait
			}()
		}
	}
	try("halves", func(a []int32, wrong int) {
		double(a, 0, 50+wrong, 1)
		double(a, 50, 100, 2)
	})
	try("order", func(a []int32, wrong int) {
		double(a, 0, 100, 1)
		double(a, 0, 100, 1)
		//acc:wait(1) async(2 + wrong)
		double(a, 0, 50, 2)
	})
	try("write", func(a []int32, wrong int) {
		double(a, 0, 50, 1)
		a[50-wrong] = 7
		double(a, 50, 100, 1)
	})
	try("read", func(a []int32, wrong int) {
		double(a, 0, 50, 1)
		double(a, 60, 100, 2)
		//acc:wait(1 + wrong)
		a[50] = a[49]
	})
}
