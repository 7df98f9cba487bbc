package typecheck

// The image functions.

import (
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/ast"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
)

// imageCall checks a call to an image function. It returns nil for any other name.
func (cc *CallChecker) imageCall(name Name, args []*ast.Expr) *ast.Expr {
	verb, detail, _ := strings.Cut(name.Text, "_image")
	pixel, texel := pixelType(detail)
	queries := imageQueries(detail)
	isQuery, isAccess := verb == "get" && queries != nil, (verb == "read" || verb == "write") && pixel != nil
	if !isQuery && !isAccess {
		return nil
	}
	if len(args) == 0 || args[0].Type.Kind != types.KindImage {
		cc.Failf(name.Pos, "the first argument of %s must be an image", name.Text)
	}
	image := args[0].Type
	access := &ir.ImageAccess{Kind: image.Image, Texel: texel}
	switch verb {
	case "get":
		return cc.callTo(cc.imageQuery(name, image, queries), name, args)
	case "read":
		if !image.CanRead() {
			cc.Failf(name.Pos, "image %q is write_only, so it cannot be read; "+
				"declare it read_only, or pass another image to read from", nameOf(args[0]))
		}
		return cc.callTo(cc.imageRead(name, access, pixel, args), name, args)
	}
	if !image.CanWrite() {
		cc.Failf(name.Pos, "image %q is read_only, so it cannot be written; declare it write_only", nameOf(args[0]))
	}
	c := signature("write_image", access, types.Void, image, coordinateType(types.Int, image.Image), pixel)
	return cc.callTo(c, name, args)
}

// nameOf is how a message calls an image or sampler.
func nameOf(e *ast.Expr) string {
	switch {
	case e.Op == ast.Variable:
		return e.Sym.Name
	case e.Type.Kind == types.KindSampler && e.Name != "":
		return e.Name
	}
	return "(unnamed)"
}

func pixelType(suffix string) (*types.Type, ir.Texel) {
	switch suffix {
	case "f":
		return types.VectorOf(types.Float, 4), ir.TexelFloat
	case "h":
		return types.VectorOf(types.Half, 4), ir.TexelFloat
	case "i":
		return types.VectorOf(types.Int, 4), ir.TexelInt
	case "ui":
		return types.VectorOf(types.Uint, 4), ir.TexelUint
	}
	return nil, 0
}

func coordinateType(component *types.Type, kind ir.ImageKind) *types.Type {
	return types.VectorOf(component, [...]int{1: 1, 2: 2, 3: 4}[kind.Coordinates()])
}

func (cc *CallChecker) imageRead(name Name, access *ir.ImageAccess, pixel *types.Type, args []*ast.Expr) *ast.Callee {
	image := args[0].Type
	forms := []*ast.Callee{{Params: []*types.Type{image, coordinateType(types.Int, image.Image)}}}
	if image.Image != ir.Image1DBuffer {
		forms = append(forms,
			&ast.Callee{Params: []*types.Type{image, types.Sampler, coordinateType(types.Int, image.Image)}},
			&ast.Callee{Params: []*types.Type{image, types.Sampler, coordinateType(types.Float, image.Image)}})
	}
	c := cc.resolve(name, forms, args)
	if len(args) == 3 {
		access.Sampler = nameOf(args[1])
	}
	c.Intrinsic, c.Aux, c.Result = "read_image", access, pixel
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

func (cc *CallChecker) imageQuery(name Name, image *types.Type, queries []ir.InputKind) *ast.Callee {
	result, applies := types.Int, true
	switch queries[0] {
	case ir.InputImageHeight:
		applies = image.Image >= ir.Image2D
	case ir.InputImageDepth:
		applies = image.Image == ir.Image3D
	case ir.InputImageLayers:
		result, applies = types.Ulong, image.Image == ir.Image1DArray || image.Image == ir.Image2DArray
	}
	if !applies {
		cc.Failf(name.Pos, "%s does not apply to %s", name.Text, image.Plain())
	}
	if len(queries) > 1 {
		result, queries = types.VectorOf(types.Int, 2), []ir.InputKind{ir.InputImageWidth, ir.InputImageHeight}
		if image.Image == ir.Image3D {
			result, queries = types.VectorOf(types.Int, 4), append(queries, ir.InputImageDepth)
		}
	}
	return signature("query_image", queries, result, image)
}
