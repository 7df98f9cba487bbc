package gpu

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// onEachGPU includes a simulated one, with as little local memory as any has.
func onEachGPU(t *testing.T, test func(t *testing.T, d device.Discrete)) {
	onEachDevice(t, test)
	t.Run("simulated", func(t *testing.T) {
		found := gpusim.Threads(discrete.PTX)
		found.Hardware.MaxLocalBytes, found.Hardware.MemoryBytes = 32<<10, 8<<20
		test(t, gpusim.Open(found))
	})
}

func kindsOf(findings []check.Finding, err error) string {
	var kinds []string
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.Compact(kinds), " ")
}

// Two work-items of many make one access each, at nearly the same time.
func TestEachPairOfAccessesIsJudgedWhateverTheirTiming(t *testing.T) {
	const text = `kernel void k(global const uint *script, global uint *out, SPACE uint *a) {
		uint id = get_global_id(0), does = 0;
		if (IS_LOCAL && get_local_id(0) == 0) *a = 0;
		if (id == script[0]) does = script[1];
		if (id == script[2]) does = script[3];
		barrier(CLK_LOCAL_MEM_FENCE);
		if (does == 1) out[id] = *a;
		if (does == 2) atomic_inc(a);
		if (does >= 3) *a = does;
	}`
	onEachGPU(t, func(t *testing.T, d device.Discrete) {
		group, repeats := uint32(8), 64
		if d.Info().IsGPU {
			group, repeats = 256, 4000
		}
		for space, items := range map[string]uint32{"local": group, "global": 4 * group} {
			replacer := strings.NewReplacer("SPACE", space, "IS_LOCAL", fmt.Sprint(space == "local"))
			e, random := loadWith(t, d, check.All, replacer.Replace(text)), rand.New(rand.NewPCG(1, 2))
			for repeat := range uint32(repeats) {
				first, x, y, want := random.Uint32N(items), 1+repeat%4, 1+repeat/4%4, ""
				if x != y {
					want = check.DataRace
				}
				script := []uint32{first, x, (first + 1 + random.Uint32N(items-1)) % items, y}
				l := over(uint64(items), buffer(script), buffer(make([]uint32, items)), buffer([]uint32{0}))
				l.Local, l.Args[2].LocalBytes = [3]uint64{uint64(group), 1, 1}, 4
				if got := kindsOf(e.Run(t.Context(), l)); got != want {
					t.Fatalf("%s, script %v: got %q, want %q", space, script, got, want)
				}
			}
		}
	})
}

func TestShadowsThatDoNotFitInLocalMemory(t *testing.T) {
	const text = `kernel void k(global uint *out, local uint *part, int stride, int racing, int unset) {
		int i = get_local_id(0), group = get_group_id(1) * get_num_groups(0) + get_group_id(0);
		if (group != unset) part[i * stride] = group + i;
		barrier(group == racing ? 0 : CLK_LOCAL_MEM_FENCE);
		uint x = part[(i ^ 1) * stride];
		part[i * stride + 1] = x;
		out[group * 4 + i] = x;
	}`
	onEachGPU(t, func(t *testing.T, d device.Discrete) {
		const across, down = 3, 5
		e, bytes := loadWith(t, d, check.All, text), d.Info().MaxLocalBytes/2
		for _, c := range []struct {
			racing, unset int
			want          string
		}{{-1, -1, ""}, {13, -1, check.DataRace}, {-1, 7, check.Uninitialized}, {-1, -1, ""}} {
			out := make([]uint32, 4*across*down)
			findings, err := e.Run(t.Context(), &launch.Launch{
				Range: launch.Range{Dims: 2, Global: [3]uint64{4 * across, down, 1}, Local: [3]uint64{4, 1, 1}},
				Args:  []launch.Arg{buffer(out), {LocalBytes: bytes}, number(int(bytes / 16)), number(c.racing), number(c.unset)},
			})
			if got := kindsOf(findings, err); got != c.want || out[len(out)-1] != across*down-1+2 {
				t.Errorf("%+v: got %q and %v", c, got, out)
			}
		}
	})
}

func TestTheRecordOfUnsetBytesFollowsTheData(t *testing.T) {
	onEachGPU(t, func(t *testing.T, d device.Discrete) {
		e := loadWith(t, d, check.All, `kernel void k(global uchar *a, global const int *at, global uchar *out) {
			if (at[0] >= 0) a[at[0]] = 1;
			if (at[1] >= 0) *out = a[at[1]];
		}`)
		run := func(m *queue.Memory, written, read int) string {
			l := over(1, launch.Arg{}, buffer([]uint32{uint32(written), uint32(read)}), buffer([]uint32{0}))
			return kindsOf(queue.RunKernel(t.Context(), e, l, []*queue.Memory{m, nil, nil}))
		}
		const size = 8
		var memories [2]*queue.Memory
		var isSet [2][size]bool
		for i := range memories {
			m, err := queue.Allocate(size)
			if err = cmp.Or(err, m.TrackWrites()); err != nil {
				t.Fatal(err)
			}
			defer m.Release()
			memories[i] = m
		}
		random, found := rand.New(rand.NewPCG(3, 4)), map[bool]int{}
		for step := range 300 {
			i, at, from := random.IntN(2), random.IntN(size-1), random.IntN(size-1)
			view := func(i, at, bytes int) queue.View {
				return queue.View{Memory: memories[i], Rect: queue.Run(uint64(at), uint64(bytes))}
			}
			var err error
			switch choice := random.IntN(8); {
			case choice == 0 && at > 0: // so that some bytes stay unset
				isSet[i][at], err = true, queue.Fill(view(i, at, 1), []byte{2}).RunNow()
			case choice == 1 && at > 0:
				part := memories[i].Part(uint64(at), 1)
				if isSet[i][at] = true; run(part, 0, -1) != "" {
					t.Fatal("a write was reported")
				}
				part.Release()
			case choice < 5 && at > 0:
				copy(isSet[i][at:at+2], isSet[1-i][from:])
				err = queue.Copy(view(i, at, 2), view(1-i, from, 2)).RunNow()
			default:
				found[isSet[i][at]]++
				if got := run(memories[i], -1, at); got != map[bool]string{false: check.Uninitialized}[isSet[i][at]] {
					t.Fatalf("step %d: reading byte %d gave %q; set are %v", step, at, got, isSet[i])
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if found[true] == 0 || found[false] == 0 {
			t.Errorf("the reads were of one kind: %v", found)
		}
	})
}
