// What keeps a loop of appends from copying its file again and again.
//
// An append writes into a copy, which then takes the file's place. The file that it replaces is
// kept for a while as a spare. The spare lacks only that append's records, so the next append adds
// those to it and needs no new copy. The result itself is never written to.
#pragma once

#include <optional>

#include "io/pending_file.hpp"
#include "undula/io/hdf5.hpp"

namespace undula::io::hdf5 {

/// All that one append has added to a file, apart from the samples.
struct Addition {
  std::vector<RecordInfo> records;
  Compression compression = Compression::none;
  Report report;
};

// The caller of these has the turn to append.

/// Lets the draft take over the spare of its target, and returns what that lacks. It returns
/// nothing if there is no spare that fits the target and that no program has open.
std::optional<Addition> start_from_spare(PendingFile& draft);

/// Commits a draft that began as a copy of its target. If a loop seems to be appending to a large
/// file, the replaced one stays as the spare until the loop pauses or the process ends.
void commit_and_keep_spare(PendingFile& draft, Addition addition);

}  // namespace undula::io::hdf5
