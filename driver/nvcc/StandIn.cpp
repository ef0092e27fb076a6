// A linker script cannot ask for --wrap. So the script names copies of the
// archives in which the symbols are renamed as --wrap would have bound them.

#include "driver/nvcc/StandIn.h"

#include "driver/plan/Backend.h"
#include "support/FileSystem.h"
#include "support/Folders.h"
#include "support/Process.h"

namespace cf::driver {
namespace {

/// The linker's own words for flags that are written for a compiler.
Arguments linkerWords(const Arguments &Flags) {
  Arguments Words;
  for (const std::string &Flag : Flags)
    if (Flag.starts_with("-Wl,@"))
      Words += splitQuoted(readFile(Flag.substr(5)));
    else if (Flag.starts_with("-Wl,"))
      Words += splitCommas(Flag.substr(4));
    else
      Words.push_back(Flag);
  return Words;
}

std::string valueOf(const std::string &Word) {
  return Word.substr(Word.find('=') + 1);
}

/// In the format of objcopy's --redefine-syms.
std::string renamings(const Arguments &Words) {
  std::string Text;
  for (const std::string &Word : Words)
    if (Word.starts_with("--wrap="))
      Text += fmt::format("{0} __real_{0}\n__wrap_{0} {0}\n", valueOf(Word));
  return Text;
}

/// clang knows where its binutils are; conda's are not on PATH by plain names.
std::string findObjcopy(const Installation &I) {
  std::string Path =
      runProcess({I.Clang, "-print-prog-name=objcopy"}, Capture::Everything)
          .Text;
  return Path.substr(0, Path.find('\n'));
}

void copyRenamed(const std::string &Objcopy, const std::string &Archive,
                 const std::string &Table, const std::string &Copy) {
  Outcome Result =
      runProcess({Objcopy, "--redefine-syms=" + Table, Archive, Copy},
                 Capture::Everything);
  if (Result.Status != 0)
    throw Error("objcopy cannot copy " + Archive + ":\n" + Result.Text);
}

/// The script, with the copies that it names made in Folder.
std::string runtimeScript(const Arguments &Flags, const std::string &Folder,
                          const std::string &Objcopy) {
  Arguments Words = linkerWords(Flags), Files;
  const std::string Table = Folder + "/renamings.txt";
  writeFile(Table, renamings(Words));
  std::string Script = "/* Written by clang_cf++ --cf-make-toolkit. */\n";
  for (size_t At = 0; At < Words.size(); ++At) {
    const std::string &Word = Words[At];
    if (Word == "-u") {
      Script += "EXTERN(" + Words[++At] + ")\n";
    } else if (Word.starts_with("--defsym=")) {
      std::string Assignment = valueOf(Word);
      Assignment.replace(Assignment.find('='), 1, " = ");
      Script += Assignment.replace(Assignment.find('+'), 1, " + ") + ";\n";
    } else if (Word == "-lcudadevrt") {
      // The link may name the script by its path, and have no -L.
      Files.push_back('"' + parentFolder(Folder) + "/lib64/libcudadevrt.a\"");
    } else if (Word.starts_with("-l")) {
      Files.push_back(Word);
    } else if (Word.starts_with('/')) {
      std::string Copy = Folder + "/" + fileName(Word);
      copyRenamed(Objcopy, Word, Table, Copy);
      Files.push_back('"' + Copy + '"');
    }
  }
  return Script + "GROUP(" + join(Files, " ") + " -lstdc++ -lm)\n";
}

void linkEntries(const std::string &From, const std::string &To,
                 std::string_view Except) {
  makeFolder(To);
  for (const std::string &Name : namesIn(From))
    if (!isAmong(Name, Except))
      makeLink(From + "/" + Name, To + "/" + Name);
}

} // namespace

void makeStandIn(const Request &R, const Installation &I) {
  if (exists(R.Output) && !exists(R.Output + StandsFor) &&
      !(isFolder(R.Output) && namesIn(R.Output).empty()))
    throw Error("'" + R.Output + "' is in use; name a new or empty folder");
  makeFolder(R.Output);
  const std::string Root = realPath(R.Output);
  if (Root.find_first_of("\"\n") != std::string::npos)
    throw Error("a linker script cannot name '" + Root + "'");
  const Toolkit &Cuda = I.Cuda;
  makeLink(Cuda.Root, Root + StandsFor);
  linkEntries(Cuda.Root, Root, "bin include lib lib64 targets");
  makeLink(Cuda.IncludeDir, Root + "/include");
  makeLink("lib64", Root + "/lib");
  linkEntries(Cuda.Root + "/bin", Root + "/bin", "nvcc");
  linkEntries(Cuda.LibraryDir, Root + "/lib64",
              "libcudart.so libcudart_static.a");

  Arguments Compiler = {I.Driver, "--cf-cuda-path=" + Cuda.Root,
                        "--cf-defaults=nvcc"};
  if (R.Cpu)
    Compiler.push_back("--cf-cpu");
  writeFile(Root + "/bin/nvcc",
            "#!/bin/sh\nexec " + quoteForShell(Compiler) + " \"$@\"\n",
            /*Executable=*/true);

  Request Static;
  Static.Cpu = R.Cpu;
  makeFolder(Root + "/counterflow");
  std::string Script = runtimeScript(runtimeFlags(Static, I),
                                     Root + "/counterflow", findObjcopy(I));
  writeFile(Root + "/lib64/libcudart.so", Script);
  writeFile(Root + "/lib64/libcudart_static.a", Script);
}

} // namespace cf::driver
