// `cubin insert` and `run --replace`: finds each function's cubin, and reports
// on the result.

#include "profile/flux/TextFile.h"
#include "report/commands/CubinFiles.h"
#include "report/model/Names.h"
#include "report/model/Selection.h"
#include "rewrite/cubin/Insertion.h"
#include "support/Formatting.h"

#include <filesystem>
#include <fmt/format.h>

namespace cf::report {
namespace {

using rewrite::FunctionText;
using rewrite::Messages;

/// By escaped name, the cubins that have a function, and its symbol. Each cubin
/// is read once, and only if it is asked for.
class FunctionIndex {
public:
  explicit FunctionIndex(const cubin::Container &File) : File(File) {}

  /// Null if the cubin lacks it.
  const std::string *symbolOf(size_t Cubin, const std::string &Name) {
    const auto [Entry, IsNew] = Symbols.try_emplace(Cubin);
    if (IsNew)
      for (const cubin::CubinEditor Read(File.cubin(Cubin));
           const auto &F : Read.functions())
        Entry->second.emplace(sass::escapeName(F.UniqueName), F.Name);
    const auto Found = Entry->second.find(Name);
    return Found == Entry->second.end() ? nullptr : &Found->second;
  }

  bool has(size_t Cubin, const FunctionText &Text) {
    // A cubin alone does not know that it is for a family.
    const std::string Own = architectureOf(File.cubins()[Cubin]);
    return (Text.Architecture.empty() ||
            withoutFamily(Own) == withoutFamily(Text.Architecture)) &&
           symbolOf(Cubin, Text.Name);
  }

  /// The cubin that the text names or else, as in another build of the program,
  /// the only one of that architecture with the function. Throws Error.
  size_t cubinOf(const FunctionText &Text,
                 const std::vector<size_t> &Selected) {
    if (Text.Cubin && *Text.Cubin < File.cubins().size() &&
        has(*Text.Cubin, Text))
      return *Text.Cubin;
    std::vector<size_t> Found;
    for (size_t Cubin = 0; Cubin < File.cubins().size(); ++Cubin)
      if ((!Text.Architecture.empty() ||
           std::ranges::binary_search(Selected, Cubin)) &&
          has(Cubin, Text))
        Found.push_back(Cubin);
    if (Found.empty())
      throw Error(fmt::format(
          "the file has no function {}{}", Text.Name,
          Text.Architecture.empty() ? "" : " for " + Text.Architecture));
    if (Found.size() > 1)
      throw Error(fmt::format("cubins {} and {} both have this function; name "
                              "one with a .cubin line",
                              Found[0], Found[1]));
    return Found[0];
  }

private:
  static std::string_view withoutFamily(std::string_view Name) {
    return Name.substr(0, Name.size() - (Name.ends_with('f') ? 1 : 0));
  }

  const cubin::Container &File;
  std::map<size_t, std::map<std::string, std::string>> Symbols;
};

std::map<size_t, std::vector<FunctionText>>
assignCubins(std::string_view Text, const cubin::Container &File,
             const CommandOptions &Options, Messages &Problems) {
  const Selection Wanted(Options.Load);
  const std::vector<size_t> Selected =
      selectCubins(File, Options.Program, Options.Architecture);
  FunctionIndex Index(File);
  std::map<size_t, std::vector<FunctionText>> ByCubin;
  std::map<std::pair<size_t, std::string>, uint32_t> Seen;
  const std::vector<FunctionText> All = rewrite::splitText(Text, Problems);
  if (Problems.Errors != 0)
    return {};
  for (const FunctionText &F : All)
    try {
      const size_t Cubin = Index.cubinOf(F, Selected);
      if (const auto [First, IsNew] =
              Seen.try_emplace({Cubin, F.Name}, F.Number);
          !IsNew)
        throw Error(
            fmt::format("this function stands on line {} too", First->second));
      if (std::ranges::binary_search(Selected, Cubin) &&
          Wanted.hasName(readableName(*Index.symbolOf(Cubin, F.Name))))
        ByCubin[Cubin].push_back(F);
    } catch (const FormatError &) {
      throw;
    } catch (const Error &Why) {
      Problems.add(F.Number, Messages::Error, Why.what());
      if (Problems.isFull())
        break;
    }
  if (ByCubin.empty() && Problems.Errors == 0)
    throw Error(Options.Text +
                (All.empty()
                     ? " has no .function"
                     : " has no function that --kernel and --arch select"));
  return ByCubin;
}

/// As compilers write them, so that editors find the lines.
void printProblems(const std::string &Path, const Messages &Problems) {
  constexpr const char *Kinds[] = {"error", "warning", "note"};
  std::multimap<uint32_t, const Messages::Message *> ByLine;
  for (const Messages::Message &M : Problems.All)
    ByLine.emplace(M.Line, &M);
  constexpr size_t MostCharacters = 400;
  for (const auto &[Line, M] : ByLine)
    fmt::print(stderr, "{}:{}: {}: {}\n", printable(Path), Line, Kinds[M->Is],
               clip(printable(M->Text), MostCharacters));
}

void describeChanges(const rewrite::Inserted &Result,
                     const cubin::Container::Entry &Entry,
                     std::vector<std::string> &Notes) {
  for (const auto &[Name, Instructions, Registers] : Result.Changes)
    Notes.push_back(
        fmt::format("changed {} for {}: {} instructions, from {}{}",
                    shortenSymbol(Name), architectureOf(Entry),
                    formatCount(Instructions[1]), formatCount(Instructions[0]),
                    Registers[0] ? fmt::format("; {} registers, from {}",
                                               *Registers[1], *Registers[0])
                                 : ""));
  for (const std::string &Name : Result.Uncounted)
    Notes.push_back(shortenSymbol(Name) +
                    " runs as edited, and so is no longer counted in PTX");
}

void withEditedText(const std::string &Path,
                    const std::function<void(std::string_view)> &Use) {
  if (std::error_code Unknown;
      std::filesystem::file_size(Path, Unknown) > rewrite::MostTextBytes &&
      !Unknown)
    throw Error(Path + " has more than 1 GiB");
  profile::withTextOf(Path, [&](std::string_view Text) {
    if (Text.find('\0') != std::string_view::npos)
      throw Error(Path +
                  " is no text in UTF-8, nor in UTF-16 with a byte-order mark; "
                  "the text comes first, and then the file to insert it into");
    Use(Text);
  });
}

struct Edit {
  Messages Problems;
  std::vector<std::string> Notes;
  std::string Result;

  void apply(const cubin::Container &File,
             const std::map<size_t, std::vector<FunctionText>> &ByCubin,
             bool NotesBankConflicts) {
    Assemblers Tools;
    std::map<size_t, std::string> Replaced;
    for (const auto &[Index, Functions] : ByCubin) {
      const cubin::Container::Entry &Entry = File.cubins()[Index];
      rewrite::Inserted Next = rewrite::insert(File.cubin(Index), Functions,
                                               Tools.of(Entry.Architecture),
                                               NotesBankConflicts, Problems);
      describeChanges(Next, Entry, Notes);
      if (!Next.Changes.empty())
        Replaced[Index] = std::move(Next.Bytes);
    }
    if (Problems.Errors == 0)
      Result = File.with(Replaced);
  }

  /// Throws Error, which ends with Outcome, if there is any.
  void report(const std::string &Path, std::string_view Outcome) const {
    printProblems(Path, Problems);
    if (Problems.Errors != 0)
      throw Error(
          fmt::format("{}{} in {}; {}", Problems.isFull() ? "at least " : "",
                      countOf(std::min(Problems.Errors, Messages::MostErrors),
                              "error", "errors"),
                      Path, Outcome));
  }
};

} // namespace

void runCubinInsert(const CommandOptions &Options, Output &) {
  refuseToOverwriteInputs(Options);
  refuseClosedLibrary(Options.Program);
  Edit E;
  withEditedText(Options.Text, [&](std::string_view Text) {
    withFile(Options.Program, [&](const cubin::Container &File) {
      E.apply(File, assignCubins(Text, File, Options, E.Problems),
              Options.BankConflicts);
    });
  });
  E.report(Options.Text, "nothing was written");
  writeResult(Options.Target, E.Result, Options.Program);
  if (E.Notes.empty())
    E.Notes.emplace_back("no function has changed");
  for (const std::string &Note : E.Notes)
    printMessage("note", Note);
}

std::string replaceIn(const cubin::Container &Image,
                      const CommandOptions &Options) {
  Edit E;
  withEditedText(Options.Text, [&](std::string_view Text) {
    FunctionIndex Index(Image);
    std::map<size_t, std::vector<FunctionText>> ByCubin;
    for (const FunctionText &F : rewrite::splitText(Text, E.Problems))
      for (size_t Cubin = 0; Cubin < Image.cubins().size(); ++Cubin)
        if (Index.has(Cubin, F))
          ByCubin[Cubin].push_back(F);
    if (!ByCubin.empty() && E.Problems.Errors == 0)
      E.apply(Image, ByCubin, /*NotesBankConflicts=*/false);
  });
  E.report(Options.Text, "the program is ended");
  for (const std::string &Note : E.Notes)
    printMessage("note", Note);
  return std::move(E.Result);
}

} // namespace cf::report
