package directive

// The parts of the standard library that cannot come along as they are written.

import (
	"go/ast"
	"go/types"
)

const (
	ordered = "~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | " +
		"~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64 | ~string"
	// shellSort needs gap and less. With a gap of 1 it is stable.
	shellSort = `for ; gap > 0; gap /= 3 { for i := gap; i < len(x); i++ {
		for j := i; j >= gap && less(x[j], x[j-gap]); j -= gap { x[j], x[j-gap] = x[j-gap], x[j] } } }`
	// firstGap leaves short slices to an insertion sort, as the library does.
	firstGap  = "gap := 1; for len(x) > 12 && gap < len(x)/3 { gap = 3*gap + 1 }; "
	sort      = "[S ~[]E, E " + ordered + "](x S) { less := func(a, b E) bool { return a < b || a != a && b == b }; "
	sortFunc  = "[S ~[]E, E any](x S, cmp func(a, b E) int) { less := func(a, b E) bool { return cmp(a, b) < 0 }; "
	indexByte = ", c byte) int { for i := range len(s) { if s[i] == c { return i } }; return -1 }"
	countByte = ", c byte) (n int) { for i := range len(s) { if s[i] == c { n++ } }; return n }"
	indexText = ") int { for i := 0; i+len(part) <= len(s); i++ { " +
		"if string(s[i:i+len(part)]) == string(part) { return i } }; return -1 }"
	compare = ") int { if string(a) < string(b) { return -1 } else if string(a) == string(b) { return 0 }; return 1 }"
)

// substitutes stand for functions that are recursive or written in assembly. Each is what follows the name.
var substitutes = map[string]string{
	"slices.Sort":           sort + firstGap + shellSort + " }",
	"slices.SortFunc":       sortFunc + firstGap + shellSort + " }",
	"slices.SortStableFunc": sortFunc + "gap := 1; " + shellSort + " }",

	"bytes.Index":   "(s, part []byte" + indexText,
	"bytes.Compare": "(a, b []byte" + compare,

	"strings.Index":   "(s, part string" + indexText,
	"strings.Compare": "(a, b string" + compare,

	"internal/stringslite.Index":       "(s, part string" + indexText,
	"internal/bytealg.IndexByte":       "(s []byte" + indexByte,
	"internal/bytealg.IndexByteString": "(s string" + indexByte,
	"internal/bytealg.Count":           "(s []byte" + countByte,
	"internal/bytealg.CountString":     "(s string" + countByte,
}

// syncAtomics are the bodies of package sync/atomic's functions, which are written in assembly.
var syncAtomics = map[string]string{
	"Add":            "return _work.AtomicAdd(addr, delta) + delta",
	"And":            "return _work.AtomicAnd(addr, mask)",
	"Or":             "return _work.AtomicOr(addr, mask)",
	"Load":           "return _work.AtomicLoad(addr)",
	"Store":          "_work.AtomicSwap(addr, val)",
	"Swap":           "return _work.AtomicSwap(addr, new)",
	"CompareAndSwap": "return _work.AtomicCompareAndSwap(addr, old, new)",
}

var syncAtomicName = pattern(`^sync/atomic\.(\w+?)(Int|Uint)(32|64)$`)

// table spells a variable of the standard library that is really an array of constants, or returns "".
func (c *copier) table(v *types.Var) string {
	k := c.pkg
	if v.Pkg() != k.Types || !k.Standard || !among("math math/cmplx unicode/utf8", k.Path()) ||
		!is[*types.Array](v.Type()) {
		return ""
	}
	literal, ok := declaredValue(k, v).(*ast.CompositeLit)
	if !ok || mentions(k.Info, literal, func(*types.Var) bool { return true }) {
		return ""
	}
	return "(" + c.copy(literal) + ")"
}
