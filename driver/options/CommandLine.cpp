// Reads a command line against the option tables.
//
// The line is first cut into uses of options, which tells whose line it is, and
// only then applied: a few spellings (-g, -DA,B) mean different things to clang
// and nvcc.

#include "driver/options/GccFlags.h"
#include "driver/options/Options.h"

#include <algorithm>
#include <cctype>

namespace cf::driver {
namespace {

bool isWarningKinds(std::string_view Text) {
  Arguments Kinds = splitCommas(Text);
  return !Kinds.empty() && std::ranges::all_of(Kinds, [](const auto &Kind) {
    return isAmong(Kind, "all-warnings cross-execution-space-call reorder "
                         "default-stream-launch missing-launch-bounds "
                         "ext-lambda-captures-this deprecated-declarations");
  });
}

bool isLevel(std::string_view Text) {
  return Text.size() == 1 && std::isdigit(static_cast<unsigned char>(Text[0]));
}

/// Matches a whole name, with its value after `=` or in the next word.
std::optional<Use> matchName(const Option &Entry, const std::string &Word,
                             const std::string *Next) {
  if (Entry.Form == Flag)
    return isAmong(Word, Entry.Names)
               ? std::optional(Use{&Entry, Word, "", {Word}})
               : std::nullopt;
  std::string Name = Word.substr(0, Word.find('='));
  if (!isAmong(Name, Entry.Names))
    return std::nullopt;
  if (Name != Word) {
    std::string Value = Word.substr(Name.size() + 1);
    // clang knows two of nvcc's kinds in this spelling, and reads them alike.
    if (Entry.Form == WarningKinds &&
        (!isWarningKinds(Value) ||
         isAmong(Word, "-Werror=reorder -Werror=deprecated-declarations")))
      return std::nullopt;
    return Use{&Entry, Name, Value, {Word}};
  }
  if (Entry.Form == WarningKinds && !(Next && isWarningKinds(*Next)))
    return std::nullopt;
  if (Entry.Form == Level && !(Next && isLevel(*Next)))
    return Use{&Entry, Name, "", {Word}};
  if (!Next)
    throw Error("missing value after " + Word);
  return Use{&Entry, Name, *Next, {Word, *Next}};
}

/// Matches `-Ipath`: the entry's first name, with the value right behind it.
std::optional<Use> matchAttached(const Option &Entry, const std::string &Word) {
  std::string Name(Entry.Names.substr(0, Entry.Names.find(' ')));
  if ((Entry.Form != Attached && Entry.Form != Level) ||
      !Word.starts_with(Name))
    return std::nullopt;
  std::string Value = Word.substr(Name.size());
  if (Name == "-t" && !std::isdigit(static_cast<unsigned char>(Value[0])))
    return std::nullopt;
  return Use{&Entry, Name, Value, {Word}};
}

/// Whole names come first, so that -lineinfo is not the library `ineinfo`.
Use match(const std::string &Word, const std::string *Next) {
  const auto Tables = {nvccOptions(), clangOptions(), ownOptions(),
                       sharedOptions()};
  for (std::span<const Option> Table : Tables)
    for (const Option &Entry : Table)
      if (std::optional<Use> U = matchName(Entry, Word, Next))
        return *U;
  for (std::span<const Option> Table : Tables)
    for (const Option &Entry : Table)
      if (std::optional<Use> U = matchAttached(Entry, Word))
        return *U;
  return {nullptr, Word, "", {Word}};
}

std::vector<Use> cutIntoUses(const Arguments &Words) {
  std::vector<Use> Uses;
  for (size_t At = 0; At < Words.size(); At += Uses.back().Words.size())
    Uses.push_back(
        match(Words[At], At + 1 < Words.size() ? &Words[At + 1] : nullptr));
  return Uses;
}

bool isFrom(const Use &U, std::span<const Option> Table) {
  return std::ranges::any_of(
      Table, [&](const Option &Entry) { return &Entry == U.Entry; });
}

std::string languageOf(const std::string &Path, const std::string &Forced) {
  std::string Extension = extension(Path);
  if (isAmong(Extension, ".o .obj .a .so .lo") ||
      fileName(Path).find(".so.") != std::string::npos)
    return "";
  if (!Forced.empty())
    return Forced;
  static constexpr std::pair<std::string_view, std::string_view> Languages[] = {
      {".cu", "cuda"},
      {".c", "c"},
      {".cpp .cc .cxx .c++ .cp .C .CPP .CC", "c++"},
      {".i", "cpp-output"},
      {".ii", "c++-cpp-output"},
      {".h .hpp .hh .hxx", "c++-header"},
      {".s", "assembler"},
      {".S", "assembler-with-cpp"},
      {".ll .bc", "ir"}};
  for (auto [Extensions, Language] : Languages)
    if (isAmong(Extension, Extensions))
      return std::string(Language);
  if (isAmong(Extension, ".ptx .cubin .fatbin .cuh"))
    throw Error("cannot compile '" + Path + "': inputs of type " + Extension +
                " are not supported" +
                (Extension == ".cuh" ? " without -x cu" : ""));
  return "";
}

void applyUnlisted(State &S, const std::string &Word) {
  if (Word == "-" || !Word.starts_with('-')) {
    if (!Word.empty())
      S.Inputs.push_back({Word, languageOf(Word, S.Language)});
  } else if (isAmong(Word, "-use* -ex* -de* -dl*")) {
    // clang would take a misspelt option for -u, -e or -d and a value.
    throw Error("unknown option " + Word);
  } else {
    S.flags() += S.Defaults == Dialect::Nvcc ? fromGcc(Word) : Arguments{Word};
  }
}

void applyUses(State &S, const std::vector<Use> &Uses) {
  for (const Use &U : Uses)
    if (U.Entry)
      U.Entry->Apply(S, U);
    else
      applyUnlisted(S, U.Name);
}

/// clang's defaults hold only on a line that nvcc could not have been given.
/// Any other is nvcc's: clang needs one of its own flags to build anything.
void chooseDefaults(State &S, const std::vector<Use> &Uses) {
  bool Clang = false;
  for (const Use &U : Uses) {
    bool Language = isAmong(U.Name, "-x --x");
    // -cudart is the only way to ask for a shared runtime, on any line.
    S.SurelyNvcc |=
        (isFrom(U, nvccOptions()) && !isAmong(U.Name, "-cudart --cudart")) ||
        (Language && U.Value == "cu");
    Clang |= isFrom(U, clangOptions()) || (Language && U.Value == "cuda");
  }
  S.Defaults = Clang && !S.SurelyNvcc ? Dialect::Clang : Dialect::Nvcc;
  for (const Use &U : Uses)
    if (U.Name == "--cf-defaults") {
      U.Entry->Apply(S, U);
      Clang = S.Defaults == Dialect::Clang;
      S.MeantForNvcc = !Clang;
    }
  S.LevelSetsDevice = Clang;
  S.MeantForNvcc |= S.SurelyNvcc && S.Defaults == Dialect::Nvcc;
}

void replaceArchitectures(State &S) {
  if (S.OnlyArchitectures.empty())
    return;
  S.Images.clear();
  S.GpuCode.clear();
  S.GpuArchitecture.clear();
  for (const std::string &Name : S.OnlyArchitectures)
    S.addArchitecture(Name);
}

void settleDeviceCode(State &S) {
  if (S.DeviceDebug == DebugInfo::Full && S.OptimizeDespiteDebug)
    S.DeviceDebug = DebugInfo::Lines;
  if (S.DeviceDebug == DebugInfo::Full)
    S.DeviceLevel = "0";
  if (S.DeviceLevel.empty())
    S.DeviceLevel = "3";
  // ptxas cannot debug optimised code, so clang's -g keeps only its lines.
  if (S.DebugFlag)
    S.DeviceDebug = S.DeviceLevel == "0" || S.DebugOptimizedCode
                        ? DebugInfo::Full
                        : DebugInfo::Lines;
}

/// The plugin hashes the source files, so it must find those that the debug
/// information calls by another name.
void settleListing(State &S) {
  if (S.EmbedSource)
    S.Listing += {"-mllvm", "-cf-embed-source"};
  for (const Arguments *Flags : {&S.Common, &S.Device})
    for (const std::string &Flag : *Flags) {
      const std::string Value = Flag.substr(Flag.find('=') + 1);
      if (isAmong(Flag, "-ffile-prefix-map=* -fdebug-prefix-map=*"))
        S.Listing += {"-mllvm", "-cf-prefix-map=" + Value};
      else if (isAmong(Flag,
                       "-ffile-compilation-dir=* -fdebug-compilation-dir=*"))
        S.Listing += {"-mllvm", "-cf-prefix-map=.=" + Value};
    }
}

} // namespace

Arguments &State::flags() {
  if (Scope == Side::Both)
    return Common;
  return Scope == Side::Host ? Host : Device;
}

void State::addLinkerFlags(const Arguments &Words) {
  for (const std::string &Word : Words)
    Inputs.push_back({Word, ""});
}

void State::addArchitecture(const std::string &Name) {
  if (Name == "native")
    GpuArchitecture = Name;
  else
    Images.push_back(
        {Architecture::parse(Name), {Architecture::parse(Name)}, true});
}

void State::readScoped(Side S, const Arguments &Words) {
  Side Outer = Scope;
  for (const Use &U : cutIntoUses(Words)) {
    Scope =
        S == Side::Host && SurelyNvcc && changesSource(U.Name) ? Side::Both : S;
    // gcc's -m32 and -time are not nvcc's.
    if (isFrom(U, nvccOptions()))
      flags() += U.Words;
    else
      applyUses(*this, {U});
  }
  Scope = Outer;
}

Request parseCommandLine(const Arguments &Words) {
  std::vector<Use> Uses = cutIntoUses(Words);
  State S;
  chooseDefaults(S, Uses);
  applyUses(S, Uses);
  replaceArchitectures(S);
  settleDeviceCode(S);
  settleListing(S);
  if (S.Defaults == Dialect::Nvcc) {
    S.Host = withGccsWarnings(S.Host, concat({S.Common, S.Cxx}));
    S.Common = withGccsWarnings(S.Common, {});
  }
  return static_cast<Request &&>(S);
}

} // namespace cf::driver
