// A libFuzzer target for the reader of counterflow.prof and all that trusts it.
//
// A mutated file would nearly always stop at a checksum. So besides reading the
// input as it is, this frames its pieces as records with right checksums, and
// compresses it as a listing.

#include "profile/format/ListingCodec.h"
#include "profile/format/ProfileReader.h"
#include "profile/format/TraceRenderer.h"
#include "profile/model/FlowSolver.h"
#include "profile/model/KernelBlocks.h"
#include "report/commands/Commands.h"
#include "report/export/Exports.h"
#include "report/model/ProfileBuilder.h"
#include "report/views/Findings.h"
#include "report/views/Views.h"
#include "test/profile/Sample.h"

#include <sstream>
#include <zstd.h>

using namespace cf;
using namespace cf::profile;
using namespace cf::report;

namespace {

void show(const Profile &P) {
  Output Out("/dev/null");
  const KernelList All = P.allKernels();
  for (const Table &T :
       {kernelView(P), launchView(P), runView(P), rangeView(P), boundView(All),
        hardwareView(All), opcodeView(All), functionView(All), lineView(All),
        blockView(All), loopView(All)})
    writeText(Out, T, 3);
  findFindings(P);
  writeCallgrind(P, Out);
  writeLcov(P, Out);
  writePerfetto(P, Out);
  if (P.Totals.Instructions != 0)
    writeAnnotated(P, {}, Out);
}

void readAndShow(const std::string &Bytes) {
  std::istringstream In(Bytes);
  ProfileBuilder Builder({.KeepLaunches = true});
  ProfileReader().read(In, Builder);
  show(Builder.finish());
}

std::string preamble(const std::string &EncodedListing) {
  std::string Bytes = fileHeader();
  appendRecord(Bytes, RecordKind::Run, RunRecord());
  appendRecord(Bytes, RecordKind::Listing, EncodedListing);
  appendRecord(Bytes, RecordKind::Kernel, KernelRecord{"k", 0, 0, {}});
  return Bytes;
}

/// Each piece is a kind, a length and a payload.
void tryAsRecords(std::string_view Input) {
  static const std::string Start =
      preamble(encodeListing(cf::test::sampleListing()));
  std::string Bytes = Start;
  while (Input.size() >= 2) {
    const std::string_view Payload =
        Input.substr(2, static_cast<uint8_t>(Input[1]));
    const size_t Record = openRecord(Bytes);
    sealRecord(Bytes.append(Payload), Record,
               static_cast<RecordKind>(Input[0] & 63));
    Input.remove_prefix(2 + Payload.size());
  }
  readAndShow(Bytes);
}

void tryAsListing(std::string_view Input) {
  std::string Encoded(ZSTD_compressBound(Input.size()), '\0');
  Encoded.resize(ZSTD_compress(Encoded.data(), Encoded.size(), &Input.front(),
                               Input.size(), 1));
  const Listing L = decodeListing(Encoded);
  if (L.Kernels.empty())
    return;

  TraceTemplates Templates(L);
  TraceRenderer Renderer(Templates);
  for (const char Point : Input.substr(0, 200))
    Renderer.add(Point & 7);

  std::vector<uint64_t> Counts(countBlocks(L, L.Kernels[0]));
  for (size_t Index = 0; Index < Counts.size(); ++Index)
    Counts[Index] = Input[Index % Input.size()] & 3;
  std::string Bytes = preamble(Encoded);
  appendRecord(Bytes, RecordKind::Launch,
               LaunchRecord{cf::test::sampleLaunch(1), "", false}, Counts);
  readAndShow(Bytes);
  FlowSolver(L, L.Kernels[0]).solve(Counts, 32);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  const std::string_view Input(reinterpret_cast<const char *>(Data), Size);
  try {
    if (Input.starts_with("CF"))
      readAndShow(std::string(Input));
    else if (Input.starts_with('\1'))
      tryAsListing(Input);
    else
      tryAsRecords(Input);
  } catch (const FormatError &) {
    // The one failure that bad input may cause.
    return 0;
  }
  return 0;
}

/// Now and then starts afresh from a valid listing, which chance would not
/// find.
extern "C" size_t LLVMFuzzerMutate(uint8_t *Data, size_t Size, size_t MaxSize);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *Data, size_t Size,
                                          size_t MaxSize, unsigned Seed) {
  if (Seed % 64 == 0) {
    const std::string Encoded = encodeListing(cf::test::sampleListing());
    if (const size_t Plain =
            ZSTD_decompress(Data, MaxSize, Encoded.data(), Encoded.size());
        !ZSTD_isError(Plain))
      Size = Plain;
  }
  return LLVMFuzzerMutate(Data, Size, MaxSize);
}
