package spirv

var StandardNames = standardNames
