# Makes the listing (profile/model/Listing.h) of a function from its plain PTX
# and its MachineRecord. The PTX is cut into Segments, which are joined into the
# listing's blocks; SourcePositions gives each instruction its line, and
# TextCollector adds what a watching twin needs to compile the function again.
# Nothing here changes the IR.

cf_add_pass_library(cf_passes_listing
  USES cf_passes_codegen cf_passes_lifting
  SOURCES
    FunctionTexts.cpp
    ListedBlocks.cpp
    ListingPrinter.cpp
    Segments.cpp
    SourcePositions.cpp)
