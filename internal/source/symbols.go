package source

// The names that Go's runtime gives to functions.

import (
	"reflect"
	"slices"
	"strings"
)

// FunctionName shortens a name to the form that a Call has: "a/b.(*Grid[...]).At" becomes "Grid.At".
func FunctionName(symbol string) string {
	if start, end := strings.IndexByte(symbol, '['), strings.LastIndexByte(symbol, ']'); start >= 0 && end > start {
		symbol = symbol[:start] + symbol[end+1:]
	}
	_, name, _ := strings.Cut(symbol[strings.LastIndexByte(symbol, '/')+1:], ".")
	return strings.Replace(strings.Replace(name, "(*", "", 1), ")", "", 1)
}

// IsOwnFunction reports whether a name belongs to Go's runtime, or to the parts of kiln that call kernels or that they
// call.
func IsOwnFunction(symbol string) bool {
	rest, isKilns := strings.CutPrefix(symbol, strings.TrimSuffix(reflect.TypeFor[Pos]().PkgPath(), "/internal/source"))
	folders := []string{".", "/work.", "/internal/device/", "/internal/sys/", "/acc/outlined.", "/acc/internal/"}
	isIn := func(folder string) bool { return strings.HasPrefix(rest, folder) }
	return isKilns && slices.ContainsFunc(folders, isIn) || strings.HasPrefix(symbol, "runtime.")
}
