package main

var common = []int{7, 7}

func withScratch(out, own, first []int) {
	//acc:parallel loop private(own) firstprivate(first)
	for i := range out {
		own[0], first[0] = i, 2*i
		own[1] = own[0] + first[0]
		out[i] = own[i&1] + first[i&1]
	}
}

func withCommonScratch(out []int) {
	//acc:parallel loop private(common)
	for i := range out {
		common[0], common[1] = i, out[i]
		out[i] = common[i&1]
	}
}

func withBadRange(out []int) (cause any) {
	defer func() { cause = recover() }()
	//acc:parallel loop copy(out[:len(out)+1])
	for i := range out {
		out[i] = 0
	}
	return nil
}

func clauses() {
	for _, n := range []int{4, 50_000} {
		often("scratch", n, func() any {
			out, own, first := make([]int, n), []int{7, 7}, []int{7, 7}
			withScratch(out, own, first)
			withCommonScratch(out)
			return []any{out[:4], own, first, common}
		})
		often("range", n, func() any { return withBadRange(make([]int, n)) != nil })
	}
}
