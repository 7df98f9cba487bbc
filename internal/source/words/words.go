// Package words spells the counts, sizes, names and suggestions in messages.
package words

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// Counted spells a number of things: "1 read", "3,968 reads".
func Counted[N int | int64 | uint64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	if strings.HasSuffix(thing, "s") {
		thing += "e"
	}
	return Grouped(n) + " " + thing + "s"
}

// Grouped puts commas between the thousands of a number that is not negative.
func Grouped[N int | int64 | uint64](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Join writes numbers with a separator between them.
func Join[N int | int64 | uint64](numbers []N, separator string) string {
	return lists.Join(numbers, separator, func(number N) string { return fmt.Sprint(number) })
}

// ShellWord quotes a word, if a shell would otherwise split or expand it.
func ShellWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n\"'`$&|;<>()[]{}*?!#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Choices says what an unknown name could have been: the one that it is a slip for, or else all of them.
func Choices(unknown, plural string, known []string) string {
	if len(known) == 0 {
		return "there are no " + plural
	}
	if best := Closest(unknown, known); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "the " + plural + " are " + strings.Join(known, ", ")
}

// Closest gives the name that an unknown one is a slip for, or "".
func Closest(unknown string, known []string) (best string) {
	least := min(len(unknown)/2, 2) + 1
	for _, name := range known {
		if max(len(name)-len(unknown), len(unknown)-len(name)) >= least {
			continue
		}
		if distance := EditDistance(strings.ToLower(unknown), strings.ToLower(name)); distance < least {
			best, least = name, distance
		}
	}
	return best
}

// EditDistance counts the letters to add, drop, change or swap.
func EditDistance(a, b string) int {
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(row[j], previous[j], previous[j+1]) + 1
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
