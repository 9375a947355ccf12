// The file beside a result in which a run saves its progress.
//
// Planes and finished points are only ever appended, and each entry has a checksum. Whatever a kill
// or a power cut has left, the entries before the first damaged one are therefore sound. The file
// holds the samples itself, since nothing in an unfinished HDF5 file can be trusted.
//
// The state of the unfinished point goes into two slots in turn, so that one is whole while the
// other is written. A state names the entry that it follows, and counts only if that entry is
// sound.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/runtime/message.hpp"
#include "engine/runtime/team.hpp"
#include "io/pending_file.hpp"

namespace undula::io {

/// What must stay the same for a run to go on, each under a name for messages: "the scene".
using Identity = std::vector<std::pair<std::string, std::string>>;

/// Changes when the file does: a checksum of a small one, and the size and times of a large one.
std::string fingerprint_of(const std::filesystem::path& path);

class Journal final : public engine::Checkpoints {
 public:
  /// With `resume` it keeps what an earlier run has saved, and throws InputError if that run was
  /// another or is still going. Without, it starts afresh, and stops saving rather than slow the
  /// run down or make it fail. `result_bytes` is the room that the result needs on the same disk.
  Journal(const std::filesystem::path& result, const Identity& identity, Index result_bytes,
          bool resume);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  /// Removes the file, unless it has progress that is worth keeping.
  ~Journal() override;

  static std::filesystem::path path_for(const std::filesystem::path& result);

  /// Passes on what the earlier run had saved, in the order that it was added.
  void replay(const engine::PlanesHandler& on_planes,
              const std::function<void(std::string_view)>& on_point) const;
  void add_planes(const engine::Planes& planes);
  /// Marks the next point as finished.
  void add_point(std::string_view findings);
  /// Removes the file.
  void discard() noexcept;

  /// Whether the earlier run had got into the point after its last finished one.
  bool has_state() const { return !state_.empty(); }
  std::string take_state() override { return std::exchange(state_, {}); }
  bool is_due(Index bytes) override;
  void save(std::span<const std::string_view> state) override;

 private:
  using Clock = std::chrono::steady_clock;
  enum class Kind : std::uint64_t { none, identity, planes, point, state };
  struct Heading {
    Kind kind = Kind::none;
    Index bytes = 0;
    std::uint64_t checksum = 0;
  };
  struct Place {
    Heading heading;
    Index offset = 0;  ///< Of the content.

    Index start() const { return offset - Index{sizeof(Heading)}; }
    Index end() const { return offset + heading.bytes; }
  };

  /// What a slot holds before the state.
  struct Stamp {
    Index sequence = 0;         ///< Rises with each state.
    std::uint64_t follows = 0;  ///< The checksum of the latest entry that is no slot.
  };

  std::string open_and_lock();
  std::optional<Place> place_at(Index offset) const;
  std::optional<std::string> content_of(const Place& place) const;
  bool load(const Identity& identity);
  void load_state(const std::map<std::uint64_t, Index>& ends);
  void start(const Identity& identity);

  double seconds() const;
  bool can_afford(Index bytes) const;
  /// The slot to overwrite with a state of this size, or nothing if it needs a new one.
  std::optional<Place> slot_for(Index bytes) const;
  Place write_entry(Kind kind, Index start, std::span<const std::string_view> parts,
                    Index least_bytes = 0);
  void append(Kind kind, std::span<const std::string_view> parts);
  void stop_saving();
  void note_progress();
  void fail(int error);

  std::filesystem::path path_;
  bool resume_;
  /// Until there is progress to keep.
  std::optional<RemovalOnSignal> removal_;
  int descriptor_ = -1;
  /// Goes into the checksums, so that no entry of another run can pass for one of this.
  std::uint64_t seed_ = 0;
  Index end_ = 0;
  Index end_of_progress_ = 0;
  bool is_saving_ = false;
  Index room_ = 0;  ///< The most that the file may take without `resume`.
  std::string state_;
  Stamp stamp_;
  std::vector<Place> slots_;  ///< The one with the latest state comes last.
  Clock::time_point start_ = Clock::now();
  double next_save_ = 0;
};

}  // namespace undula::io
