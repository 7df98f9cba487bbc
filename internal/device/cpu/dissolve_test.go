package cpu

import (
	"fmt"
	"testing"
)

func TestGroupsOfOneShareAGangUnlessTheyMayWaitOrAreLarge(t *testing.T) {
	const text = `kernel void k(global uint *data) {
		local uint kept[%d];
		uint i = get_global_id(0);
		kept[data[i] & 3] = i;
		barrier(CLK_LOCAL_MEM_FENCE);
		%s
		data[i] = kept[data[i + 1] & 3];
	}`
	for name, c := range map[string]struct {
		words     int
		loop      string
		isGrouped bool
	}{
		"a counted loop":    {4, "for (uint n = data[i]; n > 0; n--) barrier(CLK_GLOBAL_MEM_FENCE);", false},
		"a bounded wait":    {4, "for (int n = 0; n < 9999 && !atomic_or(&data[i - 1], 0); n++) {}", true},
		"a wait at barrier": {4, "while (!data[i - 1]) barrier(CLK_GLOBAL_MEM_FENCE);", true},
		"much local memory": {1 << 16, "kept[data[i]] = 1;", true},
	} {
		t.Run(name, func(t *testing.T) {
			withKernel(t, fmt.Sprintf(text, c.words, c.loop), func(t *testing.T, e *executable) {
				l := over(64, buffer(make([]uint32, 65)))
				l.Local = [3]uint64{1, 1, 1}
				l, err := l.Prepared(e.kernel)
				if err != nil {
					t.Fatal(err)
				}
				v, err := e.variants.For(t.Context(), l)
				if err != nil {
					t.Fatal(err)
				}
				defer v.Release()
				if got := v.Code.first.manifest.Grouped; got != c.isGrouped {
					t.Errorf("runs group by group: %v", got)
				}
			})
		})
	}
}
