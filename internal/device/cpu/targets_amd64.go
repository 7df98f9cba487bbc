package cpu

import (
	"github.com/kiln/kiln/internal/back"
	"github.com/kiln/kiln/internal/back/x86"
)

func targets() (list []target) {
	for _, isa := range x86.Available() {
		list = append(list, target{isa.String(), func() back.Target { return x86.New(isa) }})
	}
	return list
}
