package opencl

func (p *parser) clangBuiltin(name *token) *expr { return p.builtinCall(name, p.arguments()) }
