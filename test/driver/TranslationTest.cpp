// What each command line comes to, stage by stage.

#include "test/driver/FakeMachine.h"

#include <algorithm>
#include <gmock/gmock.h>

namespace cf::driver {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string stageOf(const Arguments &Words) {
  auto Has = [&](const char *Word) { return std::ranges::count(Words, Word); };
  if (fileName(Words[0]) != "clang++")
    return fileName(Words[0]);
  if (Has("--cuda-device-only"))
    return "device";
  if (Has("--cuda-host-only"))
    return "host";
  if (Has("/cuda/bin/crt/link.stub"))
    return "stub";
  auto Language = std::ranges::find(Words, "-x");
  return Language == Words.end() ? "link" : Language[1];
}

std::string stagesOf(const Plan &P) {
  Arguments Stages;
  for (const Command &C : P.Commands)
    Stages.push_back(stageOf(C.Words));
  return join(Stages, " ");
}

/// The commands of one stage, with a space around each word.
std::string commandsOf(const Plan &P, const std::string &Stage) {
  std::string Text;
  for (const Command &C : P.Commands)
    if (stageOf(C.Words) == Stage)
      Text += " " + quoteForShell(C.Words) + " ";
  return Text;
}

TEST(Translation, RunsTheRightStages) {
  const std::string Cuda = "device ptxas fatbinary host";
  const std::string Dlink = "nvlink fatbinary stub";
  const std::pair<const char *, std::string> Cases[] = {
      {"a.cu", Cuda + " link"},
      {"-c a.cu", Cuda},
      {"-S a.cu", Cuda},
      {"a.cu b.cpp c.c d.o", Cuda + " c++ c link"},
      {"-x cu a.cpp b.o", Cuda + " link"},
      {"a.cpp -x cu", Cuda + " link"},
      {"a.cpp -x cuda b.cpp -x none c.cpp -c", "c++ " + Cuda + " c++"},
      {"-ptx a.cu", "device"},
      {"-cubin a.cu", "device ptxas"},
      {"-fatbin a.cu", "device ptxas fatbinary"},
      {"--cuda-device-only -S a.cu", "device"},
      {"--cuda-device-only -c a.cu", "device ptxas"},
      {"--cuda-host-only -c a.cu", "host"},
      {"-E a.cu", "device"},
      {"-E --cuda-gpu-arch=sm_80 a.cu", "host"},
      {"-M a.cu", "device host"},
      {"-c -arch=sm_90a a.cu", "device " + Cuda},
      {"-c -gencode arch=compute_90a,code=sm_90a a.cu", Cuda},
      {"-ptx -arch=sm_90a a.cu", "device"},
      {"-fsyntax-only a.cu", "device host"},
      {"-dc a.cu", Cuda},
      {"-rdc=true a.cu", Cuda + " " + Dlink + " link"},
      {"-fgpu-rdc a.cu", Cuda + " " + Dlink + " link"},
      {"rdc.o", Dlink + " link"},
      {"-nodlink rdc.o", "link"},
      {"-dlink rdc.o", Dlink},
      {"-lib a.cu b.o", Cuda + " ar"},
      {"-run a.cu", Cuda + " link a.out"},
      {"-c -arch=compute_80 a.cu", "device fatbinary host"},
      {"-c -arch=compute_80 -code=sm_80,sm_90 a.cu",
       "device ptxas ptxas fatbinary host"},
      {"-c --offload-arch=sm_80,sm_90 a.cu", "device ptxas " + Cuda},
  };
  for (const auto &[Line, Stages] : Cases)
    EXPECT_EQ(stagesOf(planFor(Line)), Stages) << Line;
}

struct Expectation {
  const char *Flags;
  const char *Stage;
  /// Words that the stage gets in a row, or after `!` does not get.
  std::string_view Words;
};

// clang-format off
constexpr Expectation Expectations[] = {
  // Optimisation and debugging.
  {"", "device", "-O3"}, {"", "ptxas", "-O3"}, {"", "host", "!-O3"},
  {"-O0", "device", "-O3"}, {"-O0", "ptxas", "-O3"}, {"-O2", "device", "-O3"}, {"-O2", "host", "-O2"},
  {"-O0 --cf-defaults=clang", "device", "-O0"}, {"-O0 --cf-defaults=clang", "ptxas", "-O0"},
  {"-O2 --cuda-gpu-arch=sm_80", "device", "-O2"}, {"-O2 --cuda-gpu-arch=sm_80", "ptxas", "-O2"},
  {"-O0 --cuda-gpu-arch=sm_80 --cf-defaults=nvcc", "device", "-O3"},
  {"-Xarch_device -O0 --cf-defaults=nvcc", "device", "-O0"}, {"-Xarch_device -O0 -arch=sm_80", "ptxas", "-O0"},
  {"-O0 -arch=sm_80", "device", "-O3"}, {"-O0 -arch=sm_80", "host", "-O0"},
  {"-O0 -rdc=true --cuda-gpu-arch=sm_80", "device", "-O0"},
  {"-O 1", "host", "-O1"}, {"--optimize=1", "host", "-O1"}, {"-Os --cf-defaults=clang", "ptxas", "-O2"},
  {"-Xcompiler -O1", "host", "-O1"}, {"-Xcompiler -O1", "device", "-O3"},
  {"-Xarch_device -O1", "device", "-O1"}, {"-Xarch_device -O1", "host", "!-O1"},
  {"-Xptxas -O1", "ptxas", "!-O3"}, {"-Xptxas=-v,-dlcm=cg", "ptxas", "-v -dlcm=cg"},
  {"", "device", "-gline-tables-only -mllvm -cf-drop-line-tables"},
  {"", "host", "!-gline-tables-only"}, {"", "ptxas", "-lineinfo"},
  {"-g", "host", "-g"}, {"-g", "device", "!-g"}, {"-g", "ptxas", "!-g"},
  {"-g --cuda-gpu-arch=sm_80", "ptxas", "-O3 -lineinfo"},
  {"-g -O0 --cuda-gpu-arch=sm_80", "ptxas", "-g --dont-merge-basicblocks"},
  {"-G", "device", "-O0"}, {"-G", "ptxas", "-g"}, {"-G", "host", "!-g"},
  {"-G -dopt on", "device", "-O3"},
  {"-lineinfo", "ptxas", "-lineinfo"}, {"-lineinfo", "link", "!-lineinfo"},
  {"-lineinfo", "device", "!-cf-drop-line-tables"},
  {"-maxrregcount=32", "ptxas", "--maxrregcount 32"}, {"--maxrregcount 32", "ptxas", "--maxrregcount 32"},

  // Precision: nvcc's unless the line can only be clang's.
  {"", "device", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"-arch=sm_80", "device", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"--cuda-gpu-arch=sm_80", "device", "!-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"--cuda-gpu-arch=sm_80 -cudart shared", "device", "!-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"--cuda-gpu-arch=sm_80 -lineinfo", "device", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"--cuda-gpu-arch=sm_80 --cf-defaults=nvcc", "device", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"--cf-defaults=clang", "device", "!-nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
  {"", "host", "-Xarch_host -fwrapv"}, {"b.c", "c", "-fwrapv"}, {"--cuda-gpu-arch=sm_80", "host", "!-fwrapv"},
  {"-prec-sqrt=false", "device", "-nvptx-prec-sqrtf32=false"},
  {"-prec-div false", "device", "-nvptx-prec-divf32=1"},
  {"--ftz=true", "device", "-fgpu-flush-denormals-to-zero"},
  {"-fmad=false", "device", "-ffp-contract=off"}, {"-fmad=false", "ptxas", "--fmad false"},
  {"-use_fast_math", "device", "-fgpu-flush-denormals-to-zero -mllvm -nvptx-prec-divf32=0"},
  {"-use_fast_math", "host", "!-fgpu-approx-transcendentals"},
  {"-ftz=false --use_fast_math", "device", "!-fgpu-flush-denormals-to-zero"},
  {"-Xcompiler -ffast-math", "device", "!-ffast-math"},

  // Lists and spellings.
  {"-DA=1,B", "host", "-DA=1 -DB"}, {"-D A", "device", "-DA"}, {"--define-macro=A", "host", "-DA"},
  {"-DSIZES=1,2", "host", "-DSIZES=1,2"}, {"'-DF(a,b)=a'", "host", "'-DF(a,b)=a'"},
  {"'-DT=a\\,b'", "host", "-DT=a,b"}, {"--cuda-gpu-arch=sm_80 -DT=a,b", "host", "-DT=a,b"},
  {"-Ix,y", "device", "-I x -I y"}, {"-I=x", "host", "-I x"}, {"'-Ia b'", "host", "-I 'a b'"},
  {"-isystem=x", "host", "-isystem x"}, {"--pre-include x.h", "device", "-include x.h"},
  {"--std c++14", "device", "-std=c++14"}, {"-std=c++14 b.c", "c", "!-std=c++14"},
  {"-std=c99 b.c", "c", "-std=c99"}, {"-std=c99 b.c", "host", "!-std=c99"},
  {"-Xcompiler -fPIC,-fno-strict-aliasing", "host", "-fPIC -fno-strict-aliasing"},
  {"-Xcompiler '-fPIC -DX'", "device", "-DX"}, {"-Xcompiler=-fPIC", "device", "!-fPIC"},
  {"-Xcompiler -Wl,-rpath,/x", "link", "-Wl,-rpath,/x"}, {"-Xcompiler -m32", "host", "-m32"},
  {"-Xlinker -rpath,/x", "link", "-Xlinker -rpath -Xlinker /x"},
  {"-Werror", "device", "-Werror"}, {"-Werror all-warnings", "host", "-Werror"},
  {"-Werror=cross-execution-space-call", "host", "!-Werror=cross-execution-space-call"},
  {"-Werror=shadow", "host", "-Werror=shadow"},
  {"-t0 --threads 4 -m64", "host", "!-t0"},
  {"--default-stream per-thread", "host", "-Xclang -fgpu-default-stream=per-thread"},
  {"-fgpu-default-stream=per-thread", "host", "-Xclang -fgpu-default-stream=per-thread"},
  {"-default-stream=per-thread b.cpp", "c++", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"},
  {"-default-stream legacy", "host", "!-fgpu-default-stream=per-thread"},
  {"-fsanitize=address", "link", "-fsanitize=address"}, {"-flto", "device", "!-flto"},
  {"-ftemplate-depth 99", "device", "-ftemplate-depth=99"}, {"--ftemplate-depth=99", "host", "-ftemplate-depth=99"},
  {"-Xclang -foo", "device", "-Xclang -foo"},
  {"-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90", "host", "-D__CUDA_ARCH_LIST__=800,900"},
  {"--cf-arch=sm_90 -arch=all -gencode arch=compute_80,code=sm_80", "host", "-D__CUDA_ARCH_LIST__=900"},
  {"-arch=compute_75 -code=sm_75 --cf-arch sm_80,sm_90", "host", "-D__CUDA_ARCH_LIST__=800,900"},

  // gcc's flags.
  {"-Xcompiler -fno-tree-pre,-ftree-vectorize", "host", "!-fno-tree-pre"},
  {"-Xcompiler -fno-tree-pre,-ftree-vectorize", "host", "-ftree-vectorize"},
  {"-Xcompiler -fno-such-flag", "host", "-fno-such-flag"}, {"-Xcompiler -flto-partition=one", "host", "!-flto-partition=one"},
  {"-Xcompiler -fconstexpr-ops-limit=99", "device", "-fconstexpr-steps=99"},
  {"-Xcompiler -Wall", "device", "!-Wall"}, {"-Xcompiler -Wno-unused", "device", "-Wno-unused"},
  {"-Xcompiler -mcmodel=large", "device", "!-mcmodel=large"},

  // What the CUDA driver is to assemble PTX with.
  {"-dc -maxrregcount 40 -Xptxas -v,-O1", "fatbinary", "'--cmdline=--compile-only -maxrregcount=40 -O1'"},
  {"-Xptxas --fmad=false", "device", "-ffp-contract=off"},

  // Outputs and dependency files.
  {"", "link", "-o a.out"}, {"-c", "host", "-c -o a.o"}, {"-c -odir d", "host", "-o d/a.o"},
  {"-ptx", "device", "-S -o a.ptx"}, {"-dlink -rdc true", "stub", "-o a_dlink.o"},
  {"--cuda-device-only -S --cuda-gpu-arch=sm_80", "device", "-o a-cuda-nvptx64-nvidia-cuda-sm_80.s"},
  {"-c -MD -o d/x.o", "host", "-MD -MF d/x.d -MQ d/x.o"}, {"-c -MD", "device", "-MD -MF /t/device.d"},
  {"-c -MMD -MF x.dep -MT t", "host", "-MMD -MF x.dep -MT t"},
  {"-MD -o app", "host", "-MF app.d -MQ app"},
  {"--generate-dependencies", "host", "-M -MF /t/rule.d -MQ a.o"},
  {"-c -Wp,-MMD,x.dep", "host", "-MMD -MF x.dep"},
  {"-cuda", "host", "-E -o a.cu.cpp.ii"},
  {"d/a.cu", "link", "/t/a.o /t/2-a.o"},

  // Linking.
  {"", "link", "-Wl,-u,__cf_register_unit -Wl,@/cf/lib/wrap.rsp /cf/lib/libcounterflow_rt.a -L/cuda/lib"},
  {"-lcudart", "link", "/cuda/lib/libcudart_static.a -lrt -lpthread -ldl"}, {"-lcudart", "link", "!-lcudart"},
  {"/x/libcudart.so.13", "link", "!/x/libcudart.so.13"},
  {"-cudart shared", "link", "/cuda/lib/libcudart.so"}, {"--cudart=shared", "link", "!/cuda/lib/libcudart_static.a"},
  {"-cudart none", "link", "!/cuda/lib/libcudart_static.a"}, {"-cudart none -lcudart", "link", "-lcudart"},
  {"-lfoo,bar -L=x", "link", "-Wl,--start-group -lfoo -lbar -Lx /t/a.o -Wl,--end-group"},
  {"--cuda-gpu-arch=sm_80", "link", "!-Wl,--start-group"},
  {"-Xcompiler -fopenmp", "link", "/cf/lib/libcounterflow_omp.a -fopenmp=libgomp"}, {"-lgomp", "link", "-lgomp"},
  {"-Xcompiler -fopenmp -lgomp -lomp", "link", "!-lgomp"}, {"-fopenmp -lgomp --cuda-gpu-arch=sm_80", "link", "!-lgomp"},
  {"-shared", "link", "-shared"}, {"-r", "link", "!/cuda/lib/libcudart_static.a"},
  {"-rdc=true -arch=sm_90 -Wl,-z,now -lx", "nvlink", "-lx /t/a.o -L/cuda/lib -lcudadevrt"},
  {"-dc", "ptxas", "-c"}, {"rdc.o", "nvlink", "--arch=sm_86"},

  // The baseline.
  {"--cf-plain", "device", "-mllvm -cf-plain"},
  {"--cf-plain", "host", "-mllvm -cf-plain"},
  {"--cf-plain", "device", "!-gline-tables-only"},
  {"--cf-plain", "link", "!/cf/lib/libcounterflow_rt.a"},
};
// clang-format on

TEST(Translation, GivesEachStageItsFlags) {
  for (auto [Flags, Stage, Words] : Expectations) {
    SCOPED_TRACE(std::string(Flags) + " -> " + Stage);
    std::string Text = commandsOf(planFor(std::string(Flags) + " a.cu"), Stage);
    EXPECT_NE(Text, "");
    if (Words.starts_with('!'))
      EXPECT_THAT(Text,
                  Not(HasSubstr(" " + std::string(Words.substr(1)) + " ")));
    else
      EXPECT_THAT(Text, HasSubstr(" " + std::string(Words) + " "));
  }
}

TEST(Translation, NamesWhatItRefuses) {
  const std::pair<const char *, const char *> Cases[] = {
      {"", "no input files"},
      {"a.cu -arch", "missing value after -arch"},
      {"a.cu -arch=hopper", "'hopper' is not a GPU architecture"},
      {"a.cu -arch=sm_91", "unknown GPU architecture sm_91"},
      {"a.cu -gencode sm_80", "-gencode takes arch=compute_NN,code=sm_NN"},
      {"a.cu -gencode arch=compute_90,code=sm_80", "the newer compute_90"},
      {"a.cu -rdc=yes", "-rdc takes true or false, not 'yes'"},
      {"a.cu -cudart dynamic", "-cudart takes static or shared or none"},
      {"a.cu -optix-ir", "-optix-ir is not supported"},
      {"a.cu -use_fast_mat", "unknown option -use_fast_mat"},
      {"a.cu --cf-gpu", "unknown option --cf-gpu"},
      {"a.cu --cf-defaults=gcc", "clang or nvcc"},
      {"a.cu --cf-cpu --cf-plain", "cannot go with"},
      {"a.cu b.cu -c -o x.o", "cannot use -o"},
      {"a.cu -ptx -arch=all", "several architectures"},
      {"a.cu -cubin -arch=compute_80", "one real architecture"},
      {"a.cpp -ptx", "has no device code"},
      {"a.ptx", "not supported"},
  };
  for (const auto &[Line, Message] : Cases)
    EXPECT_THAT([&] { planFor(Line); },
                testing::ThrowsMessage<Error>(HasSubstr(Message)))
        << Line;
}

TEST(Translation, NamesWhatItIgnores) {
  EXPECT_THAT(planFor("a.cu -dlto -Xcicc -O1").Warnings,
              testing::ElementsAre(HasSubstr("-dlto"), HasSubstr("-Xcicc")));
}

Arguments unitsOf(const char *Line) {
  Arguments Units;
  for (const Command &C : planFor(Line).Commands)
    for (const std::string &Word : C.Words)
      if (Word.starts_with("-cf-unit="))
        Units.push_back(Word);
  return Units;
}

TEST(Translation, GivesEachFileAndFlagSetItsOwnUnit) {
  Arguments Units = unitsOf("a.cu d/a.cu");
  ASSERT_EQ(Units.size(), 4U);
  EXPECT_EQ(Units[0], Units[1]);
  EXPECT_EQ(Units[2], Units[3]);
  EXPECT_NE(Units[0], Units[2]);
  EXPECT_EQ(Units[0], unitsOf("-c a.cu -o b.o")[0]);
  EXPECT_NE(Units[0], unitsOf("a.cu -DDOUBLE")[0]);
  EXPECT_EQ(unitsOf("/x/a.cu -I/x/h -ffile-prefix-map=/x=.")[0],
            unitsOf("/y/a.cu -I/y/h -ffile-prefix-map=/y=.")[0]);
}

} // namespace
} // namespace cf::driver
