package opt

import "github.com/kiln/kiln/internal/compiler/pass"

// maxSubroutineLoop is the most work, in the units of analysis.Cost, that a loop in a subroutine may do.
const maxSubroutineLoop = 1 << 15

// Subroutine serves as pass.Options.Subroutine.
func Subroutine(u *pass.Unit) error {
	err := Pipeline.Run(u)
	if err == nil {
		AddPolls(u, maxSubroutineLoop)
	}
	return err
}
