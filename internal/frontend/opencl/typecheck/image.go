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
	pixel, isAccess := pixels[detail]
	query, isQuery := imageQueries[detail]
	if isImageCall := isQuery && verb == "get" || isAccess && (verb == "read" || verb == "write"); !isImageCall {
		return nil
	}
	if len(args) == 0 || args[0].Type.Kind != types.KindImage {
		cc.Failf(name.Pos, "the first argument of %s must be an image", name.Text)
	}
	image := args[0].Type
	access := &ir.ImageAccess{Kind: image.Image, Texel: pixel.texel}
	switch verb {
	case "get":
		return cc.callTo(cc.imageQuery(name, image, query), name, args)
	case "read":
		if !image.CanRead() {
			cc.Failf(name.Pos, "image %q is write_only, so it cannot be read; "+
				"declare it read_only, or pass another image to read from", nameOf(args[0]))
		}
		return cc.callTo(cc.imageRead(name, access, types.VectorOf(pixel.component, 4), args), name, args)
	}
	if !image.CanWrite() {
		cc.Failf(name.Pos, "image %q is read_only, so it cannot be written; declare it write_only", nameOf(args[0]))
	}
	coordinates, color := coordinateType(types.Int, image.Image), types.VectorOf(pixel.component, 4)
	return cc.callTo(signature("write_image", access, types.Void, image, coordinates, color), name, args)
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

// pixels has the components of a pixel, by what follows read_image or write_image.
var pixels = map[string]struct {
	component *types.Type
	texel     ir.Texel
}{
	"f": {types.Float, ir.TexelFloat}, "h": {types.Half, ir.TexelFloat},
	"i": {types.Int, ir.TexelInt}, "ui": {types.Uint, ir.TexelUint},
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

// imageQueries has what a query reads, by what follows get_image. For _dim, it is what the image must have.
var imageQueries = map[string]ir.InputKind{
	"_width": ir.InputImageWidth, "_height": ir.InputImageHeight, "_depth": ir.InputImageDepth,
	"_dim": ir.InputImageHeight, "_array_size": ir.InputImageLayers,
	"_channel_order": ir.InputImageOrder, "_channel_data_type": ir.InputImageType,
}

func (cc *CallChecker) imageQuery(name Name, image *types.Type, query ir.InputKind) *ast.Callee {
	result, queries, applies := types.Int, []ir.InputKind{query}, true
	switch query {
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
	if name.Text == "get_image_dim" {
		result, queries = types.VectorOf(types.Int, 2), []ir.InputKind{ir.InputImageWidth, ir.InputImageHeight}
		if image.Image == ir.Image3D {
			result, queries = types.VectorOf(types.Int, 4), append(queries, ir.InputImageDepth)
		}
	}
	return signature("query_image", queries, result, image)
}
