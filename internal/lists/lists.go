// Package lists has the operations on slices that package slices lacks. None changes its argument.
package lists

import (
	"slices"
	"strings"
)

// Map gives what convert makes of each item. It is nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Join spells each item, with a separator between them.
func Join[T any](items []T, separator string, spell func(T) string) string {
	return strings.Join(Map(items, spell), separator)
}

// Filter gives the items that pass a test. It is nil if none does.
func Filter[T any](items []T, test func(T) bool) (kept []T) {
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find gives the first item that passes a test, or the zero value.
func Find[T any](items []T, test func(T) bool) (found T) {
	if i := slices.IndexFunc(items, test); i >= 0 {
		return items[i]
	}
	return found
}

// All reports whether every item passes a test.
func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Unique gives the items without those that equal an earlier one.
func Unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Filter(items, func(item T) (isNew bool) {
		isNew, seen[item] = !seen[item], true
		return isNew
	})
}
