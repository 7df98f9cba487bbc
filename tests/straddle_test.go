package tests

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

var straddlingKernels = flag.Int("straddling", 60, "how many kernels whose vectors straddle an object's ends to try")

// straddlingKernel has most work-items load a vector from an array, and then store another there. Its verbs are the
// type, the width, the array's length, its declaration, the index, and whether the array is private.
const straddlingKernel = `
kernel void k(global %[1]s *array, global %[1]s *loaded, global const %[1]s *stored, global %[1]s *after, int shift) {
	int i = get_global_id(0), at = %[5]s + shift;
	%[4]s;
	if (%[6]t || i == 0) for (int j = 0; j < %[3]d; j++) m[j] = array[j];
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	if (i %% 7 != 3) vstore%[2]d(vload%[2]d(0, m + at), i, loaded);
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	if (i %% 7 != 3) vstore%[2]d(vload%[2]d(0, stored), 0, m + at); // kiln:allow data-race
	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
	for (int j = 0; j < %[3]d; j++) after[i * %[3]d + j] = m[j];
}`

func TestOnlyTheElementsOutsideAreLeftOut(t *testing.T) {
	const items = 20
	for seed := range uint64(*straddlingKernels) {
		random := rand.New(rand.NewPCG(seed, 16))
		kind, width, space := random.IntN(6), []int{2, 3, 4, 8, 16}[random.IntN(5)], random.IntN(3)
		element, size := []string{"uchar", "char", "short", "float", "int", "long"}[kind], []int{1, 1, 2, 4, 4, 8}[kind]
		length, shift, step := 1+random.IntN(6*width), random.IntN(4*width)-3*width, width+random.IntN(2)
		form := random.IntN(3)
		if form == 0 {
			shift = []int{-1, length - 1}[random.IntN(2)]
		}
		index := func(i int) int { return []int{0, i, i * 3 % items}[form]*step + shift }
		declaration := []string{"global %s *m = array + 0 * %d", "local %s m[%d]", "%s m[%d]"}[space]
		text := fmt.Sprintf(straddlingKernel, element, width, length, fmt.Sprintf(declaration, element, length),
			fmt.Sprintf("(%s) * %d", []string{"0", "i", "i * 3 % 20"}[form], step), space == 2)

		array, stored := make([]byte, length*size), make([]byte, width*size)
		for _, memory := range [][]byte{array, stored} {
			for i := range memory {
				memory[i] = byte(1+random.IntN(120)) | byte(random.IntN(2))<<7
			}
		}
		wantLoaded, copies, faults := make([]byte, items*len(stored)), make([][]byte, items), uint64(0)
		for i := range items {
			copies[i] = copies[0]
			if i == 0 || space == 2 {
				copies[i] = slices.Clone(array)
			}
			if i%7 == 3 {
				continue
			}
			for j := range stored {
				if at := index(i)*size + j; at >= 0 && at < len(array) {
					wantLoaded[i*len(stored)+j], copies[i][at] = array[at], stored[j]
				}
			}
			if index(i) < 0 || index(i)+width > length {
				faults++
			}
		}
		level, gpus := check.All, []device.Device{gpusim.Open(gpusim.Threads(discrete.PTX))}
		if random.IntN(3) < 2 {
			level = check.Safe
			gpus = append(gpus, gpusim.Open(gpusim.Threads(discrete.OpenCLC)))
		}
		onEveryDevice(t, text, level, func(t *testing.T, run func(*launch.Launch) []check.Finding) {
			loaded, after, group := make([]byte, len(wantLoaded)), make([]byte, items*len(array)), [3]uint64{items, 1, 1}
			findings := run(&launch.Launch{Range: launch.Range{Dims: 1, Global: group, Local: group}, Args: []launch.Arg{
				{Bytes: slices.Clone(array)}, {Bytes: loaded}, {Bytes: stored}, {Bytes: after},
				{Bytes: []byte{byte(shift), byte(shift >> 8), byte(shift >> 16), byte(shift >> 24)}},
			}})
			if !bytes.Equal(loaded, wantLoaded) || !bytes.Equal(after, bytes.Join(copies, nil)) {
				t.Errorf("seed %d, shift %d: wrong values\n%s", seed, shift, text)
			}
			if len(findings) != 2 || findings[0].Count != faults || findings[1].Count != faults {
				t.Errorf("seed %d: want two findings of %d faults, got %v\n%s", seed, faults, findings, text)
			}
		}, gpus...)
	}
}
