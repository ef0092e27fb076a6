#include "report/hardware/PptGpuHardware.h"

#include "isa/sass/Syntax.h"
#include "report/export/PptGpu.h"
#include "report/export/SassSpellings.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

constexpr std::string_view HardwareMark =
    "# Written by counterflow hardware.\n";

/// PPT-GPU's names of PTX operations, by unit. Those behind a colon take as
/// long as the measurement of that name.
constexpr UnitOpcodes PtxUnits[] = {
    {"iALU",
     "abs add addc and bar bfe bfi bfind brev clz cnot cvt cvta div:div "
     "dp2a dp4a exit fns lop3 mad mad24hi mad24lo madc max min mov mul "
     "mul24hi mul24lo neg not or popc prmt rem:rem ret sad selp set "
     "setp shf shfl shl shr sub subc xor"},
    {"fALU", "fabs fadd fcopysign fdiv:fdiv ffma fmad fmax fmin fmul fneg fsub "
             "ftestp"},
    {"SFU",
     "Fastfrcp Fastfrsqrt Fastfsqrt fcos fex2 flg2 frcp:frcp frsqrt fsin "
     "fsqrt:fsqrt ftanh"},
    {"hALU", "habs hex2 hfadd hfma hfmul hfsub hmax hmin hneg htanh"},
    {"dALU", "Fastddiv:ddiv dabs dadd ddiv:ddiv dfma dmad dmax dmin dmul dneg "
             "drcp:drcp drsqrt:dsqrt dsqrt:dsqrt dsub"},
    {"iTCU", "wmma"},
    {"hTCU", "hwmma"},
    {"BRA", "bra call"}};

class HardwareText {
public:
  explicit HardwareText(const MeasuredGpu &Measured) : Measured(Measured) {}

  std::string ofGpu(const std::string &Name) {
    open("uarch");
    put("gpu_name", pythonString(Measured.Name));
    put("gpu_arch", pythonString(Name));
    put("compute_capabilty", Measured.Architecture);
    comment("The device's attributes.");
    copy(Measured.Figures,
         "clockspeed dram_clockspeed num_SMs shared_mem_size l2_cache_size");
    comment(fmt::format("Measured. Half of one thread's loads hit in L2 up to "
                        "{} bytes.",
                        Measured.Figures.at("l2_measured_size")));
    copy(
        Measured.Figures,
        "num_INT_units_per_SM num_SP_units_per_SM num_DP_units_per_SM "
        "num_SF_units_per_SM l1_cache_size dram_th_bandwidth noc_th_bandwidth");
    comment("From the width of the bus: HBM's channels have 128 bits, and "
            "others 16.");
    const uint64_t Bus = Measured.Figures.at("bus_bits");
    const uint64_t Channels = Bus / (Bus >= 1024 ? 128 : 16);
    put("num_dram_channels", Channels);
    put("num_l2_partitions", 2 * Channels);
    comment("Assumed.");
    for (const char *Key :
         {"num_TC_units_per_SM", "num_BRA_units_per_SM", "num_TEX_units_per_SM",
          "num_warp_schedulers_per_SM"})
      put(Key, 4);
    put("num_LDS_units_per_SM", 32);
    put("num_inst_dispatch_units_per_SM", 1);
    put("l1_cache_bypassed", "False");
    put("l1_cache_line_size", 32);
    put("l1_cache_associativity", 64);
    put("l2_cache_line_size", 64);
    put("l2_cache_associativity", 16);
    put("warp_scheduling", pythonString("LRR"));
    return close();
  }

  std::string ofCapability() {
    open("cc_configs");
    comment("The device's attributes.");
    copy(
        Measured.Figures,
        "warp_size max_block_size max_registers_per_SM max_registers_per_block "
        "max_active_blocks_per_SM max_active_threads_per_SM");
    comment("As in CUDA's calculation of occupancy.");
    put("max_registers_per_thread", 255);
    put("register_allocation_size", 256);
    put("smem_allocation_size", Measured.Architecture >= 80 ? 128 : 256);
    return close();
  }

  std::string ofInstructions() {
    const auto &Cycles = Measured.Latencies;
    open("units_latency");
    comment("Measured, in cycles.");
    copy(Cycles, "iALU fALU hALU dALU SFU dSFU iTCU hTCU BRA shared_mem_access "
                 "const_mem_access local_mem_access l1_cache_access "
                 "l2_cache_access dram_mem_access atomic_operation "
                 "TB_launch_ovhd");
    comment("Taken to be those of other loads.");
    put("tex_cache_access", Cycles.at("l1_cache_access"));
    put("tex_mem_access", Cycles.at("dram_mem_access"));
    for (const auto &[Table, Units] :
         {std::pair("sass_isa", pptGpuUnits()), {"ptx_isa", PtxUnits}}) {
      Text += "}\n";
      open(Table);
      for (const auto &[Unit, Names] : Units)
        for (const std::string_view Entry : split(Names, ' '))
          if (const auto Parts = split(Entry, ':'); Parts.size() == 1)
            put(Entry, pythonString(Unit));
          else
            put(Parts[0], fmt::format("[{}, {}]", pythonString(Unit),
                                      Cycles.at(std::string(Parts[1]))));
    }
    return close();
  }

private:
  void open(const char *Table) { Text += fmt::format("\n{} = {{\n", Table); }
  std::string close() { return std::move(Text) + "}\n"; }
  void comment(std::string_view Words) {
    Text += fmt::format("    # {}\n", Words);
  }
  void put(std::string_view Key, const auto &Value) {
    Text += fmt::format("    \"{}\": {},\n", Key, Value);
  }
  void copy(const std::map<std::string, uint64_t> &From,
            std::string_view Keys) {
    for (const std::string_view Key : split(Keys, ' '))
      put(Key, From.at(std::string(Key)));
  }

  const MeasuredGpu &Measured;
  std::string Text{HardwareMark};
};

bool isForeign(const std::string &Path) {
  return exists(Path) && readFile(Path, HardwareMark.size()) != HardwareMark;
}

} // namespace

void writePptGpuHardware(const MeasuredGpu &Measured, std::string Name,
                         const std::string &Folder, Output &Out) {
  if (Name.empty())
    for (const std::string_view Word : split(Measured.Name, ' '))
      if (!isAmong(Word, "NVIDIA GeForce Tesla HBM*") && !Word.ends_with("GB"))
        std::ranges::copy_if(Word, std::back_inserter(Name),
                             sass::isWordCharacter);
  if (Name.empty() || !std::ranges::all_of(Name, sass::isWordCharacter))
    throw Error("--name takes letters, digits and underscores");
  const std::string OfGpu = fmt::format("{}/{}.py", Folder, Name);
  const std::string OfInstructions = fmt::format("{}/ISA/{}.py", Folder, Name);
  const std::string OfCapability =
      fmt::format("{}/compute_capability/{}.py", Folder, Measured.Architecture);
  for (const std::string &Path : {OfGpu, OfInstructions})
    if (isForeign(Path))
      throw Error(Path + " is not from an earlier run; give another --name");
  const auto Write = [&Out](const std::string &Path, const std::string &Text) {
    replaceFile(Path, Text);
    Out << "Wrote " << printable(Path) << "\n";
  };
  Write(OfGpu, HardwareText(Measured).ofGpu(Name));
  Write(OfInstructions, HardwareText(Measured).ofInstructions());
  if (isForeign(OfCapability))
    Out << "Kept " << printable(OfCapability) << "\n";
  else
    Write(OfCapability, HardwareText(Measured).ofCapability());
  Out << "Give ppt.py the option --config " << Name << "\n";
}

} // namespace cf::report
