#include "rewrite/plan/MachineTwin.h"

#include "abi/Hardware.h"
#include "support/Bytes.h"
#include "support/Compression.h"

namespace cf::profile {
static void describe(auto &Archive, MaybeConst<WarpRequest> auto &R) {
  Archive(R.Instruction, R.Width, R.What, R.Is);
}
} // namespace cf::profile

namespace cf::rewrite {

static void describe(auto &Archive, MaybeConst<MachineTwin::Sum> auto &S) {
  Archive(S.Added, S.Subtracted);
}
static void describe(auto &Archive, MaybeConst<MachineTwin::Site> auto &S) {
  Archive(S.Is.Instruction, S.Is.What, S.Is.Space, S.Is.HasAddresses, S.Bytes,
          S.Rows, S.Requests, S.Lanes, S.Transactions, S.Excess);
}
static void describe(auto &Archive, MaybeConst<MachineTwin::Address> auto &A) {
  Archive(A.Symbol, A.At, A.Addend, A.Is);
}
static void describe(auto &Archive, MaybeConst<MachineTwin> auto &T) {
  Archive(T.Listing, T.Cubin, T.Addresses, T.Constant, T.ConstantAt,
          T.ConstantBytes, T.Words, T.ShardWords, T.AddsOften, T.WordOf,
          T.Usual, T.Unusual, T.Issues, T.Splits, T.Tallies, T.HasMemory,
          T.Sites, T.Streamed, T.WhyUnwatched);
}

std::string encodeTwin(const MachineTwin &Twin) {
  std::string Plain;
  ByteWriter{Plain}(Twin);
  return compress(Plain, "a twin");
}

MachineTwin decodeTwin(std::string_view Bytes) {
  return ByteReader(decompress(Bytes, "a twin").view()).take<MachineTwin>();
}

std::optional<WatchResult> MachineTwin::read(std::span<const uint64_t> Sums,
                                             profile::FlowSolver &Solver,
                                             uint64_t Threads,
                                             uint64_t Warps) const {
  std::vector<uint64_t> Values;
  Values.reserve(WordOf.size() + 1 + Issues.size());
  for (const uint32_t Word : WordOf)
    Values.push_back(Sums[Word]);
  for (size_t Counter = 0; Counter < Usual.size(); ++Counter)
    Values[Counter] += Usual[Counter] * (Warps - Values[Unusual]);
  WatchResult Result;
  if (!Issues.empty()) {
    if (Solver.solve(Values, Threads) != profile::LaunchStatus::Counted)
      return std::nullopt;
    Result.BlockCounts.assign(Solver.blockCounts().begin(),
                              Solver.blockCounts().end());
  }
  Values.push_back(Warps);
  Values.insert(Values.end(), Result.BlockCounts.begin(),
                Result.BlockCounts.end());

  // No real figure comes near 2^63, so a top bit means a negative one.
  uint64_t AllBits = 0;
  const auto ValueOf = [&](const Sum &S) {
    uint64_t Total = 0;
    for (const uint32_t Index : S.Added)
      Total += Values[Index];
    for (const uint32_t Index : S.Subtracted)
      Total -= Values[Index];
    AllBits |= Total;
    return Total;
  };
  profile::WarpFigures &W = Result.Figures;
  for (const auto &[From, To] :
       {std::pair(&Issues, &W.Issues), std::pair(&Splits, &W.Splits),
        std::pair(&Tallies, &Result.Tallies)})
    for (const Sum &S : *From)
      To->push_back(ValueOf(S));
  W.HasMemory = HasMemory;
  for (const Site &S : Sites) {
    profile::SiteFigures Figures = S.Is;
    Figures.Requests = ValueOf(S.Requests);
    Figures.Bytes = S.Bytes * ValueOf(S.Lanes);
    Figures.Transactions = S.Rows * ValueOf(S.Transactions);
    Figures.Excess = S.Rows * ValueOf(S.Excess);
    if (Figures.Requests != 0)
      W.Sites.push_back(Figures);
  }
  for (size_t Block = 0; Block < W.Issues.size(); ++Block)
    if (const uint64_t Lanes = Result.BlockCounts[Block];
        Lanes < W.Issues[Block] || Lanes > abi::WarpSize * W.Issues[Block])
      return std::nullopt;
  return AllBits >> 63 == 0 ? std::optional(std::move(Result)) : std::nullopt;
}

} // namespace cf::rewrite
