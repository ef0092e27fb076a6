// The attributes in a cubin's .nv.info sections: one for the file, and one for
// each function.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cf::cubin {

struct Attribute {
  /// The numbers of those that we read or change by name.
  enum Name : uint8_t {
    UsesCtaidZ = 0x04,
    MostThreads = 0x05,
    ParameterBank = 0x0a,
    /// The symbols of the driver's functions that it calls.
    Externals = 0x0f,
    RequiredThreads = 0x10,
    FrameBytes = 0x11,
    /// Of a kernel with its callees; all ones if that has no bound.
    StackBytes = 0x12,
    Parameter = 0x17,
    ParameterBytes = 0x19,
    RegisterLimit = 0x1b,
    Exits = 0x1c,
    GroupInstructions = 0x28,
    /// An entry for each of GroupInstructions.
    GroupMasks = 0x29,
    Registers = 0x2f,
    JumpTables = 0x34,
    LargeParameter = 0x45,
    /// The offsets of those calls.
    DriverCalls = 0x46,
    Barriers = 0x4c,
  };
  enum Format : uint8_t { Flag = 1, Byte, Short, List };

  Format Is = Flag;
  uint8_t Of = 0;
  /// Of a Byte or a Short.
  uint16_t Value = 0;
  /// Of a List.
  std::vector<uint32_t> Words = {};
};

// Both throw FormatError.
std::vector<Attribute> readAttributes(std::string_view Bytes);
std::string writeAttributes(const std::vector<Attribute> &All);

/// A list whose entries each name an instruction.
struct OffsetList {
  uint8_t Of;
  uint8_t WordsPerEntry = 1;
  /// The word that has the offset.
  uint8_t OffsetAt = 0;
};
/// Null for any other attribute, and for JumpTables.
const OffsetList *offsetListOf(const Attribute &A);

struct JumpTable {
  /// The offset of its BRX.
  uint32_t Branch = 0;
  uint32_t Flags = 0;
  std::vector<uint32_t> Targets;

  bool operator==(const JumpTable &) const = default;
};
/// Throws FormatError.
std::vector<JumpTable> readJumpTables(const Attribute &A);
std::vector<uint32_t> writeJumpTables(const std::vector<JumpTable> &Tables);

} // namespace cf::cubin
