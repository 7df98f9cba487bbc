package analysis

import (
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/ir"
)

// The lanes part at b0 and meet again at b3. The loop at b4 ends at a different iteration in each lane.
const divergent = `
func k stage=core
b0:
  v0:i32 = localid #0
  v1:i32 = localid #1
  v2:i32 = input kind=value #0 bytes=4
  v3:i32 = mul v1, 16:i32
  v4:i32 = sub v3, v0
  v5:i64 = sext v4 narrow
  v6:i64 = sext v4
  v7:i32 = mul v0, v2
  v8:i32 = add v4, v0
  v9:bool = lts v0, v2
  branch v9, b1, b2
b1: from b0
  jump b3
b2: from b0
  jump b3
b3: from b1, b2
  v10:i32 = phi 1:i32, 2:i32
  jump b4
b4: from b3, b5
  v11:i32 = phi v2, v12
  v13:bool = lts v11, v0
  branch v13, b5, b6
b5: from b4
  v12:i32 = add v11, 1:i32
  jump b4
b6: from b4
  v14:i32 = phi v11
  return
`

func TestUniformityOfAGroup(t *testing.T) {
	module, err := ir.ParseModule(divergent)
	if err != nil {
		t.Fatal(err)
	}
	f := module.Funcs[0]
	values := slices.Collect(ir.Values(f.Blocks))
	analyse := func(size [3]int) *Uniformity {
		return GroupUniformity(f, ir.FindLoops(f), size, func(*ir.Value) bool { return false })
	}
	strided := func(x, y int64) Variation { return Variation{GangAffine, ir.Stride{x, y}} }

	u := analyse([3]int{4, 4, 1})
	for i, want := range []Variation{
		strided(1, 0), strided(0, 1), uniform, strided(0, 16), strided(-1, 16),
		strided(-1, 16), varying, // Only an extension that is known not to wrap keeps its stride.
		varying, strided(0, 16), varying,
		varying,                   // The phi joins constants, but by a divergent branch.
		uniform, varying, uniform, // The lanes that are still in the loop agree on its counter,
		varying, // but leave with different values of it.
	} {
		if got := u.Of(values[i]); got != want {
			t.Errorf("value %d, a %v, is %v, want %v", i, values[i].Op, got, want)
		}
	}
	for i, want := range []bool{true, false, false, true, false, false, true} {
		// Of the two arms, the first to run has the other's lanes waiting, and the second has those at the join.
		if got := u.IsConvergent(f.Blocks[i]); got != want {
			t.Errorf("block %d is convergent: %v, want %v", i, got, want)
		}
	}

	// In a group that is one work-item wide, nothing follows from x.
	u = analyse([3]int{1, 4, 1})
	if u.IsDivergent(u.Loops.All[0]) || !u.IsUniform(values[10]) || !u.IsUniform(values[14]) {
		t.Error("a branch on an id that the whole group shares is divergent")
	}
}
