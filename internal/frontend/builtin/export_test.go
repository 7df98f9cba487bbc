package builtin

import "slices"

// Names returns every name that the library defines, helpers included.
func Names() []string {
	var names []string
	for _, e := range index() {
		_, variables := e.parseClauses()
		combine(scope{}, variables, func(s scope) {
			names = append(names, s.expand(e.pattern))
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
