package regalloc

import "testing"

// Piece 4 jumps back to header 0 from beyond another loop, as cold code does. Each fragment's Start names it.
func TestRotationKeepsEveryEdge(t *testing.T) {
	before := []Fragment{
		{Start: 0, Next: 1, Else: 5, InnerLoop: true},
		{Start: 1, Next: 0, Else: 2},
		{Start: 2, Next: 3, Else: 4, InnerLoop: true},
		{Start: 3, Next: 2, Else: -1},
		{Start: 4, Next: 0, Else: -1},
		{Start: 5, Next: -1, Else: -1},
	}
	after := append([]Fragment(nil), before...)
	rotateLoops(after)
	if after[3].Start != 2 {
		t.Errorf("the loop at fragment 2 was not rotated: %v", after)
	}
	for _, p := range after {
		old := before[p.Start]
		if p.Next >= 0 && after[p.Next].Start != old.Next || p.Else >= 0 && after[p.Else].Start != old.Else {
			t.Errorf("fragment %d leads elsewhere: %v", p.Start, after)
		}
	}
}
