package cpu

import (
	"fmt"
	"strings"
	"testing"
)

func TestRemarksNameAnIndexsStep(t *testing.T) {
	for step, want := range map[int]string{
		1:   "",
		3:   `uses only part of the memory that it moves in "in" because the index steps by 3`,
		100: `gathers from "in" because the index steps by 100`,
	} {
		text := fmt.Sprintf(`kernel void k(global const uint *in, global uint *out) {
			out[get_global_id(0)] = in[%d * get_global_id(0)];
		}`, step)
		withKernel(t, text, func(t *testing.T, e *executable) {
			remarks, err := e.Remarks(over(256, buffer(make([]uint32, 256*step)), buffer(make([]uint32, 256))))
			if err != nil || !strings.Contains(fmt.Sprint(remarks), want) || want == "" && remarks != nil {
				t.Errorf("step %d: the remarks are %v (%v), want %q", step, remarks, err, want)
			}
		})
	}
}
