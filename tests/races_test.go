package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// The scripted kernel makes whatever accesses a table gives it, so the race check can be held against the
// definition of a race: every pair of accesses, compared.
const scripted = `
kernel void k(global const uchar2 *script, global const uchar *fences, global int *out, SPACE int *a) {
	int id = get_global_id(0), sum = 0;
	if (get_local_id(0) == 0 && IS_LOCAL)
		vstore4((int4)(0), 0, a);
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int step = 0; step < 4; step++) {
		uchar2 does = script[step * get_global_size(0) + id];
		switch (does.x) {
		ACTIONS
		}
		barrier(fences[step]);
	}
	out[id] = sum;
}`

type action struct {
	code          string
	bytes         int
	write, atomic bool
}

var actions = []action{
	{"sum += a[does.y / 4]", 4, false, false},
	{"a[does.y / 4] = id", 4, true, false},
	{"atomic_inc(a + does.y / 4)", 4, true, true},
	{"sum += ((SPACE uchar *)a)[does.y]", 1, false, false},
	{"((SPACE uchar *)a)[does.y] = id", 1, true, false},
	{"sum += ((SPACE int2 *)a)[does.y / 8].y + ((SPACE int2 *)a)[does.y / 8].x", 8, false, false},
	{"a[does.y / 4] += 1", 4, true, false},
}

const scriptSteps, scriptGroup, scriptItems = 4, 20, 60

type scriptedAccess struct {
	action
	item, epoch, start int
}

func (a scriptedAccess) racesWith(b scriptedAccess, isLocal bool) bool {
	sameGroup := a.item/scriptGroup == b.item/scriptGroup
	return a.item != b.item && (a.write || b.write) && (!a.atomic || !b.atomic) &&
		a.start < b.start+b.bytes && b.start < a.start+a.bytes && (sameGroup && a.epoch == b.epoch || !sameGroup && !isLocal)
}

// randomScript keeps adding accesses that race with no other, and then, if asked, one that does.
func randomScript(random *rand.Rand, allowed []int, isLocal, withRace bool) (script, fences []byte, races bool) {
	script, fences = slices.Repeat([]byte{0xff, 0}, scriptSteps*scriptItems), make([]byte, scriptSteps)
	epochs, fence := make([]int, scriptSteps+1), byte(2)
	if isLocal {
		fence = 1
	}
	for step := range fences {
		fences[step] = byte(random.IntN(4))
		epochs[step+1] = epochs[step] + int(fences[step]&fence/fence)
	}
	var accesses []scriptedAccess
	items := 1 + random.IntN(scriptItems)
	for left := random.IntN(60); left > -100 && !races; left-- {
		kind, step := allowed[random.IntN(len(allowed))], random.IntN(scriptSteps)
		a := scriptedAccess{actions[kind], random.IntN(items), epochs[step], random.IntN(16) &^ (actions[kind].bytes - 1)}
		clashes := slices.ContainsFunc(accesses, func(b scriptedAccess) bool { return a.racesWith(b, isLocal) })
		if slot := script[2*(step*scriptItems+a.item):]; slot[0] == 0xff && clashes == (left <= 0) && (!clashes || withRace) {
			slot[0], slot[1], accesses, races = byte(kind), byte(a.start), append(accesses, a), clashes
		}
	}
	return script, fences, races
}

func TestRacesAreFoundExactly(t *testing.T) {
	for _, space := range []string{"local", "global"} {
		for _, allowed := range [][]int{{0, 1}, {0, 2}, {0, 1, 2, 5, 6}, {0, 1, 3, 4, 5}} {
			var cases string
			for _, kind := range allowed {
				cases += fmt.Sprintf("case %d: %s; break;\n", kind, actions[kind].code)
			}
			isLocal := space == "local"
			text := strings.Replace(scripted, "ACTIONS", cases, 1)
			text = strings.NewReplacer("SPACE", space, "IS_LOCAL", fmt.Sprint(isLocal)).Replace(text)
			onEveryDevice(t, text, check.All, func(t *testing.T, run func(*launch.Launch) []check.Finding) {
				random := rand.New(rand.NewPCG(7, 8))
				for repeat := range 300 {
					script, fences, races := randomScript(random, allowed, isLocal, repeat%2 == 0)
					findings := run(&launch.Launch{
						Range: launch.Range{Dims: 1, Global: [3]uint64{scriptItems, 1, 1}, Local: [3]uint64{scriptGroup, 1, 1}},
						Args: []launch.Arg{{Bytes: script}, {Bytes: fences}, {Bytes: make([]byte, 4*scriptItems)},
							{Bytes: make([]byte, 16), LocalBytes: 16}},
						Strict: true,
					})
					if races != (findings != nil) || races && findings[0].Kind != check.DataRace {
						t.Fatalf("%s, actions %v, repeat %d: got %v, want a race: %t\nscript %v\nfences %v", space, allowed, repeat,
							findings, races, script, fences)
					}
				}
			}, gpusim.Open(gpusim.Threads(discrete.PTX)))
		}
	}
}

// Whether the barriers then diverge depends on the device, so this cannot be a test file.
func TestARaceComesBeforeTheDivergenceThatItCauses(t *testing.T) {
	const text = `kernel void settle(global int *out) {
		local int changed;
		int v = get_local_id(0);
		do {
			if (get_local_id(0) == 0) changed = 0;
			barrier(CLK_LOCAL_MEM_FENCE);
			if (v > 1) { v /= 2; changed = 1; }
			barrier(CLK_LOCAL_MEM_FENCE);
		} while (changed);
		out[get_local_id(0)] = v;
	}`
	l := launchOver(16, 1, make([]byte, 64))
	l.Local = l.Global
	findings, err := runOnce(interp.New(), text, check.All, l)
	if err != nil || len(findings) < 2 || findings[0].Kind != check.DataRace ||
		findings[1].Kind != check.BarrierDivergence {
		t.Errorf("got %v, %v", findings, err)
	}
}
