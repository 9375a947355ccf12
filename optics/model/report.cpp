#include "undula/engine/report.hpp"

#include <fmt/core.h>

#include "engine/array/text.hpp"

namespace undula {
namespace {

std::string step_text(const StepReport& step, std::size_t number) {
  std::string text = fmt::format("step {}: {}\n  grid     {}", number, step.type,
                                 step.grid == Grid{} ? "none" : to_string(step.grid));
  for (const Axis axis : {Axis::z, Axis::polarization, Axis::wavelength, Axis::batch}) {
    if (step.shape[axis] > 1) text += fmt::format(", {} {}", name_of(axis), step.shape[axis]);
  }
  text += '\n';
  if (step.working_grid != Grid{} && step.working_grid != step.grid) {
    text += fmt::format("  working  {}\n", to_string(step.working_grid));
  }
  if (step.error > 0) text += fmt::format("  error    about {:.2g} %\n", 100 * step.error);
  for (const std::string& note : step.notes) text += fmt::format("  note     {}\n", note);
  for (const MethodReport& method : step.methods) {
    const std::string share =
        step.methods.size() > 1 ? fmt::format(" ({} of the planes)", method.planes) : "";
    text += fmt::format("  method   {}{}: {}\n  padding  to {} × {}\n", method.name, share,
                        method.reason, method.padded.x, method.padded.y);
  }
  text += fmt::format("  memory   {}\n", engine::bytes_text(step.memory));
  for (const std::string& watch : step.watches) {
    text += fmt::format("  only a run can tell whether {}\n", watch);
  }
  return text;
}

}  // namespace

std::string to_string(const MeasuredError& measured) {
  if (!measured.error) return "not verified: " + measured.note;
  const std::string text = fmt::format("measured error {:.3g} %", 100 * *measured.error);
  return measured.note.empty() ? text : fmt::format("{} ({})", text, measured.note);
}

std::string to_string(const Report& report) {
  std::string text;
  for (std::size_t step = 0; step < report.steps.size(); ++step) {
    text += step_text(report.steps[step], step + 1);
  }
  for (const auto& [name, measured] : report.measured) {
    text += fmt::format("record {}: {}\n", name, to_string(measured));
  }
  return text + fmt::format("memory for the run: {}\n", engine::bytes_text(report.memory));
}

}  // namespace undula
