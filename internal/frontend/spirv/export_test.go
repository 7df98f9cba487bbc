package spirv

var (
	StandardNames = standardNames
	ShortName     = shortName
)
