// Layout, and structs and unions as values.
#include "check.h"

typedef struct { char tag; float3 at; short id; } Body;
struct __attribute__((packed)) Packed { char a; int b; short c[2]; };
struct Aligned { char a; int b __attribute__((aligned(32))); };
typedef struct { int kind; union { float f; uint bits; struct { ushort low, high; }; }; } Tagged;
typedef struct { int n; long table[100]; int *first; } Large;
struct Node { struct Node *next; int value; };
enum Colour { RED, GREEN = 5, BLUE, LAST = BLUE * 2 };

Body moved(Body b, float by) { b.at += by; b.id++; return b; }
Large doubled(Large l) { for (int i = 0; i < l.n; i++) l.table[i] *= 2; return l; }

TEST(k) {
    CHECK(sizeof(Body) == 48 && __builtin_offsetof(Body, id) == 32 && _Alignof(Body) == 16);
    CHECK(sizeof(struct Packed) == 9 && __builtin_offsetof(struct Packed, c[1]) == 7 && sizeof(struct Aligned) == 64);
    CHECK(BLUE == 6 && LAST == 12 && sizeof(enum Colour) == 4);

    Body a = {'a', (float3)(1, 2, 3), 7}, b = moved(moved(a, one), 1);
    CHECK(a.id == 7 && a.at.z == 3 && b.id == 9 && b.at.z == 5 && b.tag == 'a' && moved(b, 2).at.x == 5);
    CHECK((one ? a : b).id == 7 && (one - 1 ? a : b).id == 9);
    Body c;
    c = a = b;
    a = (Body){a.id, a.at.zyx, a.tag};
    CHECK(c.id == 9 && a.tag == 9 && a.id == 'a' && a.at.x == 5);

    struct Packed packed[2] = {{1, 2, {3, 4}}};
    packed[one] = packed[0];
    packed[one].b += 0x100;
    CHECK(packed[1].b == 0x102 && packed[one].c[one] == 4 && ((uchar *)packed)[11] == 1);

    Tagged t = {1, {1.0f * one}}, u = t;
    CHECK(u.bits == 0x3f800000 && u.high == 0x3f80 && u.low == 0);

    int target = 42;
    Large large = {100 * one, {[99] = 21}, &target}, twice = doubled(large);
    CHECK(large.table[99] == 21 && twice.table[99] == 42 && twice.table[50] == 0 && *twice.first == 42);

    struct Node nodes[3] = {{&nodes[2], 1}, {0, 10}, {&nodes[one], 100}};
    int sum = 0;
    for (struct Node *n = nodes; n; n = n->next)
        sum += n->value;
    CHECK(sum == 111);
}

//! run k global=1
//! arg result = 0 0
//! arg one = 1
//! want result = 0 10
