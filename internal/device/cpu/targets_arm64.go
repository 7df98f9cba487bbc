package cpu

import (
	"github.com/kiln/kiln/internal/backend/arm64"
	"github.com/kiln/kiln/internal/sys/jit"
)

func targets() []target {
	if !jit.Supported() {
		return nil
	}
	return []target{{"neon", arm64.New}}
}
