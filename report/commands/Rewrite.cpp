// `counterflow rewrite` is no command for users. The attached library runs it
// with an image on standard input (runtime/attach/Rewrites.cpp), and gets a
// twin or an edited image on standard output, or nothing if the image has no
// such code.

#include "isa/cubin/FatBinary.h"
#include "profile/format/ListingCodec.h"
#include "report/commands/CubinFiles.h"
#include "report/commands/ProbeBuild.h"
#include "report/machine/CudaTools.h"
#include "rewrite/counting/Rewriter.h"
#include "support/FileSystem.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <filesystem>
#include <fmt/format.h>

namespace cf::report {
namespace {

/// As the driver chooses: the most specific of those that hold the kernel.
std::optional<std::string> cubinWith(const cubin::Container &File,
                                     const CommandOptions &Options) {
  for (const char Suffix : {'a', 'f', '\0'})
    for (size_t Index = 0; Index < File.cubins().size(); ++Index) {
      const cubin::Container::Entry &E = File.cubins()[Index];
      if (E.Suffix != Suffix ||
          fmt::to_string(E.Architecture) != Options.Architecture)
        continue;
      std::string Bytes = File.cubin(Index);
      if (std::ranges::count(cubin::Cubin(Bytes).symbols(), Options.Symbol,
                             &cubin::Cubin::Symbol::Name) != 0)
        return Bytes;
    }
  return std::nullopt;
}

/// The driver compiles the newest PTX that the device can run.
std::optional<std::string> ptxIn(const std::string &Image,
                                 uint32_t Architecture) {
  if (!cubin::FatBinary::isOne(Image))
    return cubin::isElf(Image) ? std::nullopt : std::optional(Image);
  const cubin::FatBinary File(Image);
  std::map<std::pair<uint32_t, char>, size_t> Usable;
  for (size_t Index = 0; Index < File.images().size(); ++Index)
    if (const cubin::Image &I = File.images()[Index];
        I.IsPtx && (I.Suffix == 'a' ? I.Architecture == Architecture
                                    : I.Architecture <= Architecture))
      Usable[{I.Architecture, I.Suffix}] = Index;
  if (Usable.empty())
    return std::nullopt;
  const std::string Text = File.contentOf(Usable.rbegin()->second);
  return Text.substr(0, Text.find('\0'));
}

/// The driver does not give the cubin that it has compiled, but a ptxas of its
/// release makes the same. Nothing if there is none.
std::optional<std::string> compileAsDriver(const std::string &Image,
                                           const CommandOptions &Options) try {
  const std::optional<std::string> Ptx =
      ptxIn(Image, parseCount(Options.Architecture).value_or(0));
  const std::string Tool = findCudaTool("ptxas");
  if (!Ptx ||
      captureOutput({{Tool, "--version"}})
              .find("release " + Options.Release + ",") == std::string::npos)
    return std::nullopt;
  const TemporaryFolder Scratch;
  writeFile(Scratch.path() + "/in.ptx", *Ptx);
  const bool IsSpecific = Ptx->find(".target sm_" + Options.Architecture +
                                    "a") != std::string::npos;
  Subprocess Compiler{
      .Words = {Tool,
                "-arch=sm_" + Options.Architecture + (IsSpecific ? "a" : ""),
                "-lineinfo", "in.ptx", "-o", "out.cubin"},
      .Folder = Scratch.path()};
  for (const std::string_view Option : split(Options.PtxasOptions, ','))
    if (!Option.empty())
      Compiler.Words.emplace_back(Option);
  captureOutput(std::move(Compiler));
  return readFile(Scratch.path() + "/out.cubin");
} catch (const Error &) {
  return std::nullopt;
}

bool hasRegistersOfDriver(const std::string &Cubin,
                          const CommandOptions &Options) {
  const cubin::CubinEditor File(Cubin);
  return Options.Registers == 0 ||
         std::ranges::any_of(File.functions(),
                             [&](const cubin::CubinEditor::Function &F) {
                               return F.Name == Options.Symbol &&
                                      File.registers(F) == Options.Registers;
                             });
}

/// A cubin of clang_cf++ has its source lines by way of its listing.
void takePositions(const std::string &Bytes, profile::Listing &Into) {
  CubinFile File(Bytes);
  for (const auto &Unit : listingsIn(File.elf())) {
    if (std::ranges::count(Unit->Kernels, Into.Kernels.front().Name,
                           &profile::Kernel::Name) == 0)
      continue;
    Into.Unit = Unit->Unit;
    Into.Files = Unit->Files;
    Into.SourceFunctions = Unit->SourceFunctions;
    Into.Positions = Unit->Positions;
    for (profile::Function &F : Into.Functions) {
      const uint32_t Section = File.useFunction(F.Text.Unit);
      for (profile::Block &B : F.Blocks)
        for (uint32_t Offset = offsetOf(B);
             profile::Instruction &I : B.Instructions) {
          I.Position = File.lines().placeOf(Section, Offset, *Unit).Position;
          Offset += cubin::MachineInstructionBytes;
        }
    }
    return;
  }
}

/// A cache that cannot be written only costs time.
void keep(const std::string &Path, std::string_view Twin) try {
  namespace fs = std::filesystem;
  constexpr uint64_t MostBytes = uint64_t{1} << 30;
  replaceFile(Path, Twin);
  std::multimap<fs::file_time_type, std::pair<fs::path, uint64_t>,
                std::greater<>>
      ByUse;
  // Other processes add and remove files meanwhile.
  std::error_code Gone;
  for (const auto &Entry : fs::directory_iterator(parentFolder(Path), Gone))
    if (const auto Time = Entry.last_write_time(Gone); !Gone)
      if (const uint64_t Bytes = Entry.file_size(Gone); !Gone)
        ByUse.emplace(Time, std::pair(Entry.path(), Bytes));
  for (uint64_t Total = 0; const auto &[Time, File] : ByUse) {
    Total += File.second;
    if (Total > MostBytes)
      fs::remove(File.first, Gone);
  }
} catch (const Error &) {
  return;
}

} // namespace

void runRewrite(const CommandOptions &Options, Output &Out) {
  const std::string Image = readFile("/dev/stdin");
  const bool IsText = !cubin::isElf(Image) && !cubin::FatBinary::isOne(Image);
  if (!Options.Text.empty()) {
    if (!IsText)
      Out << replaceIn(cubin::Container(Image), Options);
    return;
  }
  std::optional<std::string> Cubin;
  if (!IsText &&
      (cubin::isElf(Image) || environment("CUDA_FORCE_PTX_JIT") != "1"))
    Cubin = cubinWith(cubin::Container(Image), Options);
  if (!Cubin) {
    Cubin = compileAsDriver(Image, Options);
    if (!Cubin || !hasRegistersOfDriver(*Cubin, Options))
      return;
  } else if (!hasRegistersOfDriver(*Cubin, Options)) {
    throw Error("the driver runs other machine code than its image gives");
  }
  Assemblers All;
  sass::Assembler &Tool = All.of(cubin::Cubin(*Cubin).architecture());
  std::optional<rewrite::MachineProbe> Probe;
  if (const std::string Folder = environment("CF_RUN_PROBE"); !Folder.empty())
    Probe = loadProbe(Folder, Tool);
  const auto *Wanted =
      std::ranges::find(rewrite::WatchNames,
                        Options.Collect.empty() ? "counts" : Options.Collect);
  const rewrite::MachineTwin Made = rewrite::rewriteKernel(
      *Cubin, Options.Symbol,
      {static_cast<rewrite::Watch>(Wanted - rewrite::WatchNames.begin()),
       Probe ? &*Probe : nullptr,
       [&](profile::Listing &Unit) { takePositions(*Cubin, Unit); }},
      Tool);
  const std::string Twin = rewrite::encodeTwin(Made);
  // Another nvdisasm may know what this one did not.
  if (!Options.Target.empty() &&
      (!Made.Cubin.empty() ||
       !profile::decodeListing(Made.Listing)
            .Kernels.front()
            .Refusal.ends_with("nvdisasm does not know")))
    keep(Options.Target, Twin);
  Out << Twin;
}

} // namespace cf::report
