# Puts the hooks of a user's probe (abi/Probe.h) into late IR. A ProbeModule
# makes functions of the probe's bitcode, Sites finds the places for them, and
# ProbeCalls calls and then inlines them.

cf_add_pass_library(cf_passes_probes
  USES cf_passes_matching cf_rewrite_probes
  SOURCES ProbeCalls.cpp ProbeModule.cpp PtxSites.cpp Sites.cpp)
