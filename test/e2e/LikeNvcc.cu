// Kernels for what the optimiser does on nvcc's command lines. The host works
// out each result for itself.

#include "Check.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <vector>

using namespace cf::test;

namespace {

template <class T> std::vector<T> allFromDevice(const T *Array, size_t Count) {
  std::vector<T> All(Count);
  CHECK(cudaMemcpy(All.data(), Array, Count * sizeof(T), cudaMemcpyDefault));
  return All;
}

template <class T> T *toDevice(const std::vector<T> &All) {
  T *Array = deviceArray<T>(All.size());
  CHECK(
      cudaMemcpy(Array, All.data(), All.size() * sizeof(T), cudaMemcpyDefault));
  return Array;
}

template <class T, int Count, int Alignment> struct alignas(Alignment) Record {
  T Items[Count];
};

template <class R> __host__ __device__ void moveRecords(R *Data, int Which) {
  R Held = Data[0];
  Data[1] = Data[2];
  Data[2] = R{};
  Data[3] = Held;
  Held.Items[1] = 7;
  Data[4] = Held;
  Held.Items[Which] = 9;
  Data[5] = Held;
  __builtin_memset(&Data[6], Which + 0x80, sizeof(R));
  __builtin_memcpy(&Data[7], &Data[0], (Which - 2) * sizeof(R));
  __builtin_memcpy(Data[8].Items, Data[0].Items, Which * sizeof Held.Items[0]);
  __builtin_memmove(Data[9].Items + 1, Data[9].Items,
                    sizeof Held.Items - sizeof Held.Items[0]);
}

template <class R> __global__ void records(R *Data, int Which) {
  moveRecords(Data, Which);
}

template <class T, int Count, int Alignment> void checkRecords() {
  using R = Record<T, Count, Alignment>;
  std::vector<R> Expected(11);
  int Next = 0;
  for (R &One : Expected)
    for (T &Item : One.Items)
      Item = T(Next++ % 101);
  R *Data = toDevice(Expected);
  records<<<1, 1>>>(Data, 2);
  moveRecords(Expected.data(), 2);
  const std::vector<R> Found = allFromDevice(Data, Expected.size());
  for (size_t At = 0; At < Found.size(); ++At)
    REQUIRE(std::memcmp(Found[At].Items, Expected[At].Items,
                        sizeof(T) * Count) == 0);
}

__global__ void loops(unsigned *Out, int Trips) {
  __shared__ unsigned Ring[32];
  const unsigned Lane = threadIdx.x;
  unsigned Value = Lane;
  for (int Trip = 0; Trip < Trips; ++Trip) {
    Ring[Lane] = Value;
    __syncthreads();
    Value = Ring[(Lane + 1) % 32] + 1;
    __syncthreads();
  }
#pragma unroll 3
  for (int Trip = 0; Trip < Trips; ++Trip)
    Value = __shfl_sync(~0U, Value, (Lane + 31) % 32) + 1;
  for (unsigned Trip = 0; Trip < Lane + Trips; ++Trip)
    atomicAdd(Out + 32 + Lane, 1);
  Out[Lane] = Value;
}

void checkLoops() {
  for (unsigned Trips = 0; Trips < 10; ++Trips) {
    auto *Out = deviceArray<unsigned>(64);
    loops<<<1, 32>>>(Out, int(Trips));
    const std::vector<unsigned> Found = allFromDevice(Out, 64);
    // Each value goes round one way, and then back.
    for (unsigned Lane = 0; Lane < 32; ++Lane)
      REQUIRE(Found[Lane] == Lane + 2 * Trips &&
              Found[32 + Lane] == Lane + Trips);
  }
}

constexpr unsigned Searches = 64, Steps = 40;

/// The first loop has a way out for each step, and the next tests which it was.
__host__ __device__ unsigned search(const volatile unsigned *Keys,
                                    unsigned Own) {
  unsigned Last = 0;
#pragma unroll
  for (; Last < Steps; ++Last)
    if (Keys[Last] == Own)
      break;
  unsigned Hash = 1;
#pragma unroll
  for (unsigned At = 0; At < Steps; ++At)
    if (Last > At)
      Hash = Hash * 31 + Keys[At];
  for (unsigned Round = 0; Round < Own % 3; ++Round)
    for (unsigned At = 0; At < Own % 11; ++At)
      Hash = Hash * 17 + Keys[At];
  unsigned Bits = 0;
  for (unsigned Word = Own * Hash; Word != 0; Word &= Word - 1)
    ++Bits;
  return Hash * 64 + Bits;
}

__global__ void searches(const unsigned *Keys, unsigned *Out) {
  Out[threadIdx.x] = search(Keys, threadIdx.x);
}

void checkSearches() {
  std::vector<unsigned> Keys(Steps), Expected(Searches);
  for (unsigned At = 0; At < Steps; ++At)
    Keys[At] = At * 7 % Searches;
  for (unsigned Own = 0; Own < Searches; ++Own)
    Expected[Own] = search(Keys.data(), Own);
  auto *Out = deviceArray<unsigned>(Searches);
  searches<<<1, Searches>>>(toDevice(Keys), Out);
  REQUIRE(allFromDevice(Out, Searches) == Expected);
}

__device__ const int Table[20000] = {3, 1, 4};
__constant__ int Limits[2] = {5, 6};

__device__ __noinline__ void publish(int **Slot, int *Address) {
  *Slot = Address;
}

/// Reads back, through memory, the address of a shared or a local array.
template <bool IsShared>
__global__ void storedAddress(int **Slots, int *Out, int Zero) {
  __shared__ int Shared[2];
  int Local[2];
  int *Own = IsShared ? Shared : Local;
  Own[1] = 11;
  if (IsShared)
    Slots[0] = Own;
  else
    publish(Slots, Own);
  Out[IsShared] = Slots[Zero][1] + Table[2 + Zero] + Limits[Zero];
}

void checkAddresses() {
  int *Out = deviceArray<int>(2);
  storedAddress<false><<<1, 1>>>(deviceArray<int *>(1), Out, 0);
  storedAddress<true><<<1, 1>>>(deviceArray<int *>(1), Out, 0);
  REQUIRE(allFromDevice(Out, 2) == std::vector<int>(2, 11 + 4 + 5));
}

struct Values {
  unsigned Most, Least;
  unsigned long long WideMost;
  int Narrow[3];
  long long Clamped[6];
  double Power;
  __int128 Wide[3];
  double FromWide[3];
};

__device__ unsigned char toByte(float Value) { return Value; }

__global__ void values(Values *Out, float Large, __int128 Wide) {
  Out->Most = Out->Least = Out->WideMost = 1;
  atomicMax_block(&Out->Most, ~0U);
  atomicMin_system(&Out->Least, ~0U);
  atomicMax_system(&Out->WideMost, ~0ULL);
  Out->Narrow[0] = static_cast<unsigned char>(Large);
  Out->Narrow[1] = static_cast<signed char>(Large);
  Out->Narrow[2] = static_cast<short>(Large * Large);
  const float Huge = Large * 1e7F;
  Out->Clamped[0] = static_cast<int>(INFINITY);
  Out->Clamped[1] = static_cast<int>(-1e10);
  Out->Clamped[2] = static_cast<long long>(1e30F);
  Out->Clamped[3] = toByte(-1) + 5;
  Out->Clamped[4] = static_cast<unsigned>(Huge * 2);
  Out->Clamped[5] = static_cast<float>(static_cast<int>(Huge)) < Huge;
  static_assert(std::is_same<decltype(pow(Large, 2)), double>::value, "");
  Out->Power = pow(Large + 1, 4);
  Out->Wide[0] = static_cast<__int128>(-Large * 0x1p100F);
  Out->Wide[1] = static_cast<unsigned __int128>(Large * 0x1p70);
  Out->Wide[2] = static_cast<__int128>(-Large / 7);
  Out->FromWide[0] = static_cast<double>(Wide);
  Out->FromWide[1] = static_cast<float>(-Wide);
  Out->FromWide[2] = static_cast<double>(static_cast<unsigned __int128>(-Wide));
}

void checkValues() {
  auto *Out = deviceArray<Values>(1);
  // Its last bit decides how it rounds to a double.
  const __int128 Wide = (((__int128(1) << 53) + 1) << 40) + 1;
  values<<<1, 1>>>(Out, 300, Wide);
  const Values V = fromDevice(Out);
  REQUIRE(V.Most == ~0U && V.Least == 1 && V.WideMost == ~0ULL);
  REQUIRE(V.Narrow[0] == 300 - 256 && V.Narrow[1] == 300 - 256);
  REQUIRE(V.Narrow[2] == 90000 - 65536);
  const long long Clamped[] = {INT_MAX, INT_MIN, LLONG_MAX, 5, UINT_MAX, 1};
  REQUIRE(std::equal(Clamped, std::end(Clamped), V.Clamped));
  REQUIRE(std::fabs(V.Power - 301.0 * 301 * 301 * 301) < 0.01);
  REQUIRE(V.Wide[0] == -(__int128(300) << 100));
  REQUIRE(V.Wide[1] == __int128(300) << 70 && V.Wide[2] == -42);
  REQUIRE(V.FromWide[0] == static_cast<double>(Wide));
  REQUIRE(V.FromWide[1] == static_cast<float>(-Wide));
  REQUIRE(V.FromWide[2] ==
          static_cast<double>(static_cast<unsigned __int128>(-Wide)));
}

// Each function, whether it is signed, and what it makes of the parts A and B.
// Least and Most are a part's limits.
// clang-format off
#define PACKED_FUNCTIONS(Each)                                                 \
  Each(__vadd, 0, A + B) Each(__vsub, 0, A - B)                                \
  Each(__vaddss, 1, std::clamp(A + B, Least, Most))                            \
  Each(__vaddus, 0, std::clamp(A + B, Least, Most))                            \
  Each(__vsubss, 1, std::clamp(A - B, Least, Most))                            \
  Each(__vsubus, 0, std::clamp(A - B, Least, Most))                            \
  Each(__vmins, 1, std::min(A, B)) Each(__vminu, 0, std::min(A, B))            \
  Each(__vmaxs, 1, std::max(A, B)) Each(__vmaxu, 0, std::max(A, B))            \
  Each(__vabsdiffs, 1, std::abs(A - B)) Each(__vabsdiffu, 0, std::abs(A - B))  \
  Each(__vavgu, 0, (A + B + 1) / 2)                                            \
  Each(__vcmpeq, 0, -(A == B)) Each(__vsetne, 0, A != B)                       \
  Each(__vcmplts, 1, -(A < B)) Each(__vsetltu, 0, A < B)                       \
  Each(__vsetles, 1, A <= B) Each(__vsetleu, 0, A <= B)                        \
  Each(__vsetgts, 1, A > B) Each(__vsetgtu, 0, A > B)                          \
  Each(__vsetges, 1, A >= B) Each(__vsetgeu, 0, A >= B)
// clang-format on

constexpr unsigned Words[] = {0,          0xffffffff, 0x7f80017f, 0x807ffe80,
                              0x7fff8000, 0x80007fff, 0x01c34000, 0x40c30001};
constexpr unsigned Pairs = 8 * 8, PackedResults = 2 * 23;

__global__ void packed(unsigned *Out) {
  const unsigned X = Words[threadIdx.x / 8], Y = Words[threadIdx.x % 8];
  Out += threadIdx.x * PackedResults;
#define STORE(Name, IsSigned, Part)                                            \
  *Out++ = Name##2(X, Y), *Out++ = Name##4(X, Y);
  PACKED_FUNCTIONS(STORE)
}

unsigned byParts(unsigned Pair, int Bits, bool IsSigned,
                 int (*Compute)(int, int, int, int)) {
  const int Range = 1 << Bits, Least = IsSigned ? -Range / 2 : 0;
  unsigned Result = 0;
  for (int Shift = 0; Shift < 32; Shift += Bits) {
    auto Part = [&](unsigned Word) {
      return int(((Word >> Shift) - Least) % Range) + Least;
    };
    Result |= unsigned(Compute(Part(Words[Pair / 8]), Part(Words[Pair % 8]),
                               Least, Least + Range - 1)) %
                  Range
              << Shift;
  }
  return Result;
}

void checkPacked() {
  auto *Out = deviceArray<unsigned>(size_t(Pairs) * PackedResults);
  packed<<<1, Pairs>>>(Out);
  std::vector<unsigned> Expected;
  for (unsigned Pair = 0; Pair < Pairs; ++Pair) {
#define EXPECT(Name, IsSigned, Part)                                           \
  for (int Bits : {16, 8})                                                     \
    Expected.push_back(                                                        \
        byParts(Pair, Bits, IsSigned,                                          \
                [](int A, int B, [[maybe_unused]] int Least,                   \
                   [[maybe_unused]] int Most) -> int { return Part; }));
    PACKED_FUNCTIONS(EXPECT)
  }
  REQUIRE(allFromDevice(Out, size_t(Pairs) * PackedResults) == Expected);
}

constexpr int MostBuiltins = 40;

// clang-format off
__host__ __device__ void callBuiltins(double *Out, double X) {
  const auto Y = static_cast<float>(X);
  int Exponent = 0;
  double Whole = 0;
  for (double Result : {
         __builtin_logb(X), __builtin_sin(X), __builtin_tan(X), __builtin_exp(X),
         __builtin_exp2(X), __builtin_log(X), __builtin_log10(X), __builtin_log1p(X),
         __builtin_pow(X, X), __builtin_atan2(X, 2), __builtin_tanh(X), __builtin_cbrt(X),
         __builtin_erf(X), __builtin_hypot(X, 2), __builtin_ldexp(X, 3), __builtin_tgamma(X),
         __builtin_fmod(X * 1e20, 7), __builtin_remainder(X, 2), __builtin_nextafter(X, 9),
         __builtin_frexp(X, &Exponent), double(Exponent), __builtin_modf(X, &Whole), Whole,
         double(__builtin_ilogb(X)), double(__builtin_lround(X)), double(__builtin_llrint(X)),
         double(__builtin_cosf(Y)), double(__builtin_log2f(Y)), double(__builtin_powf(Y, Y)),
         double(__builtin_asinhf(Y)), double(__builtin_expm1f(Y)), double(__builtin_lrintf(Y))})
    *Out++ = Result;
}
// clang-format on

__global__ void builtins(double *Out, double X) { callBuiltins(Out, X); }

void checkBuiltins() {
  auto *Out = deviceArray<double>(MostBuiltins);
  builtins<<<1, 1>>>(Out, 5.75);
  double Expected[MostBuiltins] = {};
  callBuiltins(Expected, 5.75);
  const std::vector<double> Found = allFromDevice(Out, MostBuiltins);
  for (int At = 0; At < MostBuiltins; ++At)
    REQUIRE(std::fabs(Found[At] - Expected[At]) <=
            1e-6 * std::fabs(Expected[At]));
}

__global__ void neverLaunched(int *Out) { *Out = 1; }

template <class Callee> void callPlainly(Callee Call, int *Out) { Call(Out); }

void checkCallWithoutConfiguration() {
  auto *Out = deviceArray<int>(1);
  CHECK(cudaMemset(Out, 0, sizeof(int)));
  callPlainly(neverLaunched, Out);
  REQUIRE(cudaGetLastError() == cudaErrorMissingConfiguration);
  REQUIRE(allFromDevice(Out, 1).front() == 0);
}

} // namespace

int main() {
  checkRecords<char, 3, 1>();
  checkRecords<char, 16, 16>();
  checkRecords<short, 6, 4>();
  checkRecords<float, 3, 16>();
  checkRecords<float, 50, 8>();
  checkRecords<double, 4, 16>();
  checkRecords<char, 1001, 4>();
  checkLoops();
  checkSearches();
  checkAddresses();
  checkValues();
  checkPacked();
  checkBuiltins();
  checkCallWithoutConfiguration();
  CHECK(cudaDeviceSynchronize());
}
