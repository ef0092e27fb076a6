# What the plugin and the rewriter share about a user's probe (abi/Probe.h): its
# Declarations, which say where each hook runs, the facts of a site, and the
# Building of its host code.

cf_add_library(cf_rewrite_probes
  USES cf_rewrite_plan
  SOURCES Building.cpp Declarations.cpp)
