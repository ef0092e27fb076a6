// `counterflow rewrite` is no command for users. The attached library runs it
// with an image on standard input (runtime/attach/Rewrites.cpp), and gets a twin
// or an edited image on standard output, or nothing if the image has no such code.

#include "isa/cubin/FatBinary.h"
#include "report/commands/CubinFiles.h"
#include "rewrite/counting/Rewriter.h"
#include "support/FileSystem.h"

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
        for (uint32_t Offset = offsetOf(B); profile::Instruction &I : B.Instructions) {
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
  std::multimap<fs::file_time_type, std::pair<fs::path, uint64_t>, std::greater<>> ByUse;
  // Other processes add and remove files meanwhile.
  std::error_code Gone;
  for (const auto &Entry : fs::directory_iterator(parentFolder(Path), Gone))
    if (const auto Time = Entry.last_write_time(Gone); !Gone)
      if (const uint64_t Bytes = Entry.file_size(Gone); !Gone)
        ByUse.emplace(Time, std::pair(Entry.path(), Bytes));
  for (uint64_t Total = 0; const auto &[Time, File] : ByUse)
    if ((Total += File.second) > MostBytes)
      fs::remove(File.first, Gone);
} catch (const Error &) {
  return;
}

} // namespace

void runRewrite(const CommandOptions &Options, Output &Out) {
  std::string Image = readFile("/dev/stdin");
  if (!cubin::isElf(Image) && !cubin::FatBinary::isOne(Image))
    return;
  const cubin::Container File(std::move(Image));
  if (!Options.Text.empty()) {
    Out << replaceIn(File, Options);
    return;
  }
  const std::optional<std::string> Cubin = cubinWith(File, Options);
  if (!Cubin)
    return;
  const cubin::CubinEditor Read(*Cubin);
  for (const cubin::CubinEditor::Function &F : Read.functions())
    if (F.Name == Options.Symbol && Options.Registers != 0 && Read.registers(F) != Options.Registers)
      throw Error("the driver runs other machine code than its image gives");
  using rewrite::Watch;
  const std::string Twin = rewrite::encodeTwin(rewrite::rewriteKernel(
      *Cubin, Options.Symbol,
      Options.Collect == "memory"  ? Watch::Memory
      : Options.Collect == "warps" ? Watch::Branches
                                   : Watch::Nothing,
      Assemblers().of(Read.architecture()),
      [&](profile::Listing &Unit) { takePositions(*Cubin, Unit); }));
  if (!Options.Target.empty())
    keep(Options.Target, Twin);
  Out << Twin;
}

} // namespace cf::report
