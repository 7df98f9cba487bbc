package cpu

import (
	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/backend/x86"
)

func targets() (list []target) {
	for _, isa := range x86.Available() {
		list = append(list, target{isa.String(), func() backend.Target { return x86.New(isa) }})
	}
	return list
}
