// Plans builds for the GPU, in the stages that nvcc has:
//
//   clang (device) -> ptxas -> fatbinary -> clang (host)
//   nvlink -> fatbinary -> clang (link.stub)        for relocatable code
//
// Objects therefore link with nvcc's, by either compiler.

#pragma once

#include "driver/plan/Backend.h"

namespace cf::driver {

class GpuBackend : public Backend {
public:
  using Backend::Backend;

  void compile(const CudaUnit &Unit, const std::string &Action,
               const std::string &Output) override;
  void linkDeviceCode(const Arguments &Inputs,
                      const std::string &Output) override;
  Arguments prepareLink(const Arguments &Inputs) override;
  Arguments runtimeFlags() const override;

  /// The machine code of a unit that has one image, for its first chip.
  void makeCubin(const CudaUnit &Unit, const std::string &Output);
  void makeFatbin(const CudaUnit &Unit, const std::string &Output);

private:
  std::string makePtx(const CudaUnit &Unit, const Arguments &Command,
                      Architecture For);
  /// Returns fatbinary's flag for it.
  std::string makePortablePtx(const CudaUnit &Unit);
  std::string ptxas() const;
  void assemble(const CudaUnit &Unit, size_t Image, const std::string &Ptx,
                Architecture Chip, const std::string &Output);
  void linkDeviceCodeFor(const std::vector<Architecture> &Chips,
                         const Arguments &Inputs, const std::string &Output);
  std::vector<Architecture> chipsToLink(const Arguments &Inputs) const;

  /// The chips of the relocatable objects that this plan itself makes.
  std::vector<Architecture> PlannedChips;
};

} // namespace cf::driver
