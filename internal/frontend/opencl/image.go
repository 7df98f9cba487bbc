package opencl

// The image functions.

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// imageCall checks a call to an image function. It returns nil for any other name.
func (p *parser) imageCall(name *token, args []*expr) *expr {
	verb, detail, _ := strings.Cut(name.Text, "_image")
	pixel, texel := pixelType(detail)
	queries := imageQueries(detail)
	isQuery, isAccess := verb == "get" && queries != nil, (verb == "read" || verb == "write") && pixel != nil
	if !isQuery && !isAccess {
		return nil
	}
	if len(args) == 0 || args[0].typ.kind != kindImage {
		p.failf(name.Pos, "the first argument of %s must be an image", name.Text)
	}
	image := args[0].typ
	access := &ir.ImageAccess{Kind: image.image, Texel: texel}
	switch verb {
	case "get":
		return p.callTo(p.imageQuery(name, image, queries), name, args)
	case "read":
		if !image.canRead() {
			p.failf(name.Pos, "image %q is write_only, so it cannot be read; declare it read_only, or pass another image to read from", nameOf(args[0]))
		}
		return p.callTo(p.imageRead(name, access, pixel, args), name, args)
	}
	if !image.canWrite() {
		p.failf(name.Pos, "image %q is read_only, so it cannot be written; declare it write_only", nameOf(args[0]))
	}
	c := &callee{result: typeVoid, params: []*ctype{image, coordinateType(typeInt, image.image), pixel}}
	c.emit = func(l *lowerer, args []*ir.Value) []*ir.Value {
		args = append(args[:1+access.Kind.Coordinates()], args[len(args)-4:]...)
		l.Emit(ir.OpImageWrite, ir.Void, args...).Aux = access
		return nil
	}
	return p.callTo(c, name, args)
}

// nameOf is how a message calls an image or sampler.
func nameOf(e *expr) string {
	switch {
	case e.op == exprVariable:
		return e.sym.name
	case e.typ.kind == kindSampler && e.name != "":
		return e.name
	}
	return "(unnamed)"
}

func pixelType(suffix string) (*ctype, ir.Texel) {
	switch suffix {
	case "f":
		return vectorOf(typeFloat, 4), ir.TexelFloat
	case "h":
		return vectorOf(typeHalf, 4), ir.TexelFloat
	case "i":
		return vectorOf(typeInt, 4), ir.TexelInt
	case "ui":
		return vectorOf(typeUint, 4), ir.TexelUint
	}
	return nil, 0
}

func coordinateType(component *ctype, kind ir.ImageKind) *ctype {
	return vectorOf(component, [...]int{1: 1, 2: 2, 3: 4}[kind.Coordinates()])
}

func (p *parser) imageRead(name *token, access *ir.ImageAccess, pixel *ctype, args []*expr) *callee {
	image := args[0].typ
	forms := []*callee{{params: []*ctype{image, coordinateType(typeInt, image.image)}}}
	if image.image != ir.Image1DBuffer {
		forms = append(forms,
			&callee{params: []*ctype{image, typeSampler, coordinateType(typeInt, image.image)}},
			&callee{params: []*ctype{image, typeSampler, coordinateType(typeFloat, image.image)}})
	}
	c := p.resolve(name, forms, args)
	if len(args) == 3 {
		access.Sampler = nameOf(args[1])
	}
	c.result = pixel
	c.emit = func(l *lowerer, args []*ir.Value) []*ir.Value {
		if access.Sampler == "" {
			args = append([]*ir.Value{args[0], l.Int(ir.I32, 0)}, args[1:]...)
		}
		read := l.Emit(ir.OpImageRead, ir.Tuple, args[:2+access.Kind.Coordinates()]...)
		read.Aux = access
		values := l.values(4)
		for i := range values {
			values[i] = l.EmitImm(ir.OpExtract, pixel.valueType(), uint64(i), read)
		}
		for i, v := range values {
			values[i] = l.normalize(v, pixel.elem)
		}
		return values
	}
	return c
}

func imageQueries(suffix string) []ir.InputKind {
	switch suffix {
	case "_width":
		return []ir.InputKind{ir.InputImageWidth}
	case "_height":
		return []ir.InputKind{ir.InputImageHeight}
	case "_depth":
		return []ir.InputKind{ir.InputImageDepth}
	case "_array_size":
		return []ir.InputKind{ir.InputImageLayers}
	case "_channel_order":
		return []ir.InputKind{ir.InputImageOrder}
	case "_channel_data_type":
		return []ir.InputKind{ir.InputImageType}
	case "_dim":
		return []ir.InputKind{ir.InputImageHeight, ir.InputImageWidth}
	}
	return nil
}

func (p *parser) imageQuery(name *token, image *ctype, queries []ir.InputKind) *callee {
	result, applies := typeInt, true
	switch queries[0] {
	case ir.InputImageHeight:
		applies = image.image >= ir.Image2D
	case ir.InputImageDepth:
		applies = image.image == ir.Image3D
	case ir.InputImageLayers:
		result, applies = typeUlong, image.image == ir.Image1DArray || image.image == ir.Image2DArray
	}
	if !applies {
		p.failf(name.Pos, "%s does not apply to %s", name.Text, image.plain())
	}
	if len(queries) > 1 {
		result, queries = vectorOf(typeInt, 2), []ir.InputKind{ir.InputImageWidth, ir.InputImageHeight}
		if image.image == ir.Image3D {
			result, queries = vectorOf(typeInt, 4), append(queries, ir.InputImageDepth)
		}
	}
	return &callee{result: result, params: []*ctype{image}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
		values := l.repeat(l.Int(ir.I32, 0), result.width())
		for i, query := range queries {
			values[i] = l.convertNumber(l.EmitImm(ir.OpImageInfo, ir.I32, uint64(query), args[0]), typeInt, result.component())
		}
		return values
	}}
}
