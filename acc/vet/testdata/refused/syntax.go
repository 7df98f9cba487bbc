// Package refused has mistakes, each with what is said of it. A directive can have a comment of its own.
package refused

//acc:declare create(table)
var table [8]int

//acc:routine seq
func syntax(a []int, m map[int]int, n int) {
	// acc: the sum so far is prose, and no directive.
	// acc:parallel loop // want `looks like a directive.*no space`
	//acc:paralel loop // want `unknown directive "paralel"`
	//acc:kernels loop // want `unknown directive "kernels": write //acc:parallel loop`
	//acc:parallel loop colapse(2) // want `unknown clause "colapse" on parallel loop: parallel loop takes collapse`
	//acc:parallel loop delete(a) // want `unknown clause "delete"`
	//acc:parallel loop copy(a // want `no closing parenthesis`
	//acc:parallel loop copy // want `copy needs arguments`
	//acc:parallel loop copy() // want `cannot read "" in copy`
	//acc:parallel loop seq(1) // want `seq takes no arguments`
	//acc:parallel loop if(n > 0) if(n > 1) // want `if may be given once`
	//acc:parallel loop reduction(-:n) // want `"-" is not a reduction's operator`
	//acc:parallel loop copy(b) // want `undefined: b in copy`
	//acc:parallel loop copy(m) // want `m in copy is a map`
	//acc:parallel loop if(n) // want `n in if is not a bool`
	//acc:parallel loop async("one") // want `is not an integer`
	//acc:parallel loop collapse(n) // want `collapse needs a positive constant`
	//acc:parallel loop private(a[0]) // want `private needs a variable's name`
	//acc:parallel loop default(none) // want `default\(none\) is not supported`
	//acc:data // want `data names no data`
	for i := range a {
		a[i]++ //acc:atomic // want `a line of its own`
	}
	//acc:parallel loop // want `must be followed by a for loop`
	//acc:data copy(a) // want `must be followed by a block`
	b := a
	_ = []int{
		//acc:wait // want `wait cannot stand here`
	}
	//acc:data copy(a)
	{
		//acc:loop // want `not inside a parallel loop`
		for range b {
		}
	}
	small := []uint8{0}
	//acc:parallel loop
	for i := range a {
		//acc:update self(a) // want `update cannot be used inside a parallel loop`
		//acc:parallel loop // want `cannot hold another`
		for range 3 {
		}
		//acc:atomic
		a[0], a[1] = i, i // want `atomic needs a statement that works on one`
	}
	//acc:parallel loop independent
	for range a {
		//acc:atomic
		small[0]++ // want `no atomic operations on uint8`
	}
}

func init() {
	//acc:loop // want `not inside a parallel loop: write //acc:parallel loop`
	for range table {
	}
}

func shapes(a []int, m map[int]int, n int) int {
	//acc:parallel loop
	for n > 0 { // want `must be counted before it starts`
		n--
	}
	//acc:parallel loop
	for i := 1; i < n; i *= 2 { // want `must add a fixed step to i`
	}
	//acc:parallel loop
	for i := 0; i*i < n; i++ { // want `must compare i with a bound`
	}
	//acc:parallel loop
	for x := 0.0; x < 1; x += 0.1 { // want `counter must be an integer`
	}
	//acc:parallel loop
	for k := range m { // want `cannot range over a map`
		a[k] = 0
	}
	//acc:parallel loop collapse(2)
	for i := range a { // want `collapse needs this loop to hold one loop, and it holds 0`
		a[i] = 0
	}
outer:
	for range 2 {
		//acc:parallel loop
		for i := range a {
			switch a[i] {
			case 0:
				continue outer // want `continue outer cannot leave a parallel loop`
			case 1:
				return i // want `return cannot leave a parallel loop`
			case 2:
				goto end // want `goto end cannot leave`
			case 3:
				break
			}
			if a[i] > 3 {
				break // want `break cannot leave a parallel loop`
			}
		}
	}
	//acc:parallel loop collapse(2)
	for range a {
		for range a {
			break // want `break cannot leave a parallel loop`
		}
	}
end:
	return 0
}
