package check

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// The wording of the kinds that only a strict launch finds, and of an index that has wrapped.

// SpellFloat gives the shortest text for a float of some size.
func SpellFloat(x float64, bytes int) string {
	if math.IsInf(x, 0) {
		return map[bool]string{true: "infinity", false: "-infinity"}[x > 0]
	}
	return strconv.FormatFloat(x, 'g', -1, max(32, 8*bytes))
}

func overflow(fault *Fault) wording {
	site, x, y := fault.Site, fault.Details[0], fault.Details[1]
	if site.Note == "" {
		value := math.Float64frombits(uint64(x))
		if site.Bytes == 4 {
			value = float64(math.Float32frombits(uint32(x)))
		}
		return wording{
			fmt.Sprintf("%s is converted to %s, which cannot hold it", SpellFloat(value, int(site.Bytes)), site.Hint),
			"conversion", []string{"devices differ in the result: clamp it first, or use convert_" + site.Hint + "_sat"},
		}
	}
	if site.Hint == "uint" {
		x, y = int64(uint32(x)), int64(uint32(y))
	} else if site.Bytes == 4 {
		x, y = int64(int32(x)), int64(int32(y))
	}
	if strings.HasSuffix(site.Note, "24") {
		return wording{fmt.Sprintf("%s multiplies %d and %d, which do not both fit in 24 bits", site.Note, x, y), "call",
			[]string{"some GPUs drop the higher bits: multiply with '*'"}}
	}
	exact, operation := big.NewInt(x), fmt.Sprintf("%d %s %d", x, site.Note, y)
	switch site.Note {
	case "+":
		exact.Add(exact, big.NewInt(y))
	case "-":
		if exact.Sub(exact, big.NewInt(y)); x == 0 {
			operation = fmt.Sprintf("-(%d)", y)
		}
	case "*":
		exact.Mul(exact, big.NewInt(y))
	default:
		return wording{fmt.Sprintf("the quotient in %s does not fit in %s", operation, site.Hint), "time",
			[]string{"other devices may give any value, or crash: test for a divisor of -1 first"}}
	}
	remedy := "convert an operand to a wider type first"
	if site.Hint == "long" {
		remedy = "keep the operands smaller"
	}
	return wording{fmt.Sprintf("%s is %s, which does not fit in %s", operation, exact, site.Hint), "time",
		[]string{fmt.Sprintf("kiln wraps it, but other compilers assume that this never happens: "+
			"%s, or use u%s if it is meant to wrap", remedy, site.Hint)}}
}

// nanCauses has the message and the remedy for each operator that can make a NaN.
var nanCauses = map[string][2]string{
	"+":  {"infinities of opposite signs are added", infinityRemedy},
	"-":  {"an infinity is subtracted from itself", infinityRemedy},
	"*":  {"an infinity is multiplied by zero", infinityRemedy},
	"*+": {"an infinity is multiplied by zero or cancels another", infinityRemedy},
	"/":  {"zero is divided by zero, or an infinity by an infinity", "test the divisor and for infinities first"},
}

const infinityRemedy = "test for the infinity first, or use the largest finite number in its place"

func (c *Collector) madeNaN(fault *Fault) wording {
	site, name := fault.Site, fault.maker().Note
	cause := cmp.Or(nanCauses[name], [2]string{name + " is given numbers for which it has no value",
		"clamp or test the arguments first: rounding can take them just outside the function's domain"})
	return wording{cause[0] + ", and the NaN reaches " + c.describe(site.Object), "store",
		[]string{quoting("it is stored at "+site.Pos.String(), site.Pos), cause[1]}}
}

// maker is the operation that made a fault's NaN.
func (f *Fault) maker() *ir.Site {
	number := cmp.Or(uint16(f.Details[0]), uint16(f.Details[0]>>16))
	return f.Site.Peers[min(max(int(number), 1), len(f.Site.Peers))-1]
}

// hasWrapped reports whether an index is further below zero than a step past the edge would take it, and within reach
// of 32-bit arithmetic that has overflowed.
func hasWrapped(index, length int64) bool {
	return index >= math.MinInt32 && index < -1<<20 && (index < -length || length > math.MaxInt32)
}

func wrappedIndex(index int64) string {
	return fmt.Sprintf("the index has probably wrapped in 32 bits, from %d or more", uint32(index))
}
