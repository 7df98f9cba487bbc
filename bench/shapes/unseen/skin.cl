// Skins a mesh: each vertex is moved by a weighted sum of four bones' matrices.
typedef struct { float4 row[3]; } Bone;
kernel void skin(global const float *positions, global const uchar4 *joints, global const float4 *weights,
                 global const Bone *bones, global float *moved) {
    int v = get_global_id(0);
    float4 p = (float4)(vload3(v, positions), 1);
    uchar4 j = joints[v];
    float4 w = weights[v];
    uchar joint[4] = {j.x, j.y, j.z, j.w};
    float weight[4] = {w.x, w.y, w.z, w.w};
    float3 sum = 0;
    for (int k = 0; k < 4; k++) {
        Bone bone = bones[joint[k]];
        sum += weight[k] * (float3)(dot(bone.row[0], p), dot(bone.row[1], p), dot(bone.row[2], p));
    }
    vstore3(sum / (w.x + w.y + w.z + w.w), v, moved);
}
