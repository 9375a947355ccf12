// Result files as destinations of planes.
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/array/memory.hpp"
#include "io/arrays/layout.hpp"
#include "io/files.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/spare_result.hpp"
#include "io/names.hpp"
#include "io/overlap.hpp"
#include "io/pending_file.hpp"
#include "undula/optics/record.hpp"

namespace undula {
namespace io::hdf5 {
namespace {

Handle access_for_writing() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Whatever HDF5_DRIVER says: divert_writes needs a plain descriptor.
  checked(H5Pset_fapl_sec2(access));
  // The format of 1.8 lifts the limit of 64 kB on attributes, and every HDF5 in use reads it.
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110));
  // Nobody else knows this file, and some network file systems cannot lock.
  checked(H5Pset_file_locking(access, false, true));
  // Chunks are written whole and once, so a cache of them would only put off their failures.
  checked(H5Pset_cache(access, 0, 0, 0, 1));
  // So would a buffer for small datasets, until they are closed. HDF5 then keeps a dangling
  // identifier, on which the next flush of any file crashes.
  checked(H5Pset_sieve_buf_size(access, 0));
  return access;
}

Handle create_file(const std::filesystem::path& path) {
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access_for_writing()));
}

/// Throws InputError unless records can be added to the file.
void require_result(const std::filesystem::path& path) {
  guarded<InputError>(printable(path.string()) + ": nothing can be appended", [&] {
    const Handle file = open_file(path);
    if (!has_attribute(file, "undula_format")) throw Failure("it is not a result file");
    require_known_format(file);
  });
}

/// Sends what HDF5 still has to write to `file` into memory. If closing a file fails, as it does on
/// a full disk, HDF5 1.10 keeps a dangling identifier and crashes when the process ends.
void divert_writes(hid_t file) noexcept {
  const Lock lock;
  void* descriptor = nullptr;
  if (file < 0 || H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0) return;
  const int memory = memfd_create("undula", MFD_CLOEXEC);
  if (memory < 0) return;
  dup2(memory, *static_cast<int*>(descriptor));
  close(memory);
}

/// A result file in the making. Members go in reverse, so it is closed before it is removed.
struct Draft {
  explicit Draft(const std::filesystem::path& target, bool append = false)
      : turn(append ? std::make_unique<TurnToAppend>(target) : nullptr),
        pending(target, append ? Content::longer_result : Content::result) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { divert_writes(file); }

  void close() {
    // A full disk must show here, where the file can still be diverted, and not in closing it.
    checked(H5Fflush(file, H5F_SCOPE_LOCAL));
    for (Handle& dataset : datasets) dataset.close();
    file.close();
  }

  std::unique_ptr<TurnToAppend> turn;
  PendingFile pending;
  Handle file;
  /// Kept here, not in the sinks, so that a failure to close them fails the run.
  std::vector<Handle> datasets;
  std::vector<std::string> records;
  Index bytes = 0;
  /// Given if the draft began as a copy of its target.
  std::optional<Addition> addition;
};

void copy_samples(hid_t from, hid_t to, const RecordInfo& record) {
  const Layout layout(extent_of(to), record_axes());
  const Handle type = memory_type(record.type);
  const Handle space = space_of(layout.sheet_extent());
  const Array sheet({.x = record.shape.x, .y = record.shape.y}, record.type);
  for_each_sheet({}, sheet.broadcast_to(record.shape), [&](const Position& position, const Array&) {
    const Handle block = block_of(to, layout.locate(position), layout.sheet_extent());
    checked(H5Dread(from, type, space, block, H5P_DEFAULT, sheet.address()));
    checked(H5Dwrite(to, type, space, block, H5P_DEFAULT, sheet.address()));
  });
}

/// Repeats the last append to the draft's target in a draft that lacks it.
void catch_up(Draft& draft, const Addition& lacking) {
  const Handle target = open_file(draft.pending.target());
  for (const RecordInfo& record : lacking.records) {
    draft.datasets.push_back(create_record(draft.file, record, lacking.compression));
    copy_samples(open_object(target, record.name + "/data"), draft.datasets.back(), record);
  }
  write_report(draft.file, lacking.report);
}

class RecordSink final : public Sink {
 public:
  RecordSink(hid_t dataset, SampleType type, std::string place)
      : dataset_(dataset),
        type_(type),
        memory_type_(memory_type(type)),
        layout_(extent_of(dataset), record_axes()),
        place_(std::move(place)) {}

  void write(const Position& first, const Array& samples) override {
    const Extent count = layout_.sheet_extent();
    for_each_sheet(first, samples, [&](const Position& position, const Array& sheet) {
      const Array dense = sheet.type() == type_ && layout_.matches(sheet) ? sheet : staged(sheet);
      guarded<RunError>(place_, [&] {
        checked(H5Dwrite(dataset_, memory_type_, space_of(count),
                         block_of(dataset_, layout_.locate(position), count), H5P_DEFAULT,
                         dense.address()));
      });
    });
  }

 private:
  const Array& staged(const Array& sheet) {
    if (staging_.empty()) staging_ = Array({.x = layout_.shape().x, .y = layout_.shape().y}, type_);
    staging_.assign(sheet);
    return staging_;
  }

  hid_t dataset_;
  SampleType type_;
  Handle memory_type_;
  Layout layout_;
  std::string place_;
  Array staging_;
};

class ResultFile final : public Destination {
 public:
  ResultFile(const std::filesystem::path& path, std::string scene, const WriteOptions& options,
             Annotator annotate = {})
      : path_(resolved(path)),
        place_(path_.string() + ": cannot be written"),
        scene_(std::move(scene)),
        options_(options),
        annotate_(std::move(annotate)) {}

  std::string name() const override { return path_.string(); }

  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    check_record_name(record.name);
    Draft& draft = started();
    return guarded<RunError>(place_, [&] {
      if (has_child(draft.file, record.name)) {
        const char* fault = std::ranges::count(draft.records, record.name) > 0
                                ? "two records are named"
                                : "it already has a record named";
        throw InputError(fmt::format("{}: {} {}", name(), fault, in_quotes(record.name)));
      }
      draft.bytes += engine::dense_bytes(record.shape, record.type);
      // What compression will save is not known in advance.
      if (options_.compression == Compression::none) draft.pending.require_room(draft.bytes);
      draft.records.push_back(record.name);
      if (draft.addition) draft.addition->records.push_back(record);
      draft.datasets.push_back(create_record(draft.file, record, options_.compression));
      return std::make_unique<RecordSink>(draft.datasets.back(), record.type, place_);
    });
  }

  void commit(const Report& report) override {
    started();
    const std::unique_ptr<Draft> draft = std::move(draft_);
    guarded<RunError>(place_, [&] {
      write_report(draft->file, report);
      if (annotate_) annotate_(draft->file, draft->records);
      draft->close();
    });
    if (draft->addition) {
      draft->addition->report = report;
      commit_and_keep_spare(draft->pending, std::move(*draft->addition));
    } else {
      draft->pending.commit();
    }
  }

  void abandon() noexcept override { draft_.reset(); }

 private:
  /// It may wait for another writer, so the caller must not hold HDF5's lock.
  Draft& started() {
    if (draft_) return *draft_;
    auto draft = std::make_unique<Draft>(path_, options_.append);
    const std::filesystem::path& own = draft->pending.path();
    if (options_.append && exists(path_)) require_result(path_);
    const std::optional<Addition> lacking =
        options_.append ? start_from_spare(draft->pending) : std::nullopt;
    const bool is_copy = lacking || (options_.append && draft->pending.copy_target());
    if (is_copy) draft->addition = Addition{.compression = options_.compression};
    guarded<RunError>(place_, [&] {
      draft->file = is_copy ? Handle(H5Fopen(own.c_str(), H5F_ACC_RDWR, access_for_writing()))
                            : create_file(own);
      if (!is_copy) write_header(draft->file, scene_);
      if (lacking) catch_up(*draft, *lacking);
    });
    draft_ = std::move(draft);
    return *draft_;
  }

  std::filesystem::path path_;
  std::string place_;
  std::string scene_;
  WriteOptions options_;
  Annotator annotate_;
  std::unique_ptr<Draft> draft_;
};

/// A field's shape with an entry for each of its coordinates.
Shape whole_shape(const Field& field) {
  const Shape coordinates{
      .x = field.grid().size.x, .y = field.grid().size.y, .wavelength = field.spectrum().size()};
  return broadcast(broadcast(field.shape(), coordinates), field.frame().z.shape());
}

Output final_record_to(const std::filesystem::path& path, Record record,
                       const WriteOptions& options) {
  check_record_name(record.name);
  return {records_to(path, options).destination, std::move(record)};
}

}  // namespace

std::shared_ptr<Destination> result_file(const std::filesystem::path& path, std::string scene,
                                         Compression compression, Annotator annotate) {
  return written_behind(std::make_shared<ResultFile>(
      path, std::move(scene), WriteOptions{compression}, std::move(annotate)));
}

}  // namespace io::hdf5

void io::write_datasets(const std::filesystem::path& path,
                        const std::map<std::string, Array>& arrays) {
  using namespace hdf5;
  const std::string place = printable(path.string()) + ": cannot be written";
  Draft draft(resolved(path));
  guarded<RunError>(place, [&] {
    draft.file = create_file(draft.pending.path());
    for (const auto& [name, array] : arrays) {
      Extent extent;
      for (const Axis axis : all_axes) extent.insert(extent.begin(), array.shape()[axis]);
      const Handle& dataset = draft.datasets.emplace_back(
          H5Dcreate2(draft.file, name.c_str(), memory_type(array.type()), space_of(extent),
                     H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      RecordSink(dataset, array.type(), place).write({}, array);
    }
    draft.close();
  });
  draft.pending.commit();
}

void write_field(const std::filesystem::path& path, const std::string& name, const Field& field,
                 std::string quantity, Compression compression) {
  write_field(path, name, field, std::move(quantity), WriteOptions{compression});
}

void write_field(const std::filesystem::path& path, const std::string& name, const Field& field,
                 std::string quantity, const WriteOptions& options) {
  if (field.samples().empty()) throw InputError(path.string() + ": the field to write is empty");
  if (quantity.empty() && !is_complex(field.samples().type())) {
    throw InputError(path.string() + R"(: real samples need their quantity: "field" if they )"
                                     R"(are amplitudes, or another such as "intensity")");
  }
  if (quantity.empty()) quantity = "field";
  RecordInfo record{name, quantity, field.shape(), field.samples().type(), field.frame()};
  if (quantity == "field") {
    record.shape = io::hdf5::whole_shape(field);
    record.type = complex_type(field.precision());
  } else if (is_complex(record.type)) {
    throw InputError(fmt::format("{}: a record of {} is real, and these samples are complex",
                                 path.string(), io::in_quotes(quantity)));
  }
  io::hdf5::ResultFile file(path, {}, options);
  file.open(record)->write({}, field.samples().broadcast_to(record.shape));
  file.commit({});
}

Output records_to(const std::filesystem::path& path, const WriteOptions& options) {
  return {io::written_behind(std::make_shared<io::hdf5::ResultFile>(path, "", options))};
}

Output field_to(const std::filesystem::path& path, std::string name, const WriteOptions& options) {
  return io::hdf5::final_record_to(path, {.name = std::move(name), .quantity = Quantity::field},
                                   options);
}

Output intensity_to(const std::filesystem::path& path, std::string name,
                    const WriteOptions& options) {
  return io::hdf5::final_record_to(path, {.name = std::move(name), .quantity = Quantity::intensity},
                                   options);
}

Output records_to(const std::filesystem::path& path, Compression compression) {
  return records_to(path, WriteOptions{compression});
}

Output field_to(const std::filesystem::path& path, std::string name, Compression compression) {
  return field_to(path, std::move(name), WriteOptions{compression});
}

Output intensity_to(const std::filesystem::path& path, std::string name, Compression compression) {
  return intensity_to(path, std::move(name), WriteOptions{compression});
}

}  // namespace undula
