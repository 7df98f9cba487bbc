// Package kernels has kiln's own kernels: the one behind Copy, and the one that packs a deep copy.
package kernels

import (
	"embed"

	"github.com/kiln/kiln/work"
)

// Source holds the kernels.
//
//go:embed copy.go
var Source embed.FS

// Copy copies one element for each work-item.
type Copy[T uint8 | uint32] struct{ From, To []T }

// Run copies an element.
func (k Copy[T]) Run(it work.Item) { k.To[it.Global(0)] = k.From[it.Global(0)] }
