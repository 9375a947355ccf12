#include "io/sweep/collector.hpp"

#include "io/scene/script.hpp"

namespace undula::io {

std::string findings_of(const Report& report, std::size_t planned) {
  std::string message;
  for (const StepReport& step : report.steps) {
    for (const Value* power : {&step.power_in, &step.power_out}) {
      engine::put(message, power->shape());
      engine::put(message, power->values().size());
      for (const double value : power->values()) engine::put(message, value);
    }
  }
  for (const StepReport& step : report.steps) engine::put(message, step.working_grid);
  for (std::size_t number = planned; number < report.warnings.size(); ++number) {
    engine::put_text(message, report.warnings[number]);
  }
  return message;
}

Collector::Collector(const Scene& scene, const Survey& survey, const Options& options,
                     Destination& destination)
    : scene_(scene),
      survey_(survey),
      options_(options),
      destination_(destination),
      report_(survey.report),
      powers_(2 * report_.steps.size()) {
  try {
    for (const std::string& warning : report_.warnings) engine::announce(options_, warning);
    for (const RecordInfo& record : survey_.records) sinks_.push_back(destination_.open(record));
  } catch (...) {
    abandon();
    throw;
  }
}

Collector::~Collector() {
  if (!is_committed_) abandon();
}

void Collector::abandon() noexcept {
  sinks_.clear();
  destination_.abandon();
}

void Collector::keep(std::unique_ptr<Journal> journal) {
  journal_ = std::move(journal);
  journal_->replay([&](const engine::Planes& planes) { write(planes); },
                   [&](std::string_view findings) { take_findings(findings); });
}

void Collector::add_planes(const engine::Planes& planes) {
  write(planes);
  if (journal_) journal_->add_planes(planes);
}

void Collector::finish_point(std::string_view findings) {
  take_findings(findings);
  if (journal_) journal_->add_point(findings);
}

void Collector::write(const engine::Planes& planes) {
  Position first = planes.first;
  first.batch +=
      survey_.records.at(planes.record).shape.batch / point_count(scene_) * finished_points_;
  sinks_[planes.record]->write(first, planes.samples);
}

void Collector::take_findings(std::string_view findings) {
  for (Powers& powers : powers_) {
    const auto shape = engine::take<Shape>(findings);
    if (finished_points_ == 0) powers.shape = shape;
    const auto count = engine::take<Index>(findings);
    powers.can_join = powers.can_join && shape == powers.shape && count > 0;
    for (Index number = 0; number < count; ++number) {
      powers.values.push_back(engine::take<double>(findings));
    }
  }
  // The run may have widened a grid.
  for (StepReport& step : report_.steps) {
    step.working_grid =
        std::ranges::max(step.working_grid, engine::take<Grid>(findings), {}, grids::samples_in);
  }
  while (!findings.empty()) {
    const std::string warning(engine::take_text(findings));
    if (!found_warnings_.insert(warning).second) continue;
    report_.warnings.push_back(warning + point_text(scene_.sweep, finished_points_));
    engine::announce(options_, report_.warnings.back());
  }
  ++finished_points_;
}

Report Collector::commit() {
  const auto joined_powers = [&](Powers& powers) {
    powers.shape.batch *= finished_points_;
    return powers.can_join ? Value(powers.shape, std::move(powers.values)) : Value();
  };
  for (std::size_t number = 0; number < report_.steps.size(); ++number) {
    report_.steps[number].power_in = joined_powers(powers_[2 * number]);
    report_.steps[number].power_out = joined_powers(powers_[2 * number + 1]);
  }
  sinks_.clear();
  destination_.commit(report_);
  is_committed_ = true;
  if (journal_) journal_->discard();
  return report_;
}

}  // namespace undula::io
