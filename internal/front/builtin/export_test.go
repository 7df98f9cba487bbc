package builtin

import (
	"slices"
	"strings"
)

// Names returns every name that the library defines, helpers included.
func Names() []string {
	var names []string
	for t := range templates {
		_, variables := t.parseClauses()
		combine(scope{}, variables, func(s scope) {
			names = append(names, strings.Fields(s.expand(t.names))...)
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
