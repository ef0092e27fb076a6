// Writes an output folder for the listing of Sample.h, as a program would.
//
//   write_sample FOLDER [active=20] [launches=1] [rank=N] [path=SOURCE]
//                [kernels=N] [padding=N] [append] [cpu] [edited] [faulted]
//                [foreign] [killed] [library] [sampled] [slowing] [varied]

#include "profile/format/ListingCodec.h"
#include "profile/format/OutputFolder.h"
#include "profile/format/ProfileWriter.h"
#include "test/profile/Sample.h"

#include <cstdio>
#include <map>

using namespace cf;
using namespace cf::profile;
using namespace cf::test;

namespace {

class Settings {
public:
  explicit Settings(std::span<char *> Words) {
    for (const std::string Word : Words)
      Values[Word.substr(0, Word.find('='))] = Word.substr(Word.find('=') + 1);
  }
  [[nodiscard]] bool has(const char *Name) const {
    return Values.contains(Name);
  }
  [[nodiscard]] const std::string &text(const char *Name) const {
    return Values.at(Name);
  }
  [[nodiscard]] uint64_t number(const char *Name, uint64_t Default) const {
    return has(Name) ? std::stoull(text(Name)) : Default;
  }

private:
  std::map<std::string, std::string> Values;
};

Listing makeListing(const Settings &Given) {
  Listing L = sampleListing();
  if (Given.has("path"))
    L.Unit = L.Files[0].Path = Given.text("path");
  if (Given.has("edited")) {
    // Everything moves down by a line, and the loop's body is rewritten.
    std::string &Text = L.Files[0].Text;
    Text.replace(Text.find("twice(X[I])"), 5, "again");
    Text.insert(0, "// A new first line.\n");
    for (SourcePosition &P : L.Positions)
      P.Line += P.File == 0;
    L.Functions[0].Blocks[2].Instructions.insert(
        L.Functions[0].Blocks[2].Instructions.begin(),
        {"", "mov.b32", "%r9, 0", 10});
  }
  // Ahead of the loop, and on the line of its body.
  std::vector<Instruction> &Ahead = L.Functions[0].Blocks[1].Instructions;
  Ahead.insert(Ahead.end(), Given.number("padding", 0),
               {"", "mov.b32", "%r9, 0", 10});
  // Further kernels are copies of the first, and follow it.
  for (uint64_t Copy = 1; Copy < Given.number("kernels", 1); ++Copy) {
    Kernel K = L.Kernels[0];
    K.Name = "_Z5scaleILi" + std::to_string(Copy) + "EEvPfi";
    if (Given.has("library"))
      K.Name = "_ZN3cub37DeviceSegmentedReduceSingleTileKernelINS_6PolicyIfEE"
               "20SomeFunctorOfTheUserLi" +
               std::to_string(Copy) + "EEEvPfi";
    K.Functions[0] = L.Functions.size();
    L.Functions.push_back(L.Functions[0]);
    L.Functions.back().Name = K.Name;
    L.Kernels.insert(L.Kernels.end() - 1, K);
  }
  return L;
}

void addLaunches(ProfileWriter &Writer, const Settings &Given) {
  const ListingId Unit = Writer.addListing(encodeListing(makeListing(Given)));
  const uint64_t Kernels = Given.number("kernels", 1);
  const uint64_t Active = Given.number("active", 20);
  const bool IsVaried = Given.has("varied");
  const Sampling Mode =
      Given.has("sampled") ? Sampling::MiddleCta : Sampling::AllThreads;
  uint64_t Number = 0;
  for (uint64_t Left = Given.number("launches", 1); Left != 0; --Left) {
    Launch L = sampleLaunch(++Number);
    L.Kernel = Writer.addKernel(Unit, (Number - 1) % Kernels, {16, 0, 0});
    L.Mode = Mode;
    // Each launch takes longer than the one before, and has fewer threads at
    // work.
    const bool IsSlowing = Given.has("slowing");
    L.DurationNs *= IsSlowing ? Number * Number : 1;
    if (Number == 1) {
      const auto Trace = Writer.beginTrace(Number, L.Kernel);
      Trace->append(sampleTrace());
      Trace->finish();
    }
    Writer.addLaunch(L, sampleCounters(IsVaried    ? Number % 33
                                       : IsSlowing ? Active / Number
                                                   : Active));
  }
  if (Given.has("foreign")) {
    Launch L = sampleLaunch(++Number);
    L.Kernel = Writer.addForeignKernel("=gemm,\"x\"");
    L.Status = LaunchStatus::Untouched;
    Writer.addLaunch(L, {}, "another compiler built it");
  }
  if (Given.has("faulted")) {
    Launch L = sampleLaunch(++Number);
    L.Status = LaunchStatus::Faulted;
    Writer.addLaunch(L, {}, "illegal address");
  }
}

} // namespace

int main(int Count, char **Arguments) {
  const Settings Given({Arguments + 2, Arguments + Count});
  RunInfo Run;
  Run.Where = Given.has("cpu") ? Backend::Cpu : Backend::Gpu;
  Run.Command = {"./sample", "1"};
  Run.Host = "node";
  Run.Pid = 42;
  Run.Rank = Given.number("rank", NoRank);
  Run.StartUnixNs = 86'400'000'000'000;
  Run.Collect = "counts,trace";

  WriterOptions Options;
  Options.Folder = resolveOutputFolder(Arguments[1], Run);
  Options.Append = Given.has("append");
  Options.OnError = [](const std::string &Message) {
    std::puts(Message.c_str());
  };
  ProfileWriter Writer(Options, Run);
  Writer.addDevice({0, "Paper GPU", 90, 1});
  addLaunches(Writer, Given);
  Writer.endRun(!Given.has("killed"));
  return 0;
}
