package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/launch"
)

var fieldKernels = flag.Int("fields", 150, "how many kernels that shuffle the fields of records to try")

// fieldKernel moves fields among one work-item's records, some of them under conditions and in loops.
func fieldKernel(random *rand.Rand, fields int) string {
	field := func(buffers string) string {
		return fmt.Sprintf("%c[i * %d + %d]", buffers[random.IntN(len(buffers))], fields, random.IntN(fields))
	}
	move := func() string {
		return field("aab") + []string{" = ", " = 1 + ", " += "}[random.IntN(3)] + field("aabc") + ";"
	}
	var text strings.Builder
	element := []string{"uchar", "ushort", "uint", "ulong"}[random.IntN(4)]
	fmt.Fprintf(&text, "kernel void k(global %s *a, global %[1]s *b, global const %[1]s *c) {\n"+
		"int i = get_global_id(0);\n", element)
	for range 3 + random.IntN(7) {
		switch random.IntN(12) {
		case 0:
			fmt.Fprintf(&text, "if (%s & 1) { %s %s } else { %s }\n", field("ac"), move(), move(), move())
		case 1:
			fmt.Fprintf(&text, "for (int j = 0; j < (%s & 3); j++) { %s %s }\n", field("c"), move(), move())
		default:
			fmt.Fprintln(&text, move())
		}
	}
	return text.String() + "}"
}

// Several passes join and move such accesses, and each must respect what the others have moved.
func TestShuffledFieldsAgree(t *testing.T) {
	const items = 37
	for seed := range uint64(*fieldKernels) {
		random := rand.New(rand.NewPCG(seed, 11))
		fields := 2 + random.IntN(5)
		text, aliased := fieldKernel(random, fields), random.IntN(5) == 0
		var first []launch.Arg
		onEveryDevice(t, text, check.Safe, func(t *testing.T, run func(*launch.Launch) []check.Finding) {
			args := make([]launch.Arg, 3)
			for i := range args {
				args[i].Bytes = make([]byte, items*fields*8)
				_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(args[i].Bytes) // which cannot fail
			}
			if aliased {
				args[1] = args[0]
			}
			findings := run(&launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{items, 1, 1}}, Args: args})
			if first == nil {
				first = args
			}
			if findings != nil || !reflect.DeepEqual(args, first) {
				t.Errorf("seed %d differs from the interpreter: %v\n%s", seed, findings, text)
			}
		})
	}
}
