package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/testkit/gotest"
)

func TestGridsCrossOnceEachWay(t *testing.T) {
	const grids = 2 * side * side * 8
	want, program := gotest.Serial(t, "."), gotest.Build(t, ".")
	for device, wanted := range map[string][]string{"cpu": nil, "opencl": {"to", "from"}, "cuda": {"to", "from"}} {
		t.Run(device, func(t *testing.T) {
			log := gotest.Compare(t, program, want, device)
			if launches := strings.Count(log, "acc: loop "); launches != sweeps {
				t.Errorf("there were %d launches", launches)
			}
			var directions []string
			for _, transfer := range regexp.MustCompile(`acc: copy (\d+) bytes (\w+)`).FindAllStringSubmatch(log, -1) {
				if size, _ := strconv.Atoi(transfer[1]); size < grids*9/10 || size > grids*11/10 {
					t.Fatalf("%s: the grids have %d", transfer[0], grids)
				}
				directions = append(directions, transfer[2])
			}
			if !slices.Equal(directions, wanted) {
				t.Errorf("the transfers went %q, want %q", directions, wanted)
			}
		})
	}
}
