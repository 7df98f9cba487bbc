package cpu

import (
	"github.com/kiln/kiln/internal/back/arm64"
	"github.com/kiln/kiln/internal/native"
)

func targets() []target {
	if !native.Supported() {
		return nil
	}
	return []target{{"neon", arm64.New}}
}
