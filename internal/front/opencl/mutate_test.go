package opencl

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var mutants = flag.Int("mutants", 3000, "how many mutated programs to compile")

// Changing whole tokens keeps most programs nearly right, and so reaches the checker and the lowering far more
// often than changing bytes does.
func TestMutatedPrograms(t *testing.T) {
	var programs [][]string
	for _, text := range testSources(t) {
		programs = append(programs, expanded(text))
	}
	random := rand.New(rand.NewPCG(1, uint64(*mutants)))
	pick := func(words []string) int { return random.IntN(len(words)) }
	for range *mutants {
		words := slices.Clone(programs[random.IntN(len(programs))])
		for range 1 + random.IntN(2) {
			donor := words
			if random.IntN(4) == 0 {
				donor = programs[random.IntN(len(programs))]
			}
			at, from := pick(words), pick(donor)
			switch piece := slices.Clone(donor[from:min(from+1+random.IntN(4), len(donor))]); random.IntN(6) {
			case 0:
				words = slices.Insert(words, at, piece...)
			case 1:
				words = slices.Replace(words, at, min(at+1+random.IntN(4), len(words)), "")
			default: // a name or number for another, or an operator for another
				for try := 0; try < 20 && isWord(donor[from]) != isWord(words[at]); try++ {
					from = pick(donor)
				}
				words[at] = donor[from]
			}
		}
		checkAnySource(t, strings.Join(words, " "))
	}
}

func isWord(text string) bool { return strings.Trim(text, "+-*/%&|^~!<>=?:;,.()[]{}") != "" }
