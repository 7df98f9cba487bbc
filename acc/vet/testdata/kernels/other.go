package kernels

func elsewhere() int { return 1 }
