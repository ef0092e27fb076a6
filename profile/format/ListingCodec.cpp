// An encoded listing is one zstd frame, with a checksum, that holds a version
// and then the fields in the order given here.

#include "profile/format/ListingCodec.h"

#include "profile/model/SourceFiles.h"
#include "support/Bytes.h"
#include "support/Compression.h"

#include <algorithm>

namespace cf::ptx {
static void describe(auto &Archive, MaybeConst<Instruction> auto &I) {
  Archive(I.Guard, I.Opcode, I.Operands, I.Position);
}
} // namespace cf::ptx

namespace cf::profile {

// ByteWriter and ByteReader find these by argument-dependent lookup, which does
// not look into unnamed namespaces.
static void describe(auto &Archive, MaybeConst<SourceFile> auto &F) {
  Archive(F.Path, F.Text, F.IsSystem);
}
static void describe(auto &Archive, MaybeConst<SourcePosition> auto &P) {
  Archive(P.File, P.Line, P.Column, P.Function, P.InlinedAt);
}
static void describe(auto &Archive, MaybeConst<Block> auto &B) {
  Archive(B.Label, B.Instructions, B.Successors, B.FlowNodes);
}
static void describe(auto &Archive, MaybeConst<FlowEdge> auto &E) {
  Archive(E.From, E.To, E.Counter);
}
static void describe(auto &Archive, MaybeConst<Tally> auto &T) {
  Archive(T.Block, T.Line, T.Of, T.Counter);
}
static void describe(auto &Archive, MaybeConst<ProbeSite> auto &S) {
  Archive(S.Id, S.Hook, S.Class, S.Position, S.Block, S.Opcode, S.Counters,
          S.FirstTally);
}
static void describe(auto &Archive, MaybeConst<Probe> auto &P) {
  Archive(P.Path, P.Hooks, P.Counters, P.Image);
}
static void describe(auto &Archive, MaybeConst<DirectiveLine> auto &L) {
  Archive(L.Block, L.Before, L.Text);
}
static void describe(auto &Archive, MaybeConst<ReferencedSymbol> auto &S) {
  Archive(S.Name, S.Is, S.IsPrivate, S.Declaration, S.Word, S.Bytes);
}
static void describe(auto &Archive, MaybeConst<AddressSource> auto &S) {
  Archive(S.Slot, S.Offset);
}
static void describe(auto &Archive, MaybeConst<FunctionText> auto &T) {
  Archive(T.Unit, T.PtxVersion, T.Header, T.Lines, T.Symbols, T.OwnWord,
          T.Obstacle, T.Sources);
}
static void describe(auto &Archive, MaybeConst<Function> auto &F) {
  Archive(F.Name, F.Blocks, F.Callees, F.Flow.NodeCount, F.Flow.Edges);
}
static void describe(auto &Archive, MaybeConst<TracePoint> auto &P) {
  Archive(P.Function, P.Block, P.First, P.End);
}
static void describe(auto &Archive, MaybeConst<Kernel> auto &K) {
  Archive(K.Name, K.Refusal, K.Functions, K.CounterCount, K.ParameterCount,
          K.HasUnboundedStack, K.NeedsCollector);
}
static void describe(auto &Archive, MaybeConst<Linkage::Node> auto &N) {
  Archive(N.Imports, N.PointerCalls, N.IsExported, N.IsWeak, N.CanExit);
}
static void describe(auto &Archive, MaybeConst<Linkage::Target> auto &T) {
  Archive(T.Signature, T.Import, T.Function);
}
static void describe(auto &Archive, MaybeConst<Listing> auto &L) {
  Archive(L.Unit, L.Target, L.Files, L.SourceFunctions, L.Positions,
          L.Functions, L.TracePoints, L.Kernels, L.Links.Nodes, L.Links.Targets,
          L.Links.SharedCounters);
}

namespace {

constexpr uint32_t ListingVersion = 1;
/// The same layout. Older readers would take the instructions for PTX.
constexpr uint32_t MachineCodeVersion = 2;
constexpr uint32_t MaxFlowNodes = 1U << 24;

void requireListed(bool Holds, const char *What) {
  if (!Holds)
    throw FormatError(std::string("a listing refers to ") + What +
                      " that it does not have");
}

void requireAllBelow(const std::vector<uint32_t> &Indices, size_t Count,
                     const char *What) {
  for (const uint32_t Index : Indices)
    requireListed(Index < Count, What);
}

void checkFunction(const Listing &L, const Function &F) {
  requireAllBelow(F.Callees, L.Functions.size(), "a function");
  requireListed(F.Flow.NodeCount <= MaxFlowNodes, "a flow node");
  for (const FlowEdge &E : F.Flow.Edges)
    requireListed(std::max(E.From, E.To) < F.Flow.NodeCount, "a flow node");
  for (const Block &B : F.Blocks) {
    requireAllBelow(B.Successors, F.Blocks.size(), "a block");
    requireAllBelow(B.FlowNodes, F.Flow.NodeCount, "a flow node");
    for (const Instruction &I : B.Instructions)
      requireListed(I.Position < L.Positions.size(), "a source position");
  }
  for (const Tally &T : F.Tallies)
    requireListed(T.Block < F.Blocks.size() &&
                      T.Line < F.Blocks[T.Block].Instructions.size(),
                  "an instruction");
  for (const ProbeSite &S : F.Sites) {
    requireAllBelow(S.Counters, L.Probing.Counters.size(), "a probe's counter");
    requireListed(S.Hook < L.Probing.Hooks.size() &&
                      S.Position < L.Positions.size() &&
                      (S.Block == S.NoBlock || S.Block < F.Blocks.size()) &&
                      S.FirstTally + S.Counters.size() <= F.Tallies.size(),
                  "a probe's site");
  }
}

void checkIndices(const Listing &L) {
  for (size_t Index = 1; Index < L.Positions.size(); ++Index) {
    const SourcePosition &P = L.Positions[Index];
    requireListed(P.File < L.Files.size(), "a source file");
    requireListed(P.Function < L.SourceFunctions.size(), "a source function");
    requireListed(P.InlinedAt < Index, "a call site");
  }
  for (const Function &F : L.Functions)
    checkFunction(L, F);
  for (const TracePoint &P : L.TracePoints) {
    requireListed(P.Function < L.Functions.size(), "a function");
    const std::vector<Block> &Blocks = L.Functions[P.Function].Blocks;
    requireListed(P.Block < Blocks.size(), "a block");
    requireListed(P.First <= P.End &&
                      P.End <= Blocks[P.Block].Instructions.size(),
                  "an instruction");
  }
  for (const Kernel &K : L.Kernels)
    requireAllBelow(K.Functions, L.Functions.size(), "a function");
  requireListed(L.Links.Nodes.empty() ||
                    L.Links.Nodes.size() == L.Functions.size(),
                "a function");
  for (const Linkage::Target &T : L.Links.Targets)
    requireListed(!T.Import.empty() || T.Function < L.Functions.size(),
                  "a function");
}

} // namespace

std::string encodeListing(const Listing &L) {
  std::string Plain;
  ByteWriter{Plain}(L.IsMachineCode ? MachineCodeVersion : ListingVersion, L);
  for (const Function &F : L.Functions)
    ByteWriter{Plain}(F.Text);
  for (const SourceFile &File : L.Files)
    ByteWriter{Plain}(File.Hash, File.Bytes);
  for (const Function &F : L.Functions)
    ByteWriter{Plain}(F.Tallies);
  const bool HasProbe = !L.Probing.Path.empty();
  if (L.IsMachineCode || HasProbe)
    ByteWriter{Plain}(L.CodeHash);
  if (HasProbe) {
    ByteWriter{Plain}(L.Probing);
    for (const Function &F : L.Functions)
      ByteWriter{Plain}(F.Sites);
  }
  return compress(Plain, "a listing");
}

Listing decodeListing(std::string_view Bytes) {
  const PlainBytes Plain = decompress(Bytes, "a listing");
  ByteReader Reader(Plain.view());

  const auto Version = Reader.take<uint32_t>();
  if (Version != ListingVersion && Version != MachineCodeVersion)
    throw FormatError("a listing has version " + std::to_string(Version) +
                      ", and this Counterflow reads versions up to " +
                      std::to_string(MachineCodeVersion));
  auto L = Reader.take<Listing>();
  for (Function &F : L.Functions)
    Reader.optional(F.Text);
  for (SourceFile &File : L.Files) {
    Reader.optional(File.Hash, File.Bytes);
    // Counterflow 0.1 stored every file's text as it was saved, and no hashes.
    if (!File.Text.empty())
      setSourceText(File, File.Text);
  }
  for (Function &F : L.Functions)
    Reader.optional(F.Tallies);
  L.IsMachineCode = Version == MachineCodeVersion;
  Reader.optional(L.CodeHash);
  Reader.optional(L.Probing);
  for (Function &F : L.Functions)
    Reader.optional(F.Sites);
  if (L.Positions.empty())
    L.Positions.emplace_back();
  checkIndices(L);
  return L;
}

} // namespace cf::profile
