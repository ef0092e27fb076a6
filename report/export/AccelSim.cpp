// Accel-Sim's text traces, version 5. Each thread makes and compresses the text
// of some CTAs, and xz reads such streams in a row as one.

#include "report/export/Exports.h"

#include "isa/ptx/Operands.h"
#include "isa/sass/analysis/Effects.h"
#include "isa/sass/analysis/Work.h"
#include "report/export/ExportFolder.h"
#include "report/export/SassSpellings.h"
#include "report/model/Lists.h"
#include "report/text/ProgressBar.h"
#include "report/traces/IssuedCode.h"
#include "report/traces/Parallel.h"
#include "support/File.h"
#include "support/FileSystem.h"

#include <fmt/compile.h>
#include <lzma.h>
#include <mutex>

namespace cf::report {
namespace {

using profile::WarpRequest;

constexpr const char *ListName = "kernelslist.g";
/// Accel-Sim finds a generic address's space by these.
constexpr uint64_t SharedBase = uint64_t{1} << 56;
constexpr uint64_t LocalBase = SharedBase + (1 << 24);

std::string traceNameOf(uint64_t Id) {
  return fmt::format("kernel-{}.traceg.xz", Id);
}

bool namesTrace(std::string_view Name) {
  const size_t First = Name.find('-') + 1;
  const auto Id = parseCount(Name.substr(First, Name.find('.', First) - First));
  return Id && Name == traceNameOf(*Id);
}

class XzStream {
public:
  XzStream() { check(lzma_easy_encoder(&State, 0, LZMA_CHECK_CRC32)); }
  ~XzStream() { lzma_end(&State); }
  XzStream(const XzStream &) = delete;
  XzStream &operator=(const XzStream &) = delete;

  template <typename... Ts>
  void print(const auto &Format, const Ts &...Values) {
    fmt::format_to(fmt::appender(Text), Format, Values...);
    if (Text.size() >= Piece.size())
      compress(LZMA_RUN);
  }

  std::string finish() {
    compress(LZMA_FINISH);
    return std::move(Packed);
  }

private:
  static bool check(lzma_ret Status) {
    if (Status != LZMA_OK && Status != LZMA_STREAM_END)
      throw std::bad_alloc();
    return Status == LZMA_OK;
  }

  void compress(lzma_action Action) {
    State.next_in = reinterpret_cast<const uint8_t *>(Text.data());
    State.avail_in = Text.size();
    for (bool GoesOn = true;
         GoesOn && (State.avail_in != 0 || Action == LZMA_FINISH);) {
      State.next_out = Piece.data();
      State.avail_out = Piece.size();
      GoesOn = check(lzma_code(&State, Action));
      Packed.append(Piece.data(), State.next_out);
    }
    Text.clear();
  }

  lzma_stream State = LZMA_STREAM_INIT;
  fmt::memory_buffer Text;
  std::array<uint8_t, size_t{1} << 16> Piece;
  std::string Packed;
};

/// What is the same each time that an instruction is issued.
struct AccelSimLine {
  explicit AccelSimLine(const FlatCode::Line &L)
      : Offset(fmt::format("{:04x}", L.Offset)),
        Opcode(accelSimSpelling(L.Text)), IsGeneric(L.Text.is("LD ST")) {
    const auto Name = [](const std::vector<sass::Access> &All, size_t Most) {
      std::vector<std::string> Names;
      for (const sass::Access &A : All)
        if (sass::RegisterId::kind(A.First) == sass::Atom::Register &&
            Names.size() < Most)
          Names.push_back(" " + sass::RegisterId::name(A.First));
      return std::to_string(Names.size()) + join(Names, "");
    };
    const sass::Effects E(L.Text);
    Middle =
        fmt::format("{} {} {}", Name(E.Writes, 1), Opcode, Name(E.Reads, 4));
    if (const ptx::OpcodeFacts Facts = sass::factsOf(L.Text);
        Facts.HasLaneAddresses)
      Width = Facts.Transfers.back().Bytes.Factor;
    else if (isAmong(ptx::mnemonic(Opcode),
                     "ATOM* LD LDG LDGSTS LDL LDS* RED ST*"))
      Width = sizeof(uint32_t);
    if (L.Text.is("DEPBAR") && L.Text.Operands.size() > 1 &&
        L.Text.Operands[1].isNumber())
      Immediate = L.Text.Operands[1].Atoms[0].Value;
  }

  std::string Offset;
  std::string Opcode;
  bool IsGeneric;
  std::string Middle;
  uint32_t Width = 0;
  int64_t Immediate = 0;
};

void writeAccess(XzStream &Out, const AccelSimLine &Line, const Issued &One) {
  std::array<uint64_t, 32> ByLane;
  uint32_t Lanes = 0;
  for (const WarpRequest &R : One.Requests) {
    // A copy is known by what it reads.
    if (R.What == ptx::Access::Store && Line.Opcode.starts_with("LD"))
      continue;
    const uint64_t Base = !Line.IsGeneric                       ? 0
                          : R.Space == ptx::MemorySpace::Shared ? SharedBase
                          : R.Space == ptx::MemorySpace::Local  ? LocalBase
                                                                : 0;
    for (uint32_t Left = R.Mask, Rank = 0; Left != 0; Left &= Left - 1)
      ByLane[std::countr_zero(Left)] = Base + R.address(Rank++);
    Lanes |= R.Mask;
  }
  size_t Count = 0;
  for (uint32_t Left = Lanes; Left != 0; Left &= Left - 1)
    ByLane[Count++] = ByLane[std::countr_zero(Left)];
  const std::span All(ByLane.data(), Count);
  const int64_t Stride = Count > 1 ? All[1] - All[0] : 0;
  const bool IsStrided =
      Count != 0 && Stride == static_cast<int32_t>(Stride) &&
      static_cast<size_t>(std::countr_one(Lanes >> std::countr_zero(Lanes))) ==
          Count &&
      std::ranges::adjacent_find(All, [Stride](uint64_t A, uint64_t B) {
        return static_cast<int64_t>(B - A) != Stride;
      }) == All.end();
  Out.print(FMT_COMPILE("{} {:08x} {} {} "), Line.Offset, Lanes, Line.Middle,
            Line.Width);
  if (Count == 0)
    return Out.print(FMT_COMPILE("0 0\n"));
  if (IsStrided)
    return Out.print(FMT_COMPILE("1 {:#x} {} 0\n"), All[0], Stride);
  Out.print(FMT_COMPILE("2 {:#x}"), All[0]);
  for (size_t Rank = 1; Rank < Count; ++Rank)
    Out.print(FMT_COMPILE(" {}"),
              static_cast<int64_t>(All[Rank] - All[Rank - 1]));
  Out.print(FMT_COMPILE(" 0\n"));
}

class AccelSimKernel {
public:
  explicit AccelSimKernel(const TracedLaunch &L)
      : L(L), Code(L.kernel()),
        Lines(mapped(Code.Lines,
                     [](const auto &One) { return AccelSimLine(One); })),
        Streams(L, WarpStreams::Keep::Everything), Counts(Lines.size()) {
    if (Streams.ctas().size() != L.Launch->Fields.Grid.volume())
      throw FormatError(L.path() + " lacks some of its launch's CTAs");
  }

  /// Advance gets the share of the CTAs that have been added.
  void write(const std::string &Path, auto &&Advance) {
    constexpr uint64_t BytesOfBatch = 1 << 20;
    File Out(Path);
    Out.append(header());
    for (size_t Next = 0; Next < Streams.ctas().size();) {
      std::vector<size_t> Starts = {Next};
      for (uint64_t Bytes = 0; Next < Streams.ctas().size() &&
                               Starts.size() <= 4 * usableCores();) {
        Bytes += Streams.bytesOf(Next++);
        if (Bytes >= BytesOfBatch || Next == Streams.ctas().size()) {
          Starts.push_back(Next);
          Bytes = 0;
        }
      }
      std::vector<std::string> Batches(Starts.size() - 1);
      forEachInParallel(Batches.size(), [&](size_t Index) {
        Batches[Index] = batch(Starts[Index], Starts[Index + 1]);
      });
      for (const std::string &Bytes : Batches)
        Out.append(Bytes);
      Advance(Next - Starts.front());
    }
  }

  /// Returns the instructions that it has written.
  uint64_t addUp(Substitutions &Changes) const {
    for (size_t Index = 0; Index < Lines.size(); ++Index)
      if (const std::string Own(Code.Lines[Index].Text.mnemonic()),
          Written(ptx::mnemonic(Lines[Index].Opcode));
          Own != Written && Counts[Index] != 0)
        Changes[{Own, Written}] += Counts[Index];
    return sumOf(Counts, std::identity());
  }

private:
  [[nodiscard]] std::string header() const {
    const profile::Launch &F = L.Launch->Fields;
    const KernelProfile &K = L.kernel();
    const uint64_t Chip = parseCount(K.Unit->Target.substr(3)).value_or(0);
    XzStream Out;
    Out.print(FMT_COMPILE(R"(-kernel name = {}
-kernel id = {}
-grid dim = ({},{},{})
-block dim = ({},{},{})
-shmem = {}
-nregs = {}
-binary version = {}
-cuda stream id = {}
-shmem base_addr = {:#018x}
-local mem base_addr = {:#018x}
-nvbit version = none
-accelsim tracer version = 5
-enable lineinfo = 0

#traces format = pc mask results opcode sources width [mode addresses] immediate

)"),
              printable(K.Symbol), L.Id, F.Grid.X, F.Grid.Y, F.Grid.Z,
              F.Block.X, F.Block.Y, F.Block.Z,
              K.Resources.StaticSharedBytes + F.DynamicSharedBytes,
              K.Resources.Registers,
              Chip == 75               ? 75
              : Chip > 80 && Chip < 90 ? 86
                                       : 80,
              F.Stream, SharedBase, LocalBase);
    return Out.finish();
  }

  std::string batch(size_t First, size_t End) {
    const profile::Dim3 &Grid = L.Launch->Fields.Grid;
    std::vector<uint64_t> Own(Lines.size());
    XzStream Out;
    for (size_t Cta = First; Cta < End; ++Cta) {
      Out.print(FMT_COMPILE("#BEGIN_TB\n\nthread block = {},{},{}\n"),
                Cta % Grid.X, Cta / Grid.X % Grid.Y, Cta / Grid.X / Grid.Y);
      for (uint32_t Warp = 0; Warp < Streams.Warps; ++Warp) {
        const IssuedCode Path(Code, Streams.open(Cta, Warp));
        Out.print(FMT_COMPILE("\nwarp = {}\ninsts = {}\n"), Warp, Path.size());
        Path.forEach([&](const Issued &One) {
          ++Own[One.Instruction];
          if (const AccelSimLine &Line = Lines[One.Instruction];
              Line.Width != 0)
            writeAccess(Out, Line, One);
          else
            Out.print(FMT_COMPILE("{} {:08x} {} 0 {}\n"), Line.Offset,
                      One.Lanes, Line.Middle, Line.Immediate);
        });
      }
      Out.print(FMT_COMPILE("\n#END_TB\n\n"));
    }
    std::string Packed = Out.finish();
    const std::scoped_lock Lock(Mutex);
    std::ranges::transform(Counts, Own, Counts.begin(), std::plus());
    return Packed;
  }

  const TracedLaunch &L;
  const FlatCode Code;
  const std::vector<AccelSimLine> Lines;
  const WarpStreams Streams;
  std::mutex Mutex;
  /// By instruction.
  std::vector<uint64_t> Counts;
};

} // namespace

void exportAccelSim(const Profile &P, const std::string &Folder, Output &Out) {
  const TracedLaunches Traced(P, "sass-trace");
  Traced.require("--format accel-sim");
  prepareExportFolder(Folder, ListName, namesTrace,
                      "kernel-of-an-export-that-did-not-finish\n");
  Substitutions Changes;
  uint64_t Instructions = 0;
  {
    ProgressBar Bar(sumOf(Traced.All, [](const TracedLaunch &L) {
      return L.Launch->Fields.Grid.volume();
    }));
    std::mutex Mutex;
    forEachInParallel(Traced.All.size(), [&](size_t Index) {
      const TracedLaunch &L = Traced.All[Index];
      AccelSimKernel Kernel(L);
      Kernel.write(Folder + "/" + traceNameOf(L.Id),
                   [&Bar](uint64_t Ctas) { Bar.advance(Ctas); });
      const std::scoped_lock Lock(Mutex);
      Instructions += Kernel.addUp(Changes);
    });
  }
  std::string List(ExportMark);
  for (const TracedLaunch &L : Traced.All)
    List += traceNameOf(L.Id) + "\n";
  writeFile(Folder + "/" + ListName, List);
  Out << "Wrote " << countOf(Traced.All.size(), "launch", "launches")
      << " with "
      << countOf(Instructions, "warp instruction", "warp instructions")
      << " to " << printable(Folder) << "\n";
  writeSubstitutions(Out, "Accel-Sim", Changes);
}

} // namespace cf::report
