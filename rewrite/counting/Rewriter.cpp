#include "rewrite/counting/Rewriter.h"

#include "isa/cubin/Excerpt.h"
#include "profile/format/ListingCodec.h"
#include "rewrite/counting/MachineListing.h"
#include "rewrite/counting/TwinCubin.h"
#include "rewrite/counting/Weaving.h"
#include "rewrite/cubin/Insertion.h"
#include "support/Strings.h"

namespace cf::rewrite {
namespace {

using cubin::CubinEditor;

const CubinEditor::Function &kernelIn(const CubinEditor &File,
                                      const std::string &Name) {
  for (const CubinEditor::Function &F : File.functions())
    if (F.IsKernel && F.Name == Name)
      return F;
  throw Refusal("its cubin lacks it");
}

/// Even a warning means that the hooks do not fit the code as we understand it.
void refuseOnProblem(const Messages &Problems) {
  for (const Messages::Message &M : Problems.All)
    if (M.Is != Messages::Note)
      throw Refusal("its rewritten code failed a check: " + M.Text);
}

/// Completes the listing too.
MachineTwin makeTwin(const std::string &Excerpt, const CubinEditor &File,
                     const KernelCode &Code, const TwinRequest &Asked,
                     double LeastWeight, profile::Listing &Unit,
                     sass::Assembler &Tool) {
  const CubinEditor::Function &Kernel = Code.Sections.front().Of;
  const std::optional<uint32_t> Registers = File.registers(Kernel);
  if (!Registers)
    throw Refusal("its cubin does not give its registers");
  MachineTwin Twin;
  const HookPlan Plan(Code, Asked.Wanted, Asked.Probe, Unit, Twin);
  const Homes Where(Code, Plan, LeastWeight, Twin);
  WovenCode Woven =
      weaveHooks(Code, Plan, Where, *Registers, placeOfParameter(File, Kernel));
  shareConstants(File, Code, Woven.Sections, Tool, Twin);
  Messages Problems;
  assemble(File, Woven.Sections, Tool, Problems);
  refuseOnProblem(Problems);
  const Inserted Result = insert(Excerpt, Woven.Sections, Problems);
  refuseOnProblem(Problems);
  makeTwinCubin(Result.Bytes, Code, Woven.SpillBytes, Twin);
  return Twin;
}

MachineTwin rewrite(const std::string &Cubin, const CubinEditor &Whole,
                    const CubinEditor::Function &Kernel, TwinRequest Asked,
                    profile::Listing &Unit, sass::Assembler &Tool) {
  if (Whole.Elf.Header.e_type != llvm::ELF::ET_EXEC)
    throw Refusal("its cubin is not linked");
  const auto Reached = cubin::functionsNamedFrom(Whole, Kernel);
  for (const CubinEditor::Function &F : Reached)
    if (isOfDeviceRuntime(F.Name))
      throw Refusal("it uses NVIDIA's device runtime, which is closed");
  const std::string Excerpt = cubin::excerptOf(Whole, Reached);
  const CubinEditor File(Excerpt);
  const KernelCode Code(File, extract(File,
                                      cubin::functionsNamedFrom(
                                          File, kernelIn(File, Kernel.Name)),
                                      Tool, Editable::Offsets));
  checkAddressTable(Whole, Code);
  Unit = listMachineCode(Code, Cubin);
  if (Asked.Locate)
    Asked.Locate(Unit);
  Unit.Kernels.front().ParameterCount = Whole.parameters(Kernel).size();

  std::string WhyUnwatched;
  // A counter in memory needs registers, which the code may not leave.
  for (double LeastWeight = ColdWeight;; LeastWeight = 0)
    try {
      profile::Listing Planned = Unit;
      MachineTwin Twin =
          makeTwin(Excerpt, File, Code, Asked, LeastWeight, Planned, Tool);
      Twin.WhyUnwatched = std::move(WhyUnwatched);
      Unit = std::move(Planned);
      return Twin;
    } catch (const Refusal &Why) {
      if (LeastWeight != 0)
        continue;
      if (Asked.Wanted <= Watch::Counts)
        throw;
      Asked.Wanted = Watch::Counts;
      WhyUnwatched = Why.what();
    }
}

} // namespace

bool isOfDeviceRuntime(std::string_view Symbol) {
  return isAmong(Symbol, "__cudaCDP* __cudaDeviceSynchronize* _Z24cnprt*") ||
         Symbol.find("_cuda_device_runtime_cu_") != std::string_view::npos;
}

MachineTwin rewriteKernel(const std::string &Cubin, const std::string &Kernel,
                          const TwinRequest &Asked, sass::Assembler &Tool) {
  profile::Listing Unit = profile::refusedListing(Kernel, {});
  MachineTwin Twin;
  try {
    const CubinEditor Whole(Cubin);
    const CubinEditor::Function &Found = kernelIn(Whole, Kernel);
    Twin = rewrite(Cubin, Whole, Found, Asked, Unit, Tool);
  } catch (const Refusal &Why) {
    Unit.Kernels.front().Refusal = Why.what();
  } catch (const FormatError &Why) {
    Unit.Kernels.front().Refusal = Why.what();
  }
  Unit.IsMachineCode = true;
  Unit.Target = "sm_" + std::to_string(Tool.architecture());
  Twin.Listing = profile::encodeListing(Unit);
  return Twin;
}

} // namespace cf::rewrite
