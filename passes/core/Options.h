// The plugin's options, which clang_cf++ passes behind -mllvm.

#pragma once

#include "llvm/Support/CommandLine.h"

namespace cf::passes::options {

namespace cl = llvm::cl;

inline cl::opt<std::string>
    Unit("cf-unit", cl::init("unit"),
         cl::desc("Names this translation unit, alike on host and device"));

inline cl::opt<bool> Plain("cf-plain",
                           cl::desc("Leave the code uninstrumented"));

inline cl::opt<std::string>
    Libdevice("cf-libdevice", cl::desc("The toolkit's bitcode, on the device"));

inline cl::opt<std::string>
    Probe("cf-probe-ir",
          cl::desc("The IR of a probe, whose hooks are inserted"));

inline cl::opt<std::string>
    ProbeHost("cf-probe-host", cl::desc("The library with its host code"));

inline cl::opt<bool> Nvcc("cf-nvcc", cl::desc("The command line is nvcc's"));

inline cl::opt<bool> Relocatable(
    "cf-relocatable",
    cl::desc("Device code can call, and be called from, other files"));

inline cl::opt<bool>
    DropLineTables("cf-drop-line-tables",
                   cl::desc("Keep the listing's line tables out of the PTX"));

inline cl::opt<bool>
    EmbedSource("cf-embed-source",
                cl::desc("Put the text of the source files into the listing"));

inline cl::list<std::string>
    PrefixMaps("cf-prefix-map",
               cl::desc("OLD=NEW, as given to -ffile-prefix-map"));

inline cl::list<std::string>
    SystemPrefixes("cf-system-prefix",
                   cl::desc("Files under this folder are system headers"));

inline cl::opt<unsigned>
    CounterRegisters("cf-counter-registers", cl::init(16),
                     cl::desc("The most registers for a function's counters"));

} // namespace cf::passes::options
