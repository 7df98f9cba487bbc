// The collectives of extensions, and those on types that OpenCL C's work-group functions lack.
#include "check.h"

enum { GROUP = 2, SUB_GROUP };
enum { REDUCE, INCLUSIVE, EXCLUSIVE, CLUSTERED };
OP float __spirv_GroupFMulKHR(int, int, float);
OP int __spirv_GroupBitwiseXorKHR(int, int, int);
OP bool __spirv_GroupLogicalOrKHR(int, int, bool);
OP char __spirv_GroupSMin(int, int, char);
OP uchar __spirv_GroupIAdd(int, int, uchar);
OP int2 __spirv_GroupBroadcast(int, int2, ulong);
OP int __spirv_GroupNonUniformIAdd(int, int, int, int);
OP uint __spirv_GroupNonUniformUMax(int, int, uint);
OP int __spirv_GroupNonUniformSMin(int, int, int);
OP bool __spirv_GroupNonUniformAllEqual(int, int2);
OP uint4 __spirv_GroupNonUniformBallot(int, bool);
OP uint __spirv_GroupNonUniformBallotBitCount(int, int, uint4);
OP short __spirv_GroupNonUniformShuffleXor(int, short, uint);
OP half __spirv_SubgroupShuffleDownINTEL(half, half, uint);
OP uint2 __spirv_SubgroupBlockReadINTEL_Ruint2(const local uint *);
OP float __spirv_AtomicFMaxEXT(local float *, int, int, float);
OP bool __spirv_AtomicFlagTestAndSet(local int *, int, int);

TEST(k) {
    int i = get_local_id(0);
    CHECK(__spirv_GroupFMulKHR(GROUP, REDUCE, 2.0f) == 256 && __spirv_GroupFMulKHR(GROUP, EXCLUSIVE, 2.0f) == 1 << i);
    CHECK(__spirv_GroupBitwiseXorKHR(GROUP, INCLUSIVE, 1 << i) == (2 << i) - 1);
    CHECK(__spirv_GroupLogicalOrKHR(GROUP, EXCLUSIVE, i == 3) == i > 3);
    CHECK(__spirv_GroupSMin(GROUP, EXCLUSIVE, (char)-i) == (i ? 1 - i : 127));
    CHECK(__spirv_GroupIAdd(GROUP, REDUCE, (uchar)100) == 32);
    CHECK(__spirv_GroupBroadcast(GROUP, (int2)(i, -i), 5).y == -5);
    CHECK(__spirv_GroupNonUniformIAdd(SUB_GROUP, CLUSTERED, i, 4) == (i < 4 ? 6 : 22));
    CHECK(__spirv_GroupNonUniformUMax(SUB_GROUP, REDUCE, (uint)(i - 1)) == ~0u);
    CHECK(__spirv_GroupNonUniformSMin(SUB_GROUP, REDUCE, i - 1) == -1);
    CHECK(!__spirv_GroupNonUniformAllEqual(SUB_GROUP, (int2)(1, i)));
    CHECK(__spirv_GroupNonUniformBallotBitCount(SUB_GROUP, EXCLUSIVE, __spirv_GroupNonUniformBallot(SUB_GROUP, i & 1)) == i / 2);
    CHECK(__spirv_GroupNonUniformShuffleXor(SUB_GROUP, (short)-i, 1u) == -(i ^ 1));
    CHECK(__spirv_SubgroupShuffleDownINTEL((half)i, (half)(i + 8), 3u) == i + 3);

    local uint rows[16];
    local float most;
    local int flag;
    rows[i] = i, rows[i + 8] = 10 * i;
    if (i == 0) most = 0, flag = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(__spirv_SubgroupBlockReadINTEL_Ruint2(rows).y == 10 * i);
    __spirv_AtomicFMaxEXT(&most, GROUP, 0, (float)i);
    CHECK(work_group_reduce_add((int)__spirv_AtomicFlagTestAndSet(&flag, GROUP, 0)) == 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(most == 7);
}

//! options -cl-std=CL2.0
//! run global=8 local=8
//! arg line = 0
//! arg one = 1
//! want line = 0
