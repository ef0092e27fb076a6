#include "profile/format/ProfileReader.h"

#include "profile/format/ListingCodec.h"
#include "profile/model/KernelBlocks.h"
#include "profile/model/Tallies.h"
#include "support/Compression.h"
#include "support/File.h"

#include <fstream>
#include <utility>

namespace cf::profile {
namespace {

/// Decodes each record, and checks it against those before it.
class RecordDecoder {
public:
  RecordDecoder(ListingCache &Cache, ProfileVisitor &Visitor)
      : Cache(Cache), Visitor(Visitor) {}

  /// False for a kind that this version does not know.
  bool visit(RecordKind Kind, ByteReader Fields) {
    checkFormat(InRun || Kind == RecordKind::Run, "a record belongs to no run");
    switch (Kind) {
    case RecordKind::Run:
      endRun(false);
      Visitor.beginRun(Fields.take<RunRecord>());
      InRun = true;
      return true;
    case RecordKind::Device:
      Visitor.device(Fields.take<DeviceInfo>());
      return true;
    case RecordKind::Listing:
      visitListing(Fields.take<std::string_view>());
      return true;
    case RecordKind::Source:
      Cache.addSource(
          decompress(Fields.take<std::string_view>(), "a source file").view());
      return true;
    case RecordKind::Kernel:
      visitKernel(Fields.take<KernelRecord>());
      return true;
    case RecordKind::Range:
      visitRange(Fields.take<NvtxRange>());
      return true;
    case RecordKind::InRange:
      InRange = knownRange(Fields.take<RangeId>());
      return true;
    case RecordKind::Launch:
      visitLaunch(Fields);
      return true;
    case RecordKind::Trace:
      Visitor.trace(Fields.take<TraceRecord>());
      return true;
    case RecordKind::Warps:
      visitWarps(Fields);
      return true;
    case RecordKind::Addresses:
      visitAddresses(Fields.take<AddressRecord>());
      return true;
    case RecordKind::Note:
      Visitor.note(Fields.take<Note>());
      return true;
    case RecordKind::Timing:
      Visitor.timing(ofKnownLaunch(Fields.take<Timing>()));
      return true;
    case RecordKind::Hardware:
      Visitor.hardware(ofKnownLaunch(Fields.take<HardwareFigures>()));
      return true;
    case RecordKind::Cubin:
      ++Cubins;
      Visitor.cubin(Fields.take<std::string_view>());
      return true;
    case RecordKind::MachineFigures:
      visitMachineFigures(ofKnownKernel(Fields.take<MachineFigures>()));
      return true;
    case RecordKind::Repetition:
      checkFormat(Kernels.empty(), "a run is marked as a repetition too late");
      Visitor.repetition(Fields.take<Repetition>());
      return true;
    case RecordKind::End:
      endRun(true);
      return true;
    }
    return false;
  }

  void endRun(bool Complete) {
    if (InRun)
      Visitor.endRun(Complete);
    InRun = false;
    Listings.clear();
    Kernels.clear();
    LastCounted = {};
    Cubins = 0;
    RangeDepths = {0};
    InRange = 0;
  }

private:
  struct KernelState {
    bool IsListed = false;
    size_t Blocks = 0;
    size_t Instructions = 0;
    size_t Tallies = 0;
    std::vector<uint64_t> Counts;
  };

  void visitListing(std::string_view Encoded) {
    const std::shared_ptr<const Listing> &Unit = Cache.add(Encoded);
    Listings.push_back(Unit.get());
    Visitor.listing(Unit, Encoded);
  }

  void visitKernel(const KernelRecord &K) {
    KernelState &State = Kernels.emplace_back();
    if (K.Unit != NoListing) {
      checkFormat(K.Unit < Listings.size() &&
                      K.Index < Listings[K.Unit]->Kernels.size(),
                  "a kernel is in no listing");
      const Listing &Unit = *Listings[K.Unit];
      State.IsListed = true;
      State.Blocks = countBlocks(Unit, Unit.Kernels[K.Index]);
      State.Tallies = countTallies(Unit, Unit.Kernels[K.Index]);
      for (const uint64_t Size : blockSizes(Unit, Unit.Kernels[K.Index]))
        State.Instructions += Size;
    }
    Visitor.kernel(K);
  }

  [[nodiscard]] RangeId knownRange(RangeId Id) const {
    checkFormat(Id < RangeDepths.size(), "a record is in an unknown range");
    return Id;
  }

  void visitRange(const NvtxRange &R) {
    const uint8_t Outer = RangeDepths[knownRange(R.Parent)];
    checkFormat(Outer < NvtxRange::MostDepth, "ranges are nested too deeply");
    RangeDepths.push_back(Outer + 1);
    Visitor.range(R);
  }

  void visitLaunch(ByteReader &Fields) {
    auto Record = Fields.take<LaunchRecord>();
    Record.Fields.Range = InRange;
    checkFormat(Record.Fields.Number != 0, "a launch has the number 0");
    checkFormat(Record.Fields.Kernel < Kernels.size(),
                "a launch is of an unknown kernel");
    const bool IsCounted = Record.Fields.Status == LaunchStatus::Counted;
    if (!IsCounted && Record.Fields.Status != LaunchStatus::Probed) {
      Visitor.launch(Record, {});
      return;
    }
    KernelState &State = Kernels[Record.Fields.Kernel];
    if (IsCounted && !Record.RepeatsCounts)
      Fields(State.Counts);
    checkFormat(State.IsListed &&
                    (!IsCounted || State.Counts.size() == State.Blocks),
                "a launch's counts do not match its kernel's blocks");
    std::vector<uint64_t> Tallies;
    if (State.Tallies != 0)
      Fields.optional(Tallies);
    checkFormat(Tallies.empty() || Tallies.size() == State.Tallies,
                "a launch's tallies do not match its kernel's");
    Record.Tallies = Tallies;
    if (!IsCounted)
      return Visitor.launch(Record, {});
    LastCounted = Record.Fields;
    Visitor.launch(Record, State.Counts);
  }

  void visitWarps(ByteReader &Fields) {
    const Launch L = std::exchange(LastCounted, {});
    checkFormat(L.Number != 0 && Fields.take<uint64_t>() == L.Number,
                "warp-level figures do not follow their launch");
    const KernelState &State = Kernels[L.Kernel];
    const auto Figures = Fields.take<WarpFigures>();
    checkFormat(
        Figures.Issues.size() == State.Blocks &&
            (Figures.Splits.empty() || Figures.Splits.size() == State.Blocks),
        "a launch's warp issues do not match its kernel's blocks");
    for (const SiteFigures &Site : Figures.Sites)
      checkFormat(Site.Instruction < State.Instructions,
                  "a launch has accesses that its kernel lacks");
    Visitor.warps(L, Figures, State.Counts);
  }

  void visitAddresses(const AddressRecord &File) {
    checkFormat(File.FileName.find('/') == std::string::npos,
                "a file of addresses is outside its folder");
    Visitor.addresses(File);
  }

  template <typename T> [[nodiscard]] T ofKnownKernel(T Record) const {
    checkFormat(Record.Kernel < Kernels.size(),
                "a measurement is of an unknown kernel");
    return Record;
  }

  template <typename T> [[nodiscard]] T ofKnownLaunch(T Record) const {
    Record.Range = knownRange(Record.Range);
    return ofKnownKernel(std::move(Record));
  }

  void visitMachineFigures(const MachineFigures &F) {
    checkFormat(F.Cubin == NoCubin || F.Cubin < Cubins,
                "a measurement is of an unknown cubin");
    for (const MachineFigure &Figure : F.Figures)
      checkFormat(Figure.Metric < F.Metrics.size(),
                  "a measurement is of an unknown metric");
    Visitor.machineFigures(F);
  }

  ListingCache &Cache;
  ProfileVisitor &Visitor;
  bool InRun = false;
  size_t Cubins = 0;
  std::vector<const Listing *> Listings;
  std::vector<KernelState> Kernels;
  std::vector<uint8_t> RangeDepths = {0};
  RangeId InRange = 0;
  Launch LastCounted;
};

} // namespace

const std::shared_ptr<const Listing> &
ListingCache::add(std::string_view Encoded) {
  std::shared_ptr<const Listing> &Unit = ByHash[hashBytes(Encoded)];
  if (Unit)
    return Unit;
  Unit = std::make_shared<const Listing>(decodeListing(Encoded));
  for (const SourceFile &File : Unit->Files) {
    if (!File.Text.empty())
      addSource(File.Text);
    else if (const auto Known = Texts.find(File.Hash); Known != Texts.end())
      File.Text = Known->second;
    else if (File.Hash != 0)
      Waiting[File.Hash].push_back(&File);
  }
  return Unit;
}

void ListingCache::addSource(std::string_view Text) {
  const uint64_t Hash = hashBytes(Text);
  Texts.try_emplace(Hash, Text);
  if (const auto Files = Waiting.extract(Hash))
    for (const SourceFile *File : Files.mapped())
      File->Text = Text;
}

ReadOutcome ProfileReader::read(std::istream &In, ProfileVisitor &Visitor) {
  RecordScanner Scanner(In);
  RecordDecoder Decoder(Listings, Visitor);
  ReadOutcome Outcome;
  while (Scanner.next()) {
    try {
      if (!Decoder.visit(Scanner.kind(), ByteReader(Scanner.payload())))
        ++Outcome.SkippedRecords;
    } catch (const FormatError &Error) {
      Scanner.throwDamaged(Error.what());
    }
  }
  Decoder.endRun(false);
  Outcome.CutOff = Scanner.isCutOff();
  return Outcome;
}

ReadOutcome ProfileReader::readFile(const std::string &Path,
                                    ProfileVisitor &Visitor) {
  std::ifstream In(Path, std::ios::binary);
  if (!In)
    throwFileError("read", Path);
  try {
    return read(In, Visitor);
  } catch (const FormatError &Error) {
    throw FormatError(Path + ": " + Error.what());
  }
}

} // namespace cf::profile
