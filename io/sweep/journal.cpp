#include "io/sweep/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <utility>

#include "io/names.hpp"
#include "undula/error.hpp"

namespace undula::io {
namespace {

constexpr std::string_view journal_mark = "undula resume 1\n";
/// The mark and the seed.
constexpr Index preamble_bytes = 24;

/// More than the headings of any entry take.
constexpr Index entry_overhead = 4096;

// docs/sweeps.md states these.
constexpr Index most_bytes_summed = 16'000'000;
constexpr Index most_results = 3;
constexpr Index bytes_beside_results = 10'000'000;
constexpr double free_bytes = 32e6;
constexpr double free_bytes_per_second = 100e6;
constexpr double least_seconds_kept = 1;
constexpr double least_seconds_between_saves = 0.05;
constexpr double most_seconds_between_saves = 60;

/// Shorter than `size` at the file's end, or after an error.
std::string read_at(int descriptor, Index offset, Index size) {
  std::string bytes(size, '\0');
  Index done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor, bytes.data() + done, size - done, offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

bool write_at(int descriptor, Index offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    offset += count;
    bytes.remove_prefix(count);
  }
  return true;
}

/// The name of the first thing that differs, or nothing.
std::string first_change(std::string_view saved, const Identity& identity) {
  for (const auto& [name, value] : identity) {
    if (saved.empty() || engine::take_text(saved) != value) return name;
  }
  return saved.empty() ? "" : "the list of inputs";
}

}  // namespace

std::string fingerprint_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "missing";
  if (status.st_size > most_bytes_summed) {
    return fmt::format("{} {}.{} {}.{}", status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const std::string bytes = read_at(descriptor, 0, status.st_size);
  close(descriptor);
  return fmt::format("{} {}", status.st_size, XXH64(bytes.data(), bytes.size(), 0));
}

std::filesystem::path Journal::path_for(const std::filesystem::path& result) {
  return name_beside(result, ".resume");
}

Journal::Journal(const std::filesystem::path& result, const Identity& identity, Index result_bytes,
                 bool resume)
    : path_(path_for(result)), resume_(resume), next_save_(least_seconds_between_saves) {
  try {
    if (const std::string obstacle = open_and_lock(); !obstacle.empty()) {
      if (resume_) throw InputError(printable(path_.string()) + ": cannot resume: " + obstacle);
      close(std::exchange(descriptor_, -1));
      return;
    }
    is_saving_ = true;
    if (!resume_ || !load(identity)) start(identity);
  } catch (...) {
    close(descriptor_);
    throw;
  }
  std::error_code unknown;
  const auto available = std::filesystem::space(path_.parent_path(), unknown).available;
  room_ = unknown ? 0
                  : std::min((static_cast<Index>(available) - result_bytes) / 2,
                             most_results * result_bytes + bytes_beside_results);
}

Journal::~Journal() {
  if (removal_) discard();
  close(descriptor_);
}

/// Says what is in the way, if anything is.
std::string Journal::open_and_lock() {
  for (;;) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return std::generic_category().message(errno);
    if (try_to_lock(descriptor_) == Locking::held_by_another) {
      return "another run to the same output is still going";
    }
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) return std::generic_category().message(errno);
    if (status.st_nlink > 0) {
      const std::string start = read_at(descriptor_, 0, journal_mark.size());
      // A power cut can leave zeros.
      const bool is_ours = journal_mark.starts_with(start) || start == std::string(start.size(), 0);
      return S_ISREG(status.st_mode) && is_ours ? "" : "no run of Undula has written this file";
    }
    close(descriptor_);  // Its run has removed it since it was opened.
  }
}

std::optional<Journal::Place> Journal::place_at(Index offset) const {
  const std::string bytes = read_at(descriptor_, offset, sizeof(Heading));
  if (bytes.size() < sizeof(Heading)) return std::nullopt;
  std::string_view message = bytes;
  const Place place{engine::take<Heading>(message), offset + Index{sizeof(Heading)}};
  const Index left = lseek(descriptor_, 0, SEEK_END) - place.offset;
  if (place.heading.bytes <= 0 || place.heading.bytes > left) return std::nullopt;
  return place;
}

std::optional<std::string> Journal::content_of(const Place& place) const {
  std::string content = read_at(descriptor_, place.offset, place.heading.bytes);
  const std::uint64_t start = seed_ + place.offset + static_cast<std::uint64_t>(place.heading.kind);
  if (XXH64(content.data(), content.size(), start) != place.heading.checksum) return std::nullopt;
  return content;
}

/// Finds the last progress that is sound, and cuts off what follows. False if there is no start.
bool Journal::load(const Identity& identity) {
  const std::string preamble = read_at(descriptor_, 0, preamble_bytes);
  std::optional<Place> place = place_at(preamble_bytes);
  if (!place) return false;
  std::memcpy(&seed_, preamble.data() + journal_mark.size(), sizeof seed_);
  const std::optional<std::string> saved = content_of(*place);
  if (!saved) return false;
  if (const std::string change = first_change(*saved, identity); !change.empty()) {
    throw InputError(
        fmt::format("{}: cannot resume: {} has changed since this was saved; to start afresh, "
                    "leave out --resume",
                    printable(path_.string()), change));
  }
  end_ = place->end();
  stamp_.follows = place->heading.checksum;
  // Where each sound entry ends, by its checksum, from the last finished point on.
  std::map<std::uint64_t, Index> ends{{stamp_.follows, end_}};
  while ((place = place_at(place->end()))) {
    if (place->heading.kind == Kind::state) {
      slots_.push_back(*place);
      continue;
    }
    if (!content_of(*place)) break;
    if (place->heading.kind == Kind::point) {
      end_ = place->end();
      stamp_.follows = place->heading.checksum;
      ends.clear();
    }
    ends[place->heading.checksum] = place->end();
  }
  load_state(ends);
  std::erase_if(slots_, [&](const Place& slot) { return slot.end() > end_; });
  end_of_progress_ = end_;
  if (ftruncate(descriptor_, end_) != 0) fail(errno);
  return true;
}

/// Takes the latest state that is whole and follows one of `ends`.
void Journal::load_state(const std::map<std::uint64_t, Index>& ends) {
  auto latest = slots_.end();
  for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
    const std::string content = content_of(*slot).value_or("");
    if (content.size() <= sizeof(Stamp)) continue;
    std::string_view message = content;
    const auto stamp = engine::take<Stamp>(message);
    if (!ends.contains(stamp.follows) || stamp.sequence <= stamp_.sequence) continue;
    stamp_ = stamp;
    state_ = message;
    latest = slot;
  }
  if (latest == slots_.end()) return;
  end_ = std::max(ends.at(stamp_.follows), latest->end());
  std::iter_swap(latest, slots_.end() - 1);
}

void Journal::start(const Identity& identity) {
  removal_.emplace(path_);
  std::random_device random;
  seed_ = std::uint64_t{random()} << 32 | random();
  std::string preamble(journal_mark);
  engine::put(preamble, seed_);
  if (ftruncate(descriptor_, 0) != 0 || !write_at(descriptor_, 0, preamble)) fail(errno);
  end_ = preamble_bytes;
  std::string message;
  for (const auto& [name, value] : identity) engine::put_text(message, value);
  append(Kind::identity, std::array<std::string_view, 1>{message});
  end_of_progress_ = end_;
}

void Journal::replay(const engine::PlanesHandler& on_planes,
                     const std::function<void(std::string_view)>& on_point) const {
  if (!resume_) return;
  for (Index offset = preamble_bytes; offset < end_;) {
    const std::optional<Place> place = place_at(offset);
    const bool is_needed = place && place->heading.kind != Kind::state;
    const std::optional<std::string> content = is_needed ? content_of(*place) : "";
    if (!place || !content) throw RunError(printable(path_.string()) + ": cannot be read again");
    std::string_view message = *content;
    if (place->heading.kind == Kind::planes) on_planes(engine::take_planes(message));
    if (place->heading.kind == Kind::point) on_point(message);
    offset = place->end();
  }
}

double Journal::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

bool Journal::can_afford(Index bytes) const {
  const Index total = end_ + bytes + entry_overhead;
  return resume_ || (total < room_ && total < free_bytes + free_bytes_per_second * seconds());
}

void Journal::add_planes(const engine::Planes& planes) {
  if (!is_saving_) return;
  const Array& samples = planes.samples;
  if (!can_afford(sample_count(samples.shape()) * bytes_per_sample(samples.type()))) {
    stop_saving();
    return;
  }
  const std::string heading = engine::heading_of(planes);
  const Array dense = engine::is_dense_on_cpu(samples) ? samples : samples.clone();
  append(Kind::planes, std::array<std::string_view, 2>{heading, engine::bytes_of(dense)});
}

void Journal::add_point(std::string_view findings) {
  if (!can_afford(std::ssize(findings))) stop_saving();
  append(Kind::point, {&findings, 1});
  note_progress();
}

std::optional<Journal::Place> Journal::slot_for(Index bytes) const {
  if (slots_.empty()) return std::nullopt;
  const auto older = std::find_if(slots_.begin(), slots_.end() - 1,
                                  [&](const Place& slot) { return slot.heading.bytes >= bytes; });
  return older == slots_.end() - 1 ? std::nullopt : std::optional(*older);
}

bool Journal::is_due(Index bytes) {
  return is_saving_ && seconds() >= next_save_ && (slot_for(bytes) || can_afford(bytes));
}

void Journal::save(std::span<const std::string_view> state) {
  const double before = seconds();
  ++stamp_.sequence;
  std::string stamp;
  engine::put(stamp, stamp_);
  std::vector<std::string_view> parts{stamp};
  parts.insert(parts.end(), state.begin(), state.end());
  Index bytes = 0;
  for (const std::string_view part : parts)
    bytes += static_cast<Index>(engine::padded_size(part.size()));

  const std::optional<Place> slot = slot_for(bytes);
  if (!slot && !can_afford(bytes)) return;
  const Place written = slot ? write_entry(Kind::state, slot->start(), parts, slot->heading.bytes)
                             : write_entry(Kind::state, end_, parts);
  std::erase_if(slots_, [&](const Place& any) { return any.offset == written.offset; });
  slots_.push_back(written);
  note_progress();

  // A kill loses a small share of the time so far, and saving takes a small share too.
  const double now = seconds();
  next_save_ = now + std::max(30 * (now - before), std::clamp(now / 50, least_seconds_between_saves,
                                                              most_seconds_between_saves));
}

/// Fills the content up with zeros to `least_bytes`. The heading goes last.
Journal::Place Journal::write_entry(Kind kind, Index start, std::span<const std::string_view> parts,
                                    Index least_bytes) {
  Place place{{kind}, start + Index{sizeof(Heading)}};
  Heading& heading = place.heading;
  XXH64_state_t sum;
  XXH64_reset(&sum, seed_ + place.offset + static_cast<std::uint64_t>(kind));
  bool is_written = true;
  const auto add = [&](std::string_view part) {
    const std::string filling(engine::padded_size(part.size()) - part.size(), '\0');
    is_written = is_written && write_at(descriptor_, place.end(), part) &&
                 write_at(descriptor_, place.end() + std::ssize(part), filling);
    heading.bytes += std::ssize(part) + std::ssize(filling);
    XXH64_update(&sum, part.data(), part.size());
    XXH64_update(&sum, filling.data(), filling.size());
  };
  std::ranges::for_each(parts, add);
  if (heading.bytes < least_bytes) add(std::string(least_bytes - heading.bytes, '\0'));
  heading.checksum = XXH64_digest(&sum);
  std::string message;
  engine::put(message, heading);
  if (!is_written || !write_at(descriptor_, start, message)) fail(errno);
  end_ = std::max(end_, place.end());
  return place;
}

void Journal::append(Kind kind, std::span<const std::string_view> parts) {
  if (is_saving_) stamp_.follows = write_entry(kind, end_, parts).heading.checksum;
}

/// Keeps what is saved, but for the planes that no state or point vouches for.
void Journal::stop_saving() {
  if (std::exchange(is_saving_, false) && ftruncate(descriptor_, end_of_progress_) != 0)
    fail(errno);
}

void Journal::note_progress() {
  if (!is_saving_) return;
  end_of_progress_ = end_;
  if (resume_ || seconds() >= least_seconds_kept) removal_.reset();
}

void Journal::fail(int error) {
  if (!resume_) {
    discard();
    return;
  }
  throw RunError(fmt::format("{}: cannot be written: {}", printable(path_.string()),
                             std::generic_category().message(error)));
}

void Journal::discard() noexcept {
  is_saving_ = false;
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  removal_.reset();
  close(std::exchange(descriptor_, -1));
}

}  // namespace undula::io
