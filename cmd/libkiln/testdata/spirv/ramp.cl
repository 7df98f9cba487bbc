__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
__attribute__((overloadable)) float __spirv_SpecConstant(int id, float otherwise);

global int start = 100;

kernel void ramp(global int *out) {
    int i = get_global_id(0);
    out[i] = start + __spirv_SpecConstant(1, 2) * i + (int)(__spirv_SpecConstant(7, 0.0f) * 10);
}
