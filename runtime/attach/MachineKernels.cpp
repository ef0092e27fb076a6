#include "runtime/attach/MachineKernels.h"

#include "profile/format/ListingCodec.h"
#include "runtime/attach/IdleWait.h"
#include "runtime/attach/LoadedTwin.h"
#include "runtime/attach/Rewrites.h"
#include "runtime/attach/ServiceKernels.h"
#include "runtime/gpu/launch/CountedLaunch.h"
#include "runtime/gpu/twins/TwinChoice.h"
#include "runtime/link/EmbeddedKernels.h"
#include "support/Errors.h"
#include "support/Strings.h"

#include <algorithm>

namespace cf::runtime::gpu {
namespace {

/// Such as `ampere_sgemm_128x64_nn`: a chip, an operation, a tile and a layout.
bool isNamedForChip(std::string_view Symbol) {
  const std::vector<std::string_view> Words = split(Symbol, '_');
  const auto Has = [&](auto IsWanted) {
    return std::ranges::any_of(Words, IsWanted);
  };
  return isAmong(Words[0], "ampere turing volta") &&
         Has([](std::string_view Word) {
           return Word.ends_with("gemm") || Word.ends_with("cudnn");
         }) &&
         Has([](std::string_view Word) {
           return Word.find('x') != Word.npos &&
                  Word.find_first_not_of("0123456789x") == Word.npos;
         }) &&
         Has([](std::string_view Word) {
           return isAmong(Word, "nn nt nc tn tt tc cn ct cc lower upper v0 v1");
         });
}

/// Where a closed library is linked statically, only its kernels' names tell.
bool hasClosedName(std::string_view Symbol) {
  return isNamedForChip(Symbol) ||
         isAmong(Symbol, "_ZN6cublas* _ZN8cublasLt* _ZN5cudnn* _ZN8cusparse* "
                         "_ZN8cusolver* nvjet_* "
                         "_Z11regular_fftI* _Z10vector_fftI* "
                         "_Z13gen_sequencedI* _Z20generate_seed_pseudoI*") ||
         std::ranges::any_of(std::array{"cublasGemv", "cublasDotParams",
                                        "cublasSplitK", "cutensor_internal",
                                        "_xmma_", "cutlass_75_", "cutlass_80_",
                                        "ncclDevKernel"},
                             [&](const char *Part) {
                               return Symbol.find(Part) != Symbol.npos;
                             });
}

class MachineKernels final : public KernelSource {
public:
  explicit MachineKernels(const Context &Ctx)
      : Owner(Ctx.Owner), Embedded(makeEmbeddedKernels(Ctx)) {}

  KernelIdentity identify(CUfunction Function,
                          const std::string &Name) override;
  DeviceFunction loadCollector(const LoadedKernel &K) override {
    // That for machine code is loaded with the first twin.
    return K.Known.isMachineCode() ? DeviceFunction()
                                   : Embedded->loadCollector(K);
  }
  DeviceFunction loadTwin(const LoadedKernel &K, const char *Prefix) override {
    return Embedded->loadTwin(K, Prefix);
  }
  bool hasRoomyTwin(const LoadedKernel &K, const char *Prefix) override {
    return Embedded->hasRoomyTwin(K, Prefix);
  }
  bool areYieldsRemoved(const LoadedKernel &K) override {
    return Embedded->areYieldsRemoved(K);
  }
  std::shared_ptr<rewrite::ProgramAddresses>
  symbolsOf(const LoadedKernel &K) override {
    return Embedded->symbolsOf(K);
  }

  bool isProgramModule(CUmodule Module) override {
    const std::scoped_lock Lock(Mutex);
    const auto Found = Modules.find(Module);
    return Found == Modules.end() ? Embedded->isProgramModule(Module)
                                  : isGone(*Found);
  }
  void forgetProgramModules() override {
    Embedded->forgetProgramModules();
    const std::scoped_lock Lock(Mutex);
    std::erase_if(Modules, isGone);
  }
  void forgetAllModules() override {
    Embedded->forgetAllModules();
    const std::scoped_lock Lock(Mutex);
    Modules.clear();
  }

  /// For a selected kernel in machine code.
  rewrite::MachineTwin twinFor(const KnownKernel &Kernel) {
    const std::scoped_lock Lock(Mutex);
    return Made.at(&Kernel);
  }

private:
  static bool
  isGone(const std::pair<CUmodule const, std::shared_ptr<Image>> &M) {
    return !M.second || M.second->IsUnloaded;
  }

  Session &Owner;
  const std::unique_ptr<KernelSource> Embedded;
  std::mutex Mutex;
  /// Those with a kernel in machine code.
  std::map<CUmodule, std::shared_ptr<Image>> Modules;
  std::map<const KnownKernel *, rewrite::MachineTwin> Made;
};

KernelIdentity MachineKernels::identify(CUfunction Function,
                                        const std::string &Name) {
  const Settings &Config = Owner.settings();
  CUmodule Module = nullptr;
  if (!Function || driver().cuFuncGetModule(&Module, Function) != CUDA_SUCCESS)
    return {Owner.foreignKernel(Name), {}};
  const std::shared_ptr<Image> Code = images().find(Module, Function, Name);
  const bool IsClosed = Code && !Code->ClosedLibrary.empty();
  if (!Config.MachineLevel && !IsClosed)
    if (KernelIdentity Own = Embedded->identify(Function, Name); Own.Known.Info)
      return Own;

  std::string Refusal;
  if (IsClosed || hasClosedName(Name))
    Refusal = profile::ClosedCodeRefusal +
              (IsClosed ? std::string(Code->ClosedLibrary) + " is"
                        : "libraries are") +
              " never rewritten";
  else if (!Code || Code->bytes().empty())
    Refusal = "the loading of its code was not seen";
  rewrite::MachineTwin Twin;
  if (Refusal.empty() && Config.Counts &&
      Owner.foreignKernel(Name).MatchesFilter) {
    Twin = twinOf(*Code, Function, Name);
  } else {
    profile::Listing Unit = profile::refusedListing(
        Name, Refusal.empty() ? "it was not selected for counting" : Refusal);
    Unit.CodeHash = Refusal.empty() ? Code->hash() : 0;
    Twin.Listing = profile::encodeListing(Unit);
  }
  const KnownKernel *Known =
      Owner.loadKernel(std::exchange(Twin.Listing, {}), Name);
  const std::scoped_lock Lock(Mutex);
  Modules[Module] = Code;
  if (Known && Known->Selected)
    Made[Known] = std::move(Twin);
  return {Known ? *Known : Owner.foreignKernel(Name), {}};
}

class MachineInstrumenter final : public Instrumenter {
public:
  explicit MachineInstrumenter(Context &Ctx)
      : Ctx(Ctx), OfPtx(makeInstrumenter(Ctx)) {
    Ctx.Pending.addChannel(Ring);
  }

  std::shared_ptr<Twins> instrument(LoadedKernel &Kernel) override;
  /// Throws Error with the reason. Null while other kernels do not end.
  std::shared_ptr<const LoadedTwin> load(LoadedKernel &Kernel);

  /// Once a twin is loaded.
  [[nodiscard]] CUfunction renewer() const { return Services.Renewer; }

private:
  Context &Ctx;
  const std::unique_ptr<Instrumenter> OfPtx;
  RequestRing Ring{Ctx.Owner, Ctx.Stream};
  IdleWait Idle;
  std::once_flag HasServices;
  ServiceKernels Services;
  std::mutex Mutex;
  std::map<CUmodule, std::weak_ptr<const LoadedTwin>> Loaded;
};

/// Loads its one twin when that is first needed.
class MachineTwins final : public Twins {
public:
  MachineTwins(MachineInstrumenter &Loader, LoadedKernel &Kernel)
      : Loader(Loader), Kernel(Kernel) {
    Kernel.copyAttributes();
  }

  void prepare() override;
  bool start(CountedLaunch &Counted) override;

private:
  MachineInstrumenter &Loader;
  LoadedKernel &Kernel;
  std::mutex Mutex;
  /// Once this is set, the other two never change.
  std::atomic<bool> IsSettled{false};
  std::shared_ptr<const LoadedTwin> Twin;
  std::string Obstacle;
};

std::shared_ptr<Twins> MachineInstrumenter::instrument(LoadedKernel &Kernel) {
  if (!Kernel.Known.isMachineCode())
    return OfPtx->instrument(Kernel);
  return std::make_shared<MachineTwins>(*this, Kernel);
}

std::shared_ptr<const LoadedTwin>
MachineInstrumenter::load(LoadedKernel &Kernel) {
  const RelaxedCapture Relaxed;
  if (!Idle.await(Ctx))
    return nullptr;
  std::call_once(HasServices, [this] { Services = compileServiceKernels(); });
  Kernel.Publisher = Collector::of(Services.Collector);
  std::vector<CUmodule> Unused;
  if (const std::scoped_lock Lock(Mutex); driver().cuModuleUnload)
    std::erase_if(Loaded, [&](const auto &Entry) {
      return Entry.second.expired() && Unused.emplace_back(Entry.first);
    });
  for (CUmodule Module : Unused)
    driver().cuModuleUnload.ignoringFailure(Module);

  const auto Twin = std::make_shared<const LoadedTwin>(
      Kernel, static_cast<MachineKernels &>(*Ctx.Source).twinFor(Kernel.Known),
      Ring, Services.RingEnd);
  Kernel.addTwin(Twin->Code);
  Kernel.copyAttributes();
  const std::scoped_lock Lock(Mutex);
  Loaded[Twin->Module] = Twin;
  return Twin;
}

void MachineTwins::prepare() {
  if (IsSettled)
    return;
  const std::scoped_lock Lock(Mutex);
  try {
    if (!IsSettled)
      Twin = Loader.load(Kernel);
  } catch (const Error &Why) {
    Obstacle = Why.what();
  }
  IsSettled = Twin || !Obstacle.empty();
}

bool MachineTwins::start(CountedLaunch &Counted) {
  prepare();
  if (!IsSettled)
    Counted.Obstacle = "its twin cannot be loaded while other kernels run";
  else if (!Twin)
    Counted.Obstacle = Obstacle;
  else if (Twin->hasConstants() && !Counted.stream())
    Counted.Obstacle =
        "a graph cannot renew its twin's copy of __constant__ data";
  else if (Twin->hasConstants() &&
           Twin->renewConstants(Loader.renewer(), Counted.stream()) !=
               CUDA_SUCCESS)
    Counted.Obstacle = "its __constant__ data cannot be copied";
  if (!Counted.Obstacle.empty())
    return false;
  if (!Twin->whyUnwatched().empty())
    Counted.Warning = "only counts are taken, since " + Twin->whyUnwatched() +
                      ": " + Kernel.Known.Demangled;
  return Counted.tryTwin(Twin);
}

} // namespace

std::unique_ptr<KernelSource> makeMachineKernels(const Context &Ctx) {
  return std::make_unique<MachineKernels>(Ctx);
}

std::unique_ptr<Instrumenter> makeMachineInstrumenter(Context &Ctx) {
  return std::make_unique<MachineInstrumenter>(Ctx);
}

} // namespace cf::runtime::gpu
