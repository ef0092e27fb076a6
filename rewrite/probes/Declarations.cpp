#include "rewrite/probes/Declarations.h"

#include "support/Bytes.h"
#include "support/Demangle.h"
#include "support/Strings.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace cf::rewrite {

using namespace probe::abi;
using probe::Where;

void SiteFacts::setShape(unsigned Index, probe::Type Of, uint64_t Bytes) {
  if (Index <= MostOperands && Bytes <= WordsOfValue * sizeof(uint32_t))
    Shapes |= (Bytes << TypeBits | static_cast<unsigned>(Of)) << 8 * Index;
}

void SiteFacts::setAccess(const ptx::Transfer &Moved) {
  using enum ptx::MemorySpace;
  Is = Moved.What == ptx::Access::Load    ? probe::Load
       : Moved.What == ptx::Access::Store ? probe::Store
                                          : probe::Atomic;
  Space = Moved.Space == Global   ? probe::Global
          : Moved.Space == Shared ? probe::Shared
          : Moved.Space == Local  ? probe::Local
          : Moved.Space == Const  ? probe::Constant
                                  : probe::Generic;
  Width = Moved.Bytes.Factor;
}

ProbeHook::ProbeHook(std::string Given, std::string_view Where)
    : Name(std::move(Given)) {
  std::memcpy(static_cast<void *>(&At), Where.data(),
              std::min(Where.size(), sizeof At));
  const auto Refuse = [this](std::string_view Why) {
    throw Error(fmt::format("the hook {} {}", Name, Why));
  };
  if (At.When != Where::Before && (At.Classes & ~probe::Any) != 0)
    Refuse("is for KernelStart, KernelEnd or Block, which take at(), not "
           "after() or instead()");
  if (At.When != Where::Before && At.Classes == probe::Branch)
    Refuse("can only run before a branch");
  if (At.IsNarrowedTwice != 0)
    Refuse("has one of in(), opcodes(), kernels() and lines() twice");
  if (At.Spaces != 0 && (At.Classes & probe::Access) == 0)
    Refuse("names a space, which only Load, Store and Atomic have");
  try {
    if (*At.Kernels != 0)
      Kernels.emplace(At.Kernels);
  } catch (const Error &Why) {
    Refuse(fmt::format("has a bad pattern for kernels: {}", Why.what()));
  }
  // FILE, FILE:LINES or LINES.
  const std::string_view Place = trim(At.Lines);
  const size_t Colon = Place.rfind(':');
  const auto Range = split(Place.substr(Colon + 1), '-');
  const auto First = parseCount(trim(Range.front()));
  const auto Last = parseCount(trim(Range.back()));
  if (First && Last && Range.size() <= 2 && *First <= *Last) {
    File = Place.substr(0, Colon == Place.npos ? 0 : Colon);
    FirstLine = *First;
    LastLine = *Last;
  } else if (Colon == Place.npos) {
    File = Place;
  } else {
    Refuse(fmt::format("has the lines '{}'; write them as in app.cu:10-20",
                       Place));
  }
}

void ProbeHook::checkUses(const ProbeWords &Read,
                          const ProbeWords &Written) const {
  const auto Uses = [&](unsigned First, unsigned End) {
    return (((Read | Written) >> First) << (WordsEnd - End + First)).any();
  };
  const auto Require = [this](bool Holds, std::string_view What) {
    if (!Holds)
      throw Error(fmt::format("the hook {} asks for {}", Name, What));
  };
  using namespace probe;
  if (Uses(SiteSpace, SiteInstructions) || Uses(Address, Result))
    Require(At.Classes & Access,
            "an access's address, width or space, but runs at no Load, Store "
            "or Atomic");
  if (Uses(SiteInstructions, SiteShapes))
    Require(At.Classes & Block, "a block's instructions, but runs at no Block");
  if (Uses(Operand, ValuesEnd))
    Require(At.Classes & Any, "an operand, but runs at no instruction");
  if (Uses(Result, Operand)) {
    Require(At.When != Where::Before,
            "a result, which there is only after() or instead()");
    Require(At.Classes & Any & ~(Store | Branch),
            "a result, which stores and branches do not have");
  }
}

bool ProbeHook::selectsKernel(const std::string &Symbol) const {
  return !Kernels || Kernels->isFoundIn(demangled(Symbol));
}

bool ProbeHook::selectsLine(const profile::Listing &Unit,
                            uint32_t Position) const {
  for (; Position != 0; Position = Unit.Positions[Position].InlinedAt)
    if (const profile::SourcePosition &P = Unit.Positions[Position];
        P.Line >= FirstLine && P.Line <= LastLine &&
        (File.empty() ? !Unit.Files[P.File].IsSystem
                      : Unit.Files[P.File].Path == File ||
                            Unit.Files[P.File].Path.ends_with('/' + File)))
      return true;
  return false;
}

bool ProbeHook::selects(const SiteFacts &Site,
                        const profile::Listing &Unit) const {
  const std::string_view Opcode = Site.Opcode;
  // A generic address can lead anywhere but to the constants.
  const uint32_t Spaces = Site.Space == probe::Generic
                              ? probe::Global | probe::Shared | probe::Local
                              : Site.Space;
  return (At.Classes & Site.Is) != 0 &&
         (At.When != Where::After || Site.HasEnd) &&
         (At.When != Where::Instead || Site.IsReplaceable) &&
         (At.Spaces == 0 || (At.Spaces & Spaces) != 0) &&
         (*At.Opcodes == 0 || isAmong(Opcode, At.Opcodes) ||
          isAmong(Opcode.substr(0, Opcode.find('.')), At.Opcodes)) &&
         (*At.Lines == 0 || selectsLine(Unit, Site.Position));
}

std::optional<uint64_t> ProbeDeclarations::addVariable(const std::string &Name,
                                                       uint64_t Bytes,
                                                       std::string_view Start) {
  constexpr std::string_view OfHook = "__cf_where_";
  constexpr std::string_view OfCounter = "__cf_counter_";
  if (Name.starts_with(OfHook)) {
    Hooks.emplace_back(Name.substr(OfHook.size()), Start);
  } else if (Name.starts_with(OfCounter)) {
    // Its number + 1 is in its lowest byte.
    Counters.resize(std::max<size_t>(Counters.size(), Start.at(0)));
    if (!Counters[Start[0] - 1].empty())
      throw Error("its counters are not all in one namespace");
    Counters[Start[0] - 1] = Name.substr(OfCounter.size());
  } else {
    return Image.add(Name, Bytes, Start);
  }
  return std::nullopt;
}

profile::Probe ProbeDeclarations::describe(const std::string &Path) const {
  if (Hooks.empty())
    throw Error("it declares no hook with CF_HOOK");
  profile::Probe Made{Path, {}, Counters, encodeProbeImage(Image)};
  std::ranges::transform(Hooks, std::back_inserter(Made.Hooks),
                         &ProbeHook::Name);
  return Made;
}

std::array<uint32_t, Guard> addSite(profile::Listing &Unit, uint32_t Function,
                                    uint64_t Key, uint32_t Hook,
                                    const SiteFacts &Site) {
  std::vector<profile::ProbeSite> &All = Unit.Functions[Function].Sites;
  std::string Identity;
  ByteWriter{Identity}(Key, Function, All.size());
  const uint64_t Id = hashBytes(Identity) | 1;
  All.push_back({Id, Hook, Site.Is, Site.Position, Site.Block, Site.Opcode});
  return {static_cast<uint32_t>(Id),
          static_cast<uint32_t>(Id >> 32),
          Unit.Positions[profile::usersPosition(Unit, Site.Position)].Line,
          Site.Is,
          Site.Space,
          Site.Width,
          Site.Instructions,
          Site.Shapes};
}

profile::Tally &addSiteCounter(profile::Function &F, profile::ProbeSite &Site,
                               uint32_t Counter) {
  if (Site.Counters.empty())
    Site.FirstTally = F.Tallies.size();
  Site.Counters.push_back(Counter);
  return F.Tallies.emplace_back(profile::Tally{.Of = ptx::Measure::Unknown});
}

} // namespace cf::rewrite
