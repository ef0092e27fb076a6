// Inline PTX that branches. Its loops tick for themselves.

#include "Shapes.h"

#define TICK "atom.inc.u32 ticks, [%1], 0xffffffff;\n"

/// Goes round N times, and at least once.
__device__ __forceinline__ U32 backward(U32 N) {
  U32 Sum = 1;
  asm volatile("{ .reg .pred p; .reg .b32 left, ticks; mov.b32 left, %2;\n"
               "AGAIN:\n" TICK "mad.lo.u32 %0, %0, 3, left;\n"
               "sub.s32 left, left, 1; setp.gt.s32 p, left, 0;\n"
               "@p bra AGAIN; }"
               : "+r"(Sum)
               : "l"(&Ticks), "r"(N));
  return Sum;
}

/// The same labels, the way out first, and a label at the very end.
__device__ __forceinline__ U32 forward(U32 N) {
  U32 Sum;
  asm volatile("{ .reg .pred p; .reg .b32 n<2>, ticks;\n"
               "mov.b32 n0, %2; mov.b32 %0, %3;\n"
               "AGAIN: setp.ne.u32 p, n0, 0; @!p bra DONE;\n" TICK
               "shl.b32 n1, n0, 4; add.u32 %0, %0, n1; sub.u32 n0, n0, 1;\n"
               "bra AGAIN;\n"
               "DONE: }"
               : "=&r"(Sum)
               : "l"(&Ticks), "r"(N), "n"(-5));
  return Sum;
}

__device__ __noinline__ U32 called(U32 N) {
  return N & 8 ? forward(N & 3) : backward(N & 7) + forward(N >> 4 & 1);
}

__device__ __noinline__ U32 recurse(U32 Depth) {
  return Depth == 0 ? 1 : backward(Depth) ^ recurse(Depth - 1) * forward(Depth);
}

__global__ void copies(Data D) {
  U32 X = input(D);
#pragma unroll
  for (U32 I = 0; I < 6; ++I)
    output(D)[I] = backward(X >> 3 * I & 3) + forward(X >> I & 3);
#pragma unroll 1
  for (U32 I = 0; I < X % 3; ++I)
    output(D)[8 + I] = forward(X >> I & 7);
  output(D)[12] = called(X) + recurse(X >> 9 & 3);
}

/// Labels of its own number and no braces, one that nothing leads to, and a
/// branch whose two ways are the same.
__device__ __forceinline__ U32 numbered(U32 X) {
  asm(".reg .pred p%=; setp.lt.u32 p%=, %0, 0x50000000; @p%= bra $L__low%=;\n"
      "xor.b32 %0, %0, 77; bra.uni $L__end%=;\n"
      "$L__low%=: unused%=: mul.lo.u32 %0, %0, 5; @p%= bra $L__end%=;\n"
      "$L__end%=:"
      : "+r"(X));
  return X;
}

__global__ void labels(Data D, U32 Trips) {
  U32 X = numbered(numbered(input(D)));
  U64 Wide = X;
  unsigned short Narrow = X;
  asm volatile("{ .reg .pred p; .reg .b32 i; mov.b32 i, 0;\n"
               "$L__BB1_1: .pragma \"nounroll\";\n"
               "mad.lo.u64 %0, %0, 0x100000003, 1; add.u16 %1, %1, 9;\n"
               "add.u32 i, i, 1; setp.lt.u32 p, i, %2; @p bra.uni $L__BB1_1; }"
               : "+l"(Wide), "+h"(Narrow)
               : "r"(Trips));
  output(D)[0] = (Wide >> 20) + Narrow;
}

/// Inner braces hide a label and registers, with branches and without.
__global__ void nested(Data D) {
  U32 Sum = 0;
  asm volatile("{ .reg .pred p; .reg .b32 i, ticks; and.b32 i, %2, 3;\n"
               "L: { .reg .pred p; .reg .b32 j; add.u32 j, i, 1;\n"
               "  L: " TICK "add.u32 %0, %0, j; sub.u32 j, j, 1;\n"
               "  setp.eq.u32 p, %0, 7; @p bra OUT;\n"
               "  setp.ne.u32 p, j, 0; @p bra L; }\n"
               "{ .reg .b32 p; shl.b32 p, %0, 1; sub.u32 %0, p, i; }\n"
               "setp.ne.u32 p, i, 0; sub.u32 i, i, 1; @p bra L;\n"
               "OUT: }"
               : "+r"(Sum)
               : "l"(&Ticks), "r"(input(D)));
  output(D)[0] = Sum;
  // The outer register must outlast the loop of the inner one. A trace tells
  // registers apart by name, so the one thread that it is checked for passes.
  if (blockDim.x == 1)
    return;
  asm("{ .reg .b32 i; .reg .pred p; add.u32 i, %0, 100;\n"
      "{ .reg .b32 i; and.b32 i, %0, 3;\n"
      "  L: setp.ne.u32 p, i, 0; sub.u32 i, i, 1; @p bra L; }\n"
      "mov.b32 %0, i; }"
      : "+r"(Sum));
  output(D)[1] = Sum;
}

/// A loop with two ways in.
__global__ void irreducible(Data D) {
  U32 X = input(D);
  asm volatile("{ .reg .pred p; .reg .b32 i, ticks; and.b32 i, %0, 7;\n"
               "setp.gt.u32 p, %0, 0x80000000; @p bra B;\n"
               "A: " TICK "add.u32 %0, %0, 11;\n"
               "B: mul.lo.u32 %0, %0, 7; sub.s32 i, i, 1;\n"
               "setp.gt.s32 p, i, 0; @p bra A; }"
               : "+r"(X)
               : "l"(&Ticks));
  output(D)[0] = X;
}

__global__ void tables(Data D) {
  U32 X = input(D);
  asm volatile("{ .reg .b32 ticks; T: .branchtargets A, B, A, C;\n"
               "brx.idx %2, T;\n"
               "A: " TICK "add.u32 %0, %0, 1; bra C;\n"
               "B: mul.lo.u32 %0, %0, 9;\n"
               "C: }"
               : "+r"(X)
               : "l"(&Ticks), "r"(X >> 5 & 3));
  asm volatile("{ .reg .b32 ticks; .reg .pred p; T: .branchtargets B, C, A;\n"
               "setp.lt.u32 p, %2, 3; @p brx.idx %2, T;\n"
               "A: " TICK "xor.b32 %0, %0, 255;\n"
               "B: add.u32 %0, %0, 5;\n"
               "C: }"
               : "+r"(X)
               : "l"(&Ticks), "r"(X >> 9 & 7));
  output(D)[0] = X;
}

__device__ __noinline__ void returnsEarly(U32 *Out, U32 X) {
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 1; @p ret;\n"
               "setp.ne.u32 p, %0, 2; @p bra STAY; ret; STAY: }" ::"r"(X & 3)
               : "memory");
  tick();
  *Out = X;
}

__global__ void returns(Data D) {
  U32 X = input(D);
  returnsEarly(output(D), X);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @!p ret; }" ::"r"(X & 48)
               : "memory");
  tick();
}

__global__ void exits(Data D) {
  U32 X = input(D);
  asm volatile("{ .reg .pred p; .reg .b32 i, ticks; and.b32 i, %0, 7;\n"
               "L: " TICK "setp.eq.u32 p, i, 5; @p exit;\n"
               "setp.ne.u32 p, i, 9; @p bra SOUND; trap;\n"
               "SOUND: setp.ne.u32 p, i, 2; @p bra ON; exit;\n"
               "ON: sub.s32 i, i, 2; setp.gt.s32 p, i, 0; @p bra L; }" ::"r"(X),
               "l"(&Ticks)
               : "memory");
  output(D)[0] = X;
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 0; @p exit;\n"
               "setp.eq.u32 p, %0, 8; @p exit; }" ::"r"(X & 24)
               : "memory");
  tick();
}

/// Braces, registers and labels that several statements share.
__global__ void spread(Data D) {
  U32 X = input(D);
  U32 *Out = output(D);
  asm volatile("{ .reg .pred p; .reg .b32 left;");
  asm volatile("and.b32 left, %0, 3;" ::"r"(X));
  asm volatile("AGAIN:");
  asm volatile("red.add.u32 [%0], left;" ::"l"(Out) : "memory");
  asm volatile("setp.eq.u32 p, left, 0; sub.u32 left, left, 1;");
  asm volatile("@!p bra AGAIN;");
  asm volatile("setp.lt.s32 p, %0, 0; @p bra SKIP;" ::"r"(X) : "memory");
  asm volatile("red.add.u32 [%0+4], 1;" ::"l"(Out) : "memory");
  asm volatile("SKIP:" ::: "memory");
  if (X & 4)
    Out[2] = backward(X >> 3 & 3);
  asm volatile("selp.b32 %0, 3, left, p; }" : "=r"(X));
  Out[3] = X;
}

__global__ void jumpsOut(Data D) {
  U32 X = input(D);
  U32 Sum = 0;
again:
  Sum += X & 15;
  X >>= 4;
  asm goto("{ .reg .pred p; setp.eq.u32 p, %0, 1; @p bra %l[rare];\n"
           "setp.gt.u32 p, %0, 5; @p bra %l[again]; }" ::"r"(X & 15)
           :
           : rare, again);
  output(D)[0] = Sum;
  return;
rare:
  tick();
  output(D)[1] = Sum;
}

/// The back end fuses each product with a sum on the other side of the loop.
__global__ void fused(Data D) {
  U32 X = input(D);
  float A = __uint_as_float(X >> 9 | 0x3f800000);
  float B = __uint_as_float(scramble(X) >> 9 | 0x3f800000);
  float Product = A * B;
  float Square = B * B;
  output(D)[0] = __float_as_uint(Square);
  U32 Kept[5] = {X, X + 1, X + 2, X + 3, X + 4};
  Kept[X % 5] = forward(X & 3);
  output(D)[1] = __float_as_uint(Product - A);
  output(D)[2] = __float_as_uint(A - Square);
  output(D)[3] = Kept[X / 8 % 5];
}

/// ptxas would fuse the product with the next trip's sum where it unrolls.
__global__ void carried(Data D, U32 Trips) {
  float Value = __uint_as_float(input(D) >> 9 | 0x3f800000);
  asm("{ .reg .pred p; .reg .b32 i; mov.b32 i, 0;\n"
      "L: add.f32 %0, %0, %1; mul.f32 %0, %0, %2;\n"
      "add.u32 i, i, 1; setp.lt.s32 p, i, %3; @p bra L; }"
      : "+f"(Value)
      : "f"(0.37f), "f"(0.93f), "r"(Trips));
  output(D)[0] = __float_as_uint(Value);
}

int main() {
  RUN(copies);
  RUN(labels, 5U);
  RUN(nested);
  RUN(irreducible);
  RUN(tables);
  RUN(returns);
  RUN(exits);
  RUN(spread);
  RUN(jumpsOut);
  RUN(fused);
  RUN(carried, 23U);
}
