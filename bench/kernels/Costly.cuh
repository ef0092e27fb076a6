// The kinds of kernel that cost most to count or to trace in real programs.

#include "../Benchmark.h"

namespace cf::bench {

__global__ void relax(U32 N, U32 Via, const U32 *From, U32 *To) {
  U32 I = globalThread();
  U32 Row = I / N, Column = I % N;
  if (U32 Detour = From[Row * N + Via] + From[Via * N + Column];
      Detour < From[I])
    atomicMin(To + I, Detour);
}

/// Launches of a few microseconds with large grids, back to back.
BENCHMARK(shortRow) {
  constexpr U32 N = 768;
  U32 *From = R.random<U32>(N * N, 1000), *To = R.random<U32>(N * N, 1000);
  R.measure(To, N * N, [&] {
    for (U32 Via = 0; Via < 50; ++Via)
      relax<<<N * N / 256, 256>>>(N, Via, From, To);
  });
}

/// Unrolling gives each copy of each arm a counter of its own.
__global__ void genotypes(U32 Rows, U32 Columns, const U32 *Codes,
                          const U32 *Weights, U32 *Out) {
  U32 Column = globalThread(), Rare = 0, Mixed = 0, Common = 0;
#pragma unroll 4
  for (U32 Row = 0; Row < Rows; ++Row) {
    U32 Code = Codes[Row * Columns + Column];
    if (Code == 0)
      Rare += Weights[Row];
    else if (Code == 1)
      Mixed ^= Weights[Rows + Row];
    else if (Code == 2)
      Common += 3 * Weights[2 * Rows + Row];
  }
  Out[Column] = Rare + Mixed + Common;
}

BENCHMARK(unrolledArms) {
  constexpr U32 Rows = 101, Columns = 1 << 19;
  U32 *Codes = R.random<U32>(Rows * Columns, 4);
  U32 *Weights = R.random<U32>(3 * Rows, 100), *Out = R.zeros<U32>(Columns);
  R.measure(Out, Columns, [&] {
    genotypes<<<Columns / 256, 256>>>(Rows, Columns, Codes, Weights, Out);
  });
}

__global__ void firstMatch(U32 Places, U32 Length, const U32 *Text,
                           const U32 *Query, U32 *Out) {
  U32 I = globalThread(), Place = 0;
  for (; Place < Places; ++Place) {
    U32 Same = 0;
    while (Same < Length && Text[I + Same] == Query[Place + Same])
      ++Same;
    if (Same == Length)
      break;
  }
  Out[I] = Place;
}

/// Nested loops that data ends, in so few warps that the traced one sets the
/// kernel's time.
BENCHMARK(fewWarps) {
  constexpr U32 N = 8192, Places = 300, Length = 8;
  U32 *Text = R.random<U32>(N + Length, 4);
  U32 *Query = R.random<U32>(Places + Length, 4), *Out = R.zeros<U32>(N);
  R.measure(Out, N, [&] {
    firstMatch<<<N / 128, 128>>>(Places, Length, Text, Query, Out);
  });
}

/// Halves intervals, and keeps those still to do in a local array.
__global__ void bisect(const U32 *Seeds, U32 *Out) {
  U32 Waiting[64], Depth = 1, Leaves = 0;
  Waiting[0] = Seeds[globalThread()] | 0x400;
  while (Depth != 0) {
    U32 Width = Waiting[--Depth];
    if (Width < 32 || scramble(Width) % 8 == 0) {
      Leaves += Width;
      continue;
    }
    Waiting[Depth++] = Width / 2;
    Waiting[Depth++] = Width / 2 - 1;
  }
  Out[globalThread()] = Leaves;
}

BENCHMARK(localArray) {
  constexpr U32 N = 1 << 20;
  U32 *Seeds = R.random<U32>(N, 1024), *Out = R.zeros<U32>(N);
  R.measure(Out, N, [&] { bisect<<<N / 256, 256>>>(Seeds, Out); });
}

} // namespace cf::bench
