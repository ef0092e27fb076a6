// Turns a request into commands: which files are compiled how far, what their
// outputs are called, and how they are linked.

#include "driver/plan/Plan.h"

#include "driver/plan/CacheStamp.h"
#include "driver/plan/ClangCommands.h"
#include "driver/plan/Dependencies.h"
#include "driver/plan/GpuBackend.h"
#include "driver/plan/OpenMp.h"
#include "support/Descriptor.h"

#include <algorithm>
#include <cstdio>

namespace cf::driver {
namespace {

/// The backend adds these where they belong, in the form that -cudart asks for.
bool isCudaRuntime(const Request &R, const std::string &Word) {
  if (R.CudaRuntime == Cudart::None && !R.Cpu)
    return false;
  return isAmong(Word, "-lcudart -lcudart_static -lcudadevrt") ||
         isAmong(fileName(Word),
                 "libcudart.so* libcudart_static.a libcudadevrt.a");
}

class Planner {
public:
  Planner(const Request &R, const Installation &I, Plan &P)
      : R(R), I(I), P(P), Target(makeBackend(R, I, P)) {}

  void plan() {
    P.Warnings = R.Warnings;
    P.ForCpu = R.Cpu;
    if (std::ranges::any_of(R.Inputs, &Input::isCuda))
      Images = chooseImages(R, I, P.Warnings);
    if (R.Inputs.empty())
      askClang();
    else if (R.Wanted >= Goal::Object || R.Sides == Side::Device)
      compileEach();
    else
      combine(compileForLink());
  }

private:
  /// Questions such as -dumpversion and -print-search-dirs.
  void askClang() {
    if (R.Common.empty() && !R.Verbose)
      throw Error("no input files");
    Arguments Words = concat({bareClang(I), R.Common});
    if (R.Verbose)
      Words.push_back("-v");
    P.add(Words);
  }

  std::string outputOr(const std::string &Default) const {
    std::string Name = R.Output.empty() ? Default : R.Output;
    if (R.OutputFolder.empty() || Name.starts_with('/') || Name == "-")
      return Name;
    return R.OutputFolder + "/" + Name;
  }

  bool emitsIr() const { return std::ranges::count(R.Common, "-emit-llvm"); }

  void compileEach() {
    size_t Sources = std::ranges::count_if(R.Inputs, &Input::isSource);
    if (Sources == 0)
      throw Error("no source files to compile");
    if (Sources > 1 && !R.Output.empty())
      throw Error("cannot use -o when each of several files has an output");
    for (const Input &File : R.Inputs) {
      if (!File.isSource())
        continue;
      if (R.Wanted >= Goal::Check)
        inspect(File);
      else if (R.Sides == Side::Device ||
               (R.Wanted > Goal::Object && R.Wanted < Goal::Assembly))
        compileDeviceSide(File);
      else
        compileToFile(File);
    }
  }

  /// -fsyntax-only, -E and -M.
  void inspect(const Input &File) {
    std::vector<Arguments> All = {hostFileCommand(R, I, File)};
    std::vector<Arguments> Commands = All;
    if (File.isCuda()) {
      const CudaUnit Unit = describeUnit(R, I, File, Images);
      All = Unit.DeviceCommands;
      All.push_back(Unit.HostCommand);
      // nvcc's -E shows the device side, and clang's ends with the host's.
      bool Device = R.Sides == Side::Device ||
                    (R.Sides == Side::Both && R.Wanted == Goal::Preprocess &&
                     R.Defaults == Dialect::Nvcc);
      Commands = {Device ? Unit.DeviceCommands.back() : Unit.HostCommand};
      if (R.Wanted == Goal::Check && R.Sides == Side::Both)
        Commands.insert(Commands.begin(), Unit.DeviceCommands.back());
    }
    std::string Object = stem(File.Text) + ".o";
    if (!R.OutputFolder.empty())
      Object = R.OutputFolder + "/" + Object;
    DependencyFile Rule(R, P, Object);
    if (R.Sides == Side::Both && !Rule.flags().empty())
      for (Arguments Words : All)
        if (Words != Commands.back()) {
          Rule.watch(Words);
          P.add(Words += {"-w", "-E", "-o", "/dev/null"});
        }
    Commands.back() += Rule.flags();

    std::string Output = R.Wanted == Goal::Preprocess ? R.Output : "";
    if (!R.PreprocessedSuffix.empty())
      Output = outputOr(fileName(File.Text) + R.PreprocessedSuffix);
    for (Arguments &Words : Commands) {
      Words.push_back(R.Wanted == Goal::Check ? "-fsyntax-only" : "-E");
      P.add(Output.empty() ? Words : Words += {"-o", Output});
    }
    Rule.finish();
    if (R.Wanted == Goal::Preprocess && R.PreprocessedSuffix.empty())
      stampPreprocessed(R, I, P, File, All, Output.empty() ? "-" : Output);
  }

  /// -ptx, -cubin, -fatbin and --cuda-device-only.
  void compileDeviceSide(const Input &File) {
    if (!File.isCuda())
      throw Error("'" + File.Text +
                  "' has no device code; -x cu reads it as CUDA");
    bool Text = R.Wanted == Goal::Ptx || R.Wanted == Goal::Assembly;
    if (R.Wanted == Goal::Fatbin) {
      std::string Output = outputOr(stem(File.Text) + ".fatbin");
      CudaUnit Unit = describeUnit(R, I, File, Images);
      DependencyFile Rule(R, P, Output);
      addProbe(R, I, P, Rule, Unit);
      for (size_t Index = 0; Index + 1 < Images.size(); ++Index)
        Rule.watch(Unit.DeviceCommands[Index]);
      Rule.watch(Unit.PortableCommand);
      Unit.DeviceCommands.back() += Rule.flags();
      GpuBackend(R, I, P).makeFatbin(Unit, Output);
      return Rule.finish();
    }
    if (Images.size() > 1 && (!R.Output.empty() || R.Sides != Side::Device))
      throw Error("one output cannot hold the code of several architectures");
    for (const DeviceImage &Image : Images) {
      std::string Suffix = Text ? ".ptx" : ".cubin";
      if (R.Sides == Side::Device)
        Suffix =
            "-cuda-nvptx64-nvidia-cuda-" + Image.Ptx.name() + hostSuffix(Text);
      std::string Output = outputOr(stem(File.Text) + Suffix);
      CudaUnit Unit = describeUnit(R, I, File, {Image});
      Arguments &Words = Unit.DeviceCommands.front();
      DependencyFile Rule(R, P, Output);
      addProbe(R, I, P, Rule, Unit);
      Words += Rule.flags();
      if (Text || emitsIr())
        P.add(Words += {Text ? "-S" : "-c", "-o", Output});
      else
        GpuBackend(R, I, P).makeCubin(Unit, Output);
      Rule.finish();
    }
  }

  std::string hostSuffix(bool Text) const {
    if (emitsIr())
      return Text ? ".ll" : ".bc";
    return Text ? ".s" : ".o";
  }

  void compileToFile(const Input &File) {
    bool Text = R.Wanted == Goal::Assembly;
    std::string Output = outputOr(stem(File.Text) + hostSuffix(Text));
    compile(File, Text ? "-S" : "-c", Output, Output);
  }

  /// Made is what a dependency file calls the output.
  void compile(const Input &File, const std::string &Action,
               const std::string &Output, const std::string &Made) {
    DependencyFile Rule(R, P, Made);
    if (!File.isCuda()) {
      P.add(concat(
          {hostFileCommand(R, I, File), Rule.flags(), {Action, "-o", Output}}));
      return Rule.finish();
    }
    CudaUnit Unit = describeUnit(R, I, File, Images);
    Unit.HostCommand += Rule.flags();
    if (R.Sides == Side::Both) {
      addProbe(R, I, P, Rule, Unit);
      // Only the host's output can be IR; ptxas needs PTX.
      for (Arguments &Command : Unit.DeviceCommands)
        std::erase(Command, "-emit-llvm");
      std::erase(Unit.PortableCommand, "-emit-llvm");
      Rule.watchDeviceSide(Unit);
      Target->compile(Unit, Action, Output);
    } else {
      P.add(Unit.HostCommand += {Action, "-o", Output});
    }
    Rule.finish();
  }

  /// The linker's inputs, with an object in the place of each source.
  Arguments compileForLink() {
    Arguments Inputs;
    for (const Input &File : R.Inputs) {
      if (File.isSource()) {
        std::string Object = stem(File.Text) + ".o";
        Inputs.push_back(P.temporary(Object));
        compile(File, "-c", Inputs.back(), outputOr(Object));
      } else if (!isCudaRuntime(R, File.Text)) {
        Inputs.push_back(File.Text);
      }
    }
    return Inputs;
  }

  void combine(const Arguments &Inputs) {
    if (R.Wanted == Goal::Archive)
      return archive(Inputs);
    if (R.Wanted == Goal::DeviceLink)
      return Target->linkDeviceCode(Inputs, outputOr("a_dlink.o"));
    std::string Output = outputOr("a.out");
    link(Inputs, Output);
    if (R.Wanted == Goal::Run) {
      Arguments Words = {Output.starts_with('/') ? Output : "./" + Output};
      P.Commands.push_back({Words += R.RunArguments, {}, /*Foreign=*/true});
    }
  }

  void archive(const Arguments &Inputs) {
    std::string Output = outputOr("a.a");
    // ar would keep the members of an earlier build.
    P.StaleFiles.push_back(Output);
    Arguments Words = {
        R.ArchiverProgram.empty() ? I.Archiver : R.ArchiverProgram, "qcs"};
    Words += R.Archiver;
    Words.push_back(Output);
    for (const std::string &Word : Inputs)
      if (isAmong(extension(Word), ".o .obj"))
        Words.push_back(Word);
    P.add(Words);
  }

  void link(const Arguments &Inputs, const std::string &Output) {
    Arguments Words = concat({bareClang(I), R.Common, R.Host});
    if (R.Verbose)
      Words.push_back("-v");
    if (R.PartialLink) {
      Words += concat({{"-r", "-nostdlib"}, Inputs});
    } else {
      // nvcc links in one group, so its users need not order their libraries.
      bool Group = R.Defaults == Dialect::Nvcc &&
                   std::ranges::none_of(Inputs, [](const std::string &Word) {
                     return Word.find("-start-group") != std::string::npos;
                   });
      if (Group)
        Words.push_back("-Wl,--start-group");
      Words += Target->prepareLink(Inputs);
      if (Group)
        Words.push_back("-Wl,--end-group");
      Words += Target->runtimeFlags();
      linkOpenMp(R, I, Inputs, Words);
    }
    P.add(Words += {"-o", Output});
  }

  const Request &R;
  const Installation &I;
  Plan &P;
  std::unique_ptr<Backend> Target;
  std::vector<DeviceImage> Images;
};

} // namespace

void Plan::afterwards(const std::function<void()> &Step) {
  std::function<void()> &All = Commands.back().Afterwards;
  All = [Earlier = All, Step] {
    if (Earlier)
      Earlier();
    Step();
  };
}

void writeOutput(const std::string &Path, std::string_view Text, bool Append) {
  const bool IsOurs = isAmong(Path, "- /dev/stdout");
  std::FILE *Out =
      IsOurs ? stdout : std::fopen(Path.c_str(), Append ? "a" : "w");
  if (!Out)
    throwFileError("write", Path);
  const bool IsWhole =
      std::fwrite(Text.data(), 1, Text.size(), Out) == Text.size();
  if ((IsOurs ? std::fflush(Out) : std::fclose(Out)) != 0 || !IsWhole)
    throwFileError("write", Path);
}

std::string Plan::temporary(const std::string &Name) {
  // fatbinary's options are comma lists, and link.stub includes files by name.
  std::string Safe = Name;
  std::ranges::replace_if(
      Safe, [](char C) { return C == ',' || C == '"' || C == '\\'; }, '_');
  std::string Unique = Safe;
  for (unsigned Number = 2; std::ranges::count(Taken, Unique) > 0; ++Number)
    Unique = std::to_string(Number) + "-" + Safe;
  Taken.push_back(Unique);
  return TemporaryDir + "/" + Unique;
}

std::unique_ptr<Backend> makeBackend(const Request &R, const Installation &I,
                                     Plan &P) {
  if (R.Cpu)
    return makeCpuBackend(R, I, P);
  return std::make_unique<GpuBackend>(R, I, P);
}

Arguments runtimeFlags(const Request &R, const Installation &I) {
  Plan Unused("");
  return concat(
      {{I.openMpAdapter()}, makeBackend(R, I, Unused)->runtimeFlags()});
}

Plan makePlan(const Request &R, const Installation &I,
              const std::string &TemporaryDir) {
  Plan P(TemporaryDir);
  Request Settled = R;
  // Build files often give the link none of the compiler's flags.
  if (R.Wanted <= Goal::DeviceLink &&
      std::ranges::none_of(R.Inputs, &Input::isCuda)) {
    Arguments Words;
    for (const Input &File : R.Inputs)
      Words.push_back(File.Text);
    Settled.Cpu |= I.Survey(Words).HasCpuKernels;
  }
  Planner(Settled, I, P).plan();
  return P;
}

} // namespace cf::driver
