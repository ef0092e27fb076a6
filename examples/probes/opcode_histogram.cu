// Prints, at exit, how often threads ran each opcode. One counter for each
// block is enough, since the host knows what a block holds.

#include <counterflow/probe.h>

using namespace cf::probe;

CF_COUNTER(BlockRuns);

#ifdef __CUDA_ARCH__

__device__ void countBlock(Site Here) { Here.count(BlockRuns); }
CF_HOOK(countBlock, at(Block));

#else

#include <map>
#include <string>

void show() {
  std::map<std::string, unsigned long long> Runs;
  for (const SiteInfo *Each : sites())
    for (unsigned Index = 0; Index < Each->Instructions; ++Index)
      Runs[Each->Opcodes[Index]] += totalOf(*Each, BlockRuns);
  for (const auto &[Opcode, Count] : Runs)
    if (Count != 0)
      printf("opcode %-28s %llu\n", Opcode.c_str(), Count);
}
CF_AT_EXIT(show);

#endif
