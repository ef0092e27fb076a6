#include "driver/plan/OpenMp.h"

#include <algorithm>

namespace cf::driver {
namespace {

bool hasFlag(const Request &R, std::string_view Names) {
  const auto Fits = [&](const std::string &Word) {
    return isAmong(Word, Names);
  };
  return std::ranges::any_of(R.Common, Fits) ||
         std::ranges::any_of(R.Host, Fits);
}

bool namesLibomp(const Request &R) {
  return hasFlag(R, "-fopenmp=libomp -fopenmp=libiomp5") ||
         std::ranges::any_of(R.Inputs, [](const Input &In) {
           return isAmong(fileName(In.Text),
                          "-lomp -liomp5 libomp.* libiomp5.*");
         });
}

} // namespace

bool usesOpenMp(const Request &R) { return hasFlag(R, "-fopenmp"); }

bool needsLibomp(const Request &R, const Installation &I) {
  return R.Defaults == Dialect::Clang || I.GompHeader.empty() || namesLibomp(R);
}

Arguments openMpHeaderFlags(const Request &R, const Installation &I) {
  if (!needsLibomp(R, I))
    return {"-D__CF_GOMP_HEADER=\"" + I.GompHeader + "\""};
  if (!I.OpenMpHeader.empty())
    return {"-D__CF_OPENMP_HEADER=\"" + I.OpenMpHeader + "\""};
  return {};
}

void linkOpenMp(const Request &R, const Installation &I,
                const Arguments &Inputs, Arguments &Link) {
  const LinkSurvey Found = I.Survey(Inputs);
  const bool HasClangsCode =
      Found.HasClangOpenMp || ((usesOpenMp(R) || namesLibomp(R)) &&
                               std::ranges::any_of(R.Inputs, &Input::isSource));
  if (!HasClangsCode || !(needsLibomp(R, I) || Found.NeedsLibomp)) {
    if (HasClangsCode)
      Link += {I.openMpAdapter(), "-fopenmp"};
    std::ranges::replace(Link, std::string("-fopenmp"), "-fopenmp=libgomp");
    return;
  }
  std::erase_if(Link, [](const std::string &Word) {
    return Word == "-lgomp" || fileName(Word) == "libgomp.so";
  });
  Link.push_back("-fopenmp");
  if (!I.OpenMpLibraryDir.empty())
    Link.push_back("-L" + I.OpenMpLibraryDir);
}

} // namespace cf::driver
