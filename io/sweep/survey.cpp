#include "io/sweep/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/array/memory.hpp"
#include "io/scene/script.hpp"
#include "optics/model/limits.hpp"

namespace undula::io {
namespace {

constexpr Index many_points = 50;

/// Why one array with one set of coordinates cannot hold both. Empty if it can.
std::string obstacle_to_joining(const RecordInfo& first, const RecordInfo& other) {
  const Frame& frame = first.frame;
  if (first.shape != other.shape) {
    return fmt::format("has {}, and at the first point {}; give it one shape",
                       to_string(other.shape), to_string(first.shape));
  }
  if (first.type != other.type)
    return "has another precision or quantity than at the first point; keep to one";
  if (first.quantity != other.quantity || frame.legend != other.frame.legend) {
    return "measures something else than at the first point; keep to one quantity";
  }
  const bool is_field = first.quantity == "field";
  if (frame.grid != other.frame.grid && (is_field || first.shape.x * first.shape.y > 1)) {
    return fmt::format(
        "lies on another grid ({}) than at the first point ({}); fix the grid with `output`",
        to_string(other.frame.grid), to_string(frame.grid));
  }
  if (frame.spectrum.wavelengths != other.frame.spectrum.wavelengths && is_field) {
    return "is a field of other wavelengths than at the first point; list them all in `wavelength`";
  }
  if (frame.spectrum != other.frame.spectrum && is_field) {
    return "is a field with another medium or other weights than at the first point; record an "
           "intensity";
  }
  return "";
}

/// The mean along each axis where `shape` has length 1, repeated along the others.
std::vector<double> averaged_to(const Shape& shape, const Value& values) {
  const Shape all = broadcast(shape, values.shape());
  const auto terms = static_cast<double>(plane_count(all)) / plane_count(shape);
  std::vector<double> means(plane_count(shape));
  for (Index number = 0; number < plane_count(all); ++number) {
    const Position plane = plane_at(all, number);
    const Position at = engine::Box{plane, {}}.within(shape).first;
    means[at.z + shape.z * (at.wavelength + shape.wavelength * at.batch)] +=
        values.at(plane) / terms;
  }
  return means;
}

double mean_of(const std::vector<double>& values) {
  return averaged_to({}, Distances(values)).front();
}

/// Joins one record of all the points.
class RecordJoiner {
 public:
  explicit RecordJoiner(RecordInfo first) : first_(std::move(first)) {}

  /// `place` is where the scene makes the record.
  void add(const RecordInfo& record, const std::string& place) {
    if (const std::string obstacle = obstacle_to_joining(first_, record); !obstacle.empty()) {
      throw InputError(fmt::format("{}: the record {} {}, or run such points apart", place,
                                   in_quotes(record.name), obstacle));
    }
    frames_.push_back(record.frame);
  }

  const std::string& name() const { return first_.name; }

  RecordInfo joined() const {
    RecordInfo record = first_;
    record.shape.batch *= std::ssize(frames_);
    engine::dense_bytes(record.shape, record.type);  // Refuses a size past any disk.
    if (frames_.size() == 1) return record;
    if (differ(&Frame::grid)) record.frame.grid = {.size = 1, .pitch = mean_pitch()};
    if (differ(&Frame::spectrum)) record.frame.spectrum = mean_spectrum();
    if (differ(&Frame::z) || first_.frame.z.shape().batch > 1) record.frame.z = joined_z();
    if (differ(&Frame::focus)) record.frame.focus = std::nan("");
    return record;
  }

 private:
  template <class Member>
  bool differ(Member Frame::* member) const {
    return std::ranges::any_of(
        frames_, [&](const Frame& frame) { return frame.*member != first_.frame.*member; });
  }

  Pair<double> mean_pitch() const {
    Pair<double> mean;
    for (const Frame& frame : frames_) {
      for (const Axis axis : transverse_axes) mean[axis] += frame.grid.pitch[axis] / frames_.size();
    }
    return mean;
  }

  Spectrum mean_spectrum() const {
    const Index count = first_.shape.wavelength;
    const auto mean = [&](std::vector<double> Spectrum::* member) {
      const std::vector<double>& firsts = first_.frame.spectrum.*member;
      const auto is_same = [&](const Frame& frame) { return frame.spectrum.*member == firsts; };
      if (std::ssize(firsts) == count && std::ranges::all_of(frames_, is_same)) return firsts;
      std::vector<double> means(count);
      for (const Frame& frame : frames_) {
        const std::vector<double>& values = frame.spectrum.*member;
        for (Index entry = 0; entry < count; ++entry) {
          means[entry] += (count == 1 ? mean_of(values) : values[entry]) / frames_.size();
        }
      }
      return means;
    };
    Spectrum spectrum;
    spectrum.wavelengths = mean(&Spectrum::wavelengths);
    spectrum.weights = mean(&Spectrum::weights);
    spectrum.index = mean(&Spectrum::index);
    return spectrum;
  }

  Value joined_z() const {
    Shape shape{.batch = first_.shape.batch};
    for (const Frame& frame : frames_) {
      for (const Axis axis : {Axis::z, Axis::wavelength}) {
        if (frame.z.shape()[axis] > 1) shape[axis] = first_.shape[axis];
      }
    }
    std::vector<double> values;
    for (const Frame& frame : frames_) {
      const std::vector<double> part = averaged_to(shape, frame.z);
      values.insert(values.end(), part.begin(), part.end());
    }
    return {shape.with(Axis::batch, shape.batch * std::ssize(frames_)), std::move(values)};
  }

  RecordInfo first_;
  std::vector<Frame> frames_;
};

void merge_working_grids(StepReport& all, const StepReport& point) {
  const auto samples = [](const Grid& grid) { return grid.size.x * grid.size.y; };
  all.working_grid = std::ranges::max(all.working_grid, point.working_grid, {}, samples);
  all.error = std::max(all.error, point.error);
  for (const std::string& note : point.notes) {
    if (std::ranges::count(all.notes, note) == 0) all.notes.push_back(note);
  }
}

void merge_steps(Report& all, const Report& point) {
  if (!std::ranges::equal(all.steps, point.steps, {}, &StepReport::type, &StepReport::type)) {
    throw InputError(point.steps.front().origin +
                     ": the scene has other steps than at the first point");
  }
  all.memory = std::max(all.memory, point.memory);
  for (std::size_t number = 0; number < all.steps.size(); ++number) {
    StepReport& step = all.steps[number];
    step.memory = std::max(step.memory, point.steps[number].memory);
    merge_working_grids(step, point.steps[number]);
    for (const MethodReport& method : point.steps[number].methods) {
      const auto known = std::ranges::find(step.methods, method.name, &MethodReport::name);
      if (known == step.methods.end()) {
        step.methods.push_back(method);
      } else {
        known->planes += method.planes;
      }
    }
  }
}

Index widest_planes(const Report& report) {
  Index planes = 1;
  for (const StepReport& step : report.steps) planes = std::max(planes, plane_count(step.shape));
  return planes;
}

void check_planes(const Scene& scene, const Report& report) {
  const Index planes = widest_planes(report);
  if (scene.sweep.empty() || planes <= engine::most_planes / point_count(scene)) return;
  throw InputError(
      fmt::format("{}: a sweep of {} points of {} planes is past the limit of {} planes",
                  report.steps.front().origin, point_count(scene), planes, engine::most_planes));
}

/// A sweep's need of memory tends to be greatest at one of its ends, and the survey would take long
/// to reach the far one.
void try_last_point(const Scene& scene, const std::shared_ptr<Destination>& destination,
                    const Options& options, const engine::RecordNeeds& needs) {
  const Index last = point_count(scene) - 1;
  try {
    plan_point(scene, last, destination, options, needs);
  } catch (const engine::MemoryRefusal& refusal) {
    throw InputError(refusal.what() + point_text(scene.sweep, last));
  } catch (const InputError&) {
    return;  // The survey names the first point that has this fault.
  }
}

/// What the records without a stated grid need at all points of a sweep together.
engine::RecordNeeds joint_needs(const Scene& scene, const std::shared_ptr<Destination>& destination,
                                Options options) {
  engine::RecordNeeds joint;
  const Grid& grid = scene.setting.grid;
  if (scene.sweep.empty() || (grid.size.x > 0 && grid.pitch.x > 0)) return joint;
  options.strict = false;
  for (Index point = 0; point < point_count(scene) && (point == 0 || !joint.empty()); ++point) {
    at_point(scene, point, [&] {
      include(joint, plan_point(scene, point, destination, options, {})->lowering().record_needs);
    });
  }
  return joint;
}

}  // namespace

void at_point(const Scene& scene, Index point, const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError(error.what() + point_text(scene.sweep, point));
  }
}

std::unique_ptr<engine::Run> plan_point(const Scene& scene, Index point,
                                        const std::shared_ptr<Destination>& destination,
                                        Options options, const engine::RecordNeeds& needs) {
  options.final_field = false;
  options.on_warning = [](const std::string&) {};
  const auto plan = [&](const Scene& at) {
    return engine::make_run(at.system, at.setting, {{destination}}, options, false, {needs});
  };
  return scene.sweep.empty() ? plan(scene) : plan(scene.script->read_point(point));
}

Survey survey(const Scene& scene, const std::shared_ptr<Destination>& destination,
              const Options& options) {
  Survey result;
  // Each point of a sweep opens its files anew, the first one too.
  if (scene.script && scene.sweep.empty()) result.inputs = scene.script->first_inputs();
  const InputWatch watch(result.inputs);
  result.needs = joint_needs(scene, destination, options);
  std::vector<RecordJoiner> joiners;
  std::set<std::string> warnings;
  for (Index point = 0; point < point_count(scene); ++point) {
    at_point(scene, point, [&] {
      std::unique_ptr<engine::Run> run =
          plan_point(scene, point, destination, options, result.needs);
      const Report& report = run->report();
      const std::vector<RecordInfo> records = run->record_infos();
      check_planes(scene, report);
      if (point == 0) {
        result.report = {.steps = report.steps, .memory = report.memory};
        result.least_planes = widest_planes(report);
        joiners = std::vector<RecordJoiner>(records.begin(), records.end());
      } else {
        merge_steps(result.report, report);
        result.least_planes = std::min(result.least_planes, widest_planes(report));
      }
      if (!std::ranges::equal(joiners, records, {}, &RecordJoiner::name, &RecordInfo::name)) {
        throw InputError(report.steps.front().origin +
                         ": the scene has other records than at the first point");
      }
      for (Index number = 0; number < std::ssize(records); ++number) {
        joiners[number].add(records[number], report.steps[run->step_of_record(number)].origin);
      }
      for (const std::string& warning : report.warnings) {
        if (!warnings.insert(warning).second) continue;
        result.report.warnings.push_back(warning + point_text(scene.sweep, point));
      }
      if (scene.sweep.empty()) result.only_run = std::move(run);
    });
    if (point == 0 && point_count(scene) > many_points)
      try_last_point(scene, destination, options, result.needs);
  }
  if (result.only_run) result.needs = result.only_run->lowering().record_needs;
  for (const RecordJoiner& joiner : joiners) result.records.push_back(joiner.joined());
  return result;
}

}  // namespace undula::io
