#include "driver/plan/GpuBackend.h"

#include "abi/CacheMode.h"
#include "driver/plan/ClangCommands.h"

#include <algorithm>

namespace cf::driver {
namespace {

/// The flags that clang itself would give ptxas, then the user's.
Arguments ptxasFlags(const Request &R) {
  Arguments Words = {"-m64"};
  if (R.DeviceDebug == DebugInfo::Full)
    Words += {"-g", "--dont-merge-basicblocks", "--return-at-end"};
  else if (isAmong(R.DeviceLevel, "0 1"))
    Words.push_back("-O" + R.DeviceLevel);
  else
    Words.push_back(isAmong(R.DeviceLevel, "2 s z g") ? "-O2" : "-O3");
  // -lineinfo leads from machine instructions to the listing. The PTX needs no
  // line directives for it, and the machine code stays the same.
  if (R.DeviceDebug == DebugInfo::Lines ||
      (R.DeviceDebug == DebugInfo::None && !R.Plain))
    Words.push_back("-lineinfo");
  if (R.Relocatable)
    Words.push_back("-c");
  if (!R.FuseMultiplyAdd.value_or(true) &&
      join(R.Ptxas, " ").find("-fmad") == std::string::npos)
    Words += {"--fmad", "false"};
  // ptxas warns of a level that is given twice.
  if (std::ranges::any_of(R.Ptxas, [](const std::string &Word) {
        return isAmong(Word, "-O* --opt-level*");
      }))
    std::erase_if(Words, [](const auto &W) { return W.starts_with("-O"); });
  return Words += R.Ptxas;
}

/// The flags with which the CUDA driver is to assemble embedded PTX. Its linker
/// needs to know if that is not a whole program.
Arguments driverFlags(const Request &R) {
  if (R.Defaults != Dialect::Nvcc)
    return R.Relocatable ? Arguments{"--compile-only"} : Arguments{};
  Arguments Words;
  for (const std::string &Word : ptxasFlags(R)) {
    // The defaults, and what is about messages, which would cover the twins.
    if (isAmong(Word, "-m64 -O3 -lineinfo -v --verbose -Werror "
                      "--warning-as-error -warn-* --warn-*"))
      continue;
    if (!Words.empty() && Words.back() == "--maxrregcount")
      Words.back() = "-maxrregcount=" + Word;
    else
      Words.push_back(Word == "-c" ? "--compile-only" : Word);
  }
  return Words;
}

bool bypassesL1(const Request &R) {
  const std::string Flags = join(R.Ptxas, "=");
  return std::ranges::any_of(
      split("lcm=cg lcm=cv load-cache=cg load-cache=cv", ' '),
      [&](std::string_view Flag) {
        return Flags.find(Flag) != std::string::npos;
      });
}

std::string imageFlag(const std::string &Kind, Architecture A,
                      const std::string &File) {
  return fmt::format("--image3=kind={},sm={},file={}", Kind, A.version(), File);
}

} // namespace

std::string GpuBackend::makePtx(const CudaUnit &Unit, const Arguments &Command,
                                Architecture For) {
  std::string Ptx =
      P.temporary(fmt::format("{}.compute_{}.ptx", Unit.Stem, For.version()));
  P.add(concat({Command, {"-S", "-o", Ptx}}));
  if (!R.Plain && bypassesL1(R))
    P.afterwards([Ptx, Id = Unit.Id] {
      writeOutput(Ptx,
                  fmt::format(".visible .global .b8 {}{};\n",
                              abi::BypassesL1Prefix, Id),
                  /*Append=*/true);
    });
  return Ptx;
}

std::string GpuBackend::makePortablePtx(const CudaUnit &Unit) {
  const std::string Ptx = makePtx(Unit, Unit.PortableCommand, Unit.Portable);
  Command &Compile = P.Commands.back();
  // For a virtual architecture, ptxas only checks its input.
  Compile.Check = {ptxas(), "-arch=compute_" + Unit.Portable.version(), Ptx};
  if (R.Relocatable)
    Compile.Check.push_back("-c");
  return Compile.Provides = imageFlag("ptx", Unit.Portable, Ptx);
}

std::string GpuBackend::ptxas() const {
  return R.PtxasProgram.empty() ? I.Cuda.tool("ptxas") : R.PtxasProgram;
}

void GpuBackend::assemble(const CudaUnit &Unit, size_t Image,
                          const std::string &Ptx, Architecture Chip,
                          const std::string &Output) {
  Arguments Words = {ptxas()};
  Words += ptxasFlags(R);
  Words += {"--gpu-name", Chip.name(), "-o", Output, Ptx};
  P.Commands.push_back({Words, Unit.PlainDeviceCommands[Image]});
}

void GpuBackend::makeCubin(const CudaUnit &Unit, const std::string &Output) {
  const DeviceImage &Image = Unit.Images.front();
  if (Image.MachineCode.size() != 1)
    throw Error("a cubin is for one real architecture, such as -arch=sm_80");
  assemble(Unit, 0, makePtx(Unit, Unit.DeviceCommands.front(), Image.Ptx),
           Image.MachineCode.front(), Output);
}

void GpuBackend::makeFatbin(const CudaUnit &Unit, const std::string &Output) {
  Arguments Words = {I.Cuda.tool("fatbinary"), "-64", "--create", Output};
  if (R.DeviceDebug == DebugInfo::Full)
    Words.push_back("-g");
  if (const Arguments Flags = driverFlags(R); !Flags.empty())
    Words.push_back("--cmdline=" + join(Flags, " "));
  if (R.Relocatable)
    Words.push_back("--device-c");
  for (size_t Index = 0; Index < Unit.Images.size(); ++Index) {
    const DeviceImage &Image = Unit.Images[Index];
    std::string Ptx = makePtx(Unit, Unit.DeviceCommands[Index], Image.Ptx);
    // It runs beside ptxas. Beside clang it would double the memory.
    if (!Unit.PortableCommand.empty() && Index + 1 == Unit.Images.size())
      Words.push_back(makePortablePtx(Unit));
    for (Architecture Chip : Image.MachineCode) {
      std::string Cubin = P.temporary(Unit.Stem + "." + Chip.name() + ".cubin");
      assemble(Unit, Index, Ptx, Chip, Cubin);
      Words.push_back(imageFlag("elf", Chip, Cubin));
    }
    if (Image.EmbedPtx)
      Words.push_back(imageFlag("ptx", Image.Ptx, Ptx));
  }
  P.add(Words += R.Fatbinary);
}

void GpuBackend::compile(const CudaUnit &Unit, const std::string &Action,
                         const std::string &Output) {
  std::string Fatbin = P.temporary(Unit.Stem + ".fatbin");
  makeFatbin(Unit, Fatbin);
  Arguments Words = Unit.HostCommand;
  P.add(Words += {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", Fatbin,
                  Action, "-o", Output});

  if (!R.Relocatable)
    return;
  for (const DeviceImage &Image : Unit.Images)
    for (Architecture Chip :
         Image.MachineCode.empty() ? std::vector{Image.Ptx} : Image.MachineCode)
      PlannedChips.push_back(Chip);
}

/// The objects say which chips to link for, so a link needs no -arch.
std::vector<Architecture>
GpuBackend::chipsToLink(const Arguments &Inputs) const {
  std::vector<Architecture> Chips = I.Survey(Inputs).UnlinkedChips;
  if (!PlannedChips.empty())
    Chips = PlannedChips;
  std::ranges::sort(Chips);
  Chips.erase(std::unique(Chips.begin(), Chips.end()), Chips.end());
  return Chips;
}

void GpuBackend::linkDeviceCodeFor(const std::vector<Architecture> &Chips,
                                   const Arguments &Inputs,
                                   const std::string &Output) {
  std::string Registrations = P.temporary("dlink.reg.c");
  std::string Embedded = P.temporary("dlink.fatbin.c");
  Arguments Fatbinary = {I.Cuda.tool("fatbinary"), "-64",
                         "--cmdline=--compile-only", "-link",
                         "--embedded-fatbin=" + Embedded};
  for (Architecture Chip : Chips) {
    std::string Cubin = P.temporary("dlink." + Chip.name() + ".cubin");
    Arguments Words = {I.Cuda.tool("nvlink"), "-m64", "--arch=" + Chip.name(),
                       "--register-link-binaries=" + Registrations};
    if (R.DeviceDebug == DebugInfo::Full)
      Words.push_back("-g");
    Words +=
        concat({R.Nvlink, objectInputs(Inputs), {"-L" + I.Cuda.LibraryDir}});
    if (R.LinkDeviceRuntime)
      Words.push_back("-lcudadevrt");
    P.add(Words += {"-o", Cubin});
    Fatbinary.push_back(imageFlag("elf", Chip, Cubin));
  }
  P.add(Fatbinary);

  Arguments Stub = bareClang(I);
  P.add(Stub += {"-w", "-fPIC", "-isystem", I.Cuda.IncludeDir,
                 "-DFATBINFILE=\"" + Embedded + "\"",
                 "-DREGISTERLINKBINARYFILE=\"" + Registrations + "\"", "-I.",
                 "-D__NV_EXTRA_INITIALIZATION=", "-D__NV_EXTRA_FINALIZATION=",
                 "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__", "-x", "c++",
                 I.Cuda.tool("crt/link.stub"), "-c", "-o", Output});
}

void GpuBackend::linkDeviceCode(const Arguments &Inputs,
                                const std::string &Output) {
  std::vector<Architecture> Chips = chipsToLink(Inputs);
  // With nothing to link the object is still expected, and any chip will do.
  if (Chips.empty())
    Chips = {supportedArchitectures(I.Cuda.Version).front()};
  linkDeviceCodeFor(Chips, Inputs, Output);
}

Arguments GpuBackend::prepareLink(const Arguments &Inputs) {
  std::vector<Architecture> Chips = chipsToLink(Inputs);
  if (Chips.empty() || R.NoDeviceLink)
    return Inputs;
  Arguments Words = {P.temporary("dlink.o")};
  linkDeviceCodeFor(Chips, Inputs, Words.front());
  return Words += Inputs;
}

Arguments GpuBackend::runtimeFlags() const {
  Arguments Words;
  // Objects refer to the runtime weakly, which alone would not pull it in.
  if (!R.Plain)
    Words += {"-Wl,-u,__cf_register_unit", "-Wl,@" + I.LibraryDir + "/wrap.rsp",
              I.LibraryDir + "/libcounterflow_rt.a"};
  Words += {"-L" + I.Cuda.LibraryDir, "-L" + I.Cuda.LibraryDir + "/stubs"};
  if (R.LinkDeviceRuntime)
    Words.push_back("-lcudadevrt");
  // By path, since a -L of the user's may lead to another toolkit's.
  if (R.CudaRuntime != Cudart::None)
    Words.push_back(I.Cuda.LibraryDir + (R.CudaRuntime == Cudart::Static
                                             ? "/libcudart_static.a"
                                             : "/libcudart.so"));
  return Words += {"-lrt", "-lpthread", "-ldl"};
}

} // namespace cf::driver
