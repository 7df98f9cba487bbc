//go:build unix

package x86

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/sys/pages"
	"github.com/kiln/kiln/internal/testkit/backtest"
)

// edgeAccesses copies the frame's last elements onto themselves in every way, and its very last one to its start.
// Lanes that are off lie past the end.
const edgeAccesses = `func edge stage=machine
b0:
  v0:i64 = frame
  v1:VECTOR = read v0, -LANES:i64 #END mem=MEM scale=SIZE
  v2:voidxLANES = write v0, -LANES:i64, v1 #END mem=MEM scale=SIZE
  v3:INDEX = vector lanes=[RISING]
  v4:boolxLANES = eq v3, -1:INDEX
  v5:VECTOR = read v0, -1:i64, v4 #END mem=MEM scale=SIZE
  v6:voidxLANES = write v0, -1:i64, v5, v4 #END mem=MEM scale=SIZE
  v7:VECTOR = gather v0, v3, v4 #END mem=MEM scale=SIZE
  v8:voidxLANES = scatter v0, v3, v7, v4 #END mem=MEM scale=SIZE
  v9:VECTOR = gather v0, -1:INDEX #END mem=MEM scale=SIZE
  v10:VECTOR = readsplat v0, -1:i64 #END mem=MEM scale=SIZE
  v11:VECTOR = and v9, v10
  v12:voidxLANES = write v0, 0:i64, v11 mem=MEM scale=1
  return
`

// The page after the frame cannot be touched, so an access that strays ends the test.
func TestAccessesStayWithinTheirElements(t *testing.T) {
	page := os.Getpagesize()
	memory, err := pages.Map(2 * page)
	if err != nil {
		t.Fatal(err)
	}
	defer pages.Unmap(memory)
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	onEachISA(t, func(t *testing.T, isa ISA) {
		for mem := ir.MemS8; mem <= ir.MemI64; mem++ {
			lanes, rising := New(isa).Traits().Lanes*4/mem.Type().Bytes(), ""
			for i := range lanes {
				rising += fmt.Sprint(" ", i-1)
			}
			vector := fmt.Sprint(mem.Type(), "x", lanes)
			text := strings.NewReplacer("VECTOR", vector, "INDEX", vector, "LANES", fmt.Sprint(lanes), "END", fmt.Sprint(page),
				"MEM", mem.String(), "SIZE", fmt.Sprint(mem.Bytes()), "RISING", rising[1:]).Replace(edgeAccesses)
			for seed := range uint64(2) {
				memory[0], memory[page-mem.Bytes()] = 0, 42
				if _, err := backtest.Run(compileText(t, tuned(isa, seed), text), memory); err != nil {
					t.Fatal(err)
				}
				if memory[0] != 42 || memory[page-mem.Bytes()] != 42 {
					t.Errorf("%v: the last element is %d and its copy %d, want 42", mem, memory[page-mem.Bytes()], memory[0])
				}
			}
		}
	})
}
