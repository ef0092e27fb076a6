// Chunks are written by the thread that brings them, which is what holds a
// kernel back to the pace of the disk.

#include "runtime/core/AddressLogs.h"

#include "profile/format/OutputFolder.h"
#include "runtime/core/SignalShield.h"

#include <sys/stat.h>

namespace cf::runtime {

AddressLogs::AddressLogs(Session &Owner, profile::ProfileWriter &Writer,
                         const profile::RunInfo &Run)
    : Owner(Owner), Writer(Writer),
      RunName(std::to_string(Run.Pid) + "_" +
              std::to_string(Run.StartUnixNs % 1'000'000'000)),
      Stopped(!Owner.settings().Addresses) {}

std::unique_ptr<AddressLog> AddressLogs::open(const Launch &L) {
  if (Stopped.load(std::memory_order_relaxed))
    return nullptr;
  const uint64_t Limit = Owner.settings().TraceLaunches;
  if (const uint64_t Before = Opened.fetch_add(1); Before >= Limit) {
    if (Before == Limit)
      reportLimit("addresses stop after " + std::to_string(Limit) +
                  (Limit == 1 ? " launch" : " launches") +
                  ", and counting goes on; raise CF_TRACE_LAUNCHES for more");
    return nullptr;
  }
  auto Log = std::make_unique<AddressLog>();
  Log->Record.LaunchNumber = L.Number;
  Log->Record.FileName =
      "launch_" + std::to_string(L.Number) + "." + RunName + ".cfa";
  return Log;
}

void AddressLogs::cancel(std::unique_ptr<AddressLog> Log) {
  if (Log)
    --Opened;
}

void AddressLogs::reportLimit(const std::string &Message) {
  Owner.log(LogLevel::Warn, Message);
  Writer.addNote({profile::NoteKind::LimitReached, Message});
}

void AddressLogs::write(AddressLog &Log, std::string_view Bytes) {
  if (!Log.Out.isOpen()) {
    const std::string Folder =
        Writer.folder() + "/" + profile::AddressFolderName;
    mkdir(Folder.c_str(), 0777);
    Log.Out = File(Folder + "/" + Log.Record.FileName);
    Log.Out.append(profile::addressFileHeader(Owner.settings().Paths));
  }
  Log.Out.append(Bytes);
}

bool AddressLogs::append(AddressLog &Log,
                         const profile::AddressChunks &Chunks) {
  const SignalShield Shield;
  const std::scoped_lock Lock(Log.Mutex);
  if (Chunks.Bytes.empty())
    return Log.Record.IsWhole;
  const size_t Header =
      Log.Out.isOpen() ? 0 : profile::addressFileHeader().size();
  if (!Stopped && Writer.reserveTraceBytes(Header + Chunks.Bytes.size())) {
    try {
      write(Log, Chunks.Bytes);
      Log.Record.Requests += Chunks.Requests;
      Requests += Chunks.Requests;
      return true;
    } catch (const FileError &Error) {
      Stopped = true;
      if (!Writer.failed())
        Owner.logOnce(LogLevel::Warn,
                      std::string(Error.what()) + "; addresses stop");
    }
  } else if (!Stopped.exchange(true)) {
    reportLimit("addresses would pass " +
                std::to_string(Owner.settings().TraceLimitBytes) +
                " bytes, so they stop in launch " +
                std::to_string(Log.Record.LaunchNumber) +
                ", and counting goes on; raise CF_TRACE_LIMIT for more");
  }
  return Log.Record.IsWhole = false;
}

void AddressLogs::cut(AddressLog &Log) {
  const std::scoped_lock Lock(Log.Mutex);
  Log.Record.IsWhole = false;
}

void AddressLogs::close(std::unique_ptr<AddressLog> Log, bool HasFinished) {
  if (!Log || !Log->Out.isOpen())
    return;
  Log->Record.Bytes = Log->Out.size();
  Log->Record.IsWhole &= HasFinished;
  Writer.addAddresses(Log->Record);
}

} // namespace cf::runtime
