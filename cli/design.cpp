// The commands `gradient` and `optimize`.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>

#include "cli/commands.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "engine/runtime/team.hpp"
#include "io/design_files.hpp"
#include "io/names.hpp"
#include "io/pending_file.hpp"
#include "io/scene/script.hpp"

namespace undula::cli {
namespace {

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);  // Unlike std::chrono, it is allowed in a signal handler.
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

std::atomic<int> stopping_signal = 0;
std::atomic<double> stopping_since = 0;

void ask_to_stop(int signal) {
  if (stopping_signal == 0) {
    stopping_since = seconds_now();
    stopping_signal = signal;
  } else if (signal == SIGINT && seconds_now() > stopping_since + 0.2) {
    // Any sooner it is an echo: `timeout` and others signal both a process and its group.
    end_on_signal(signal);
  }
}

/// Makes the signals that would end the program ask it to stop and save instead.
void defer_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXCPU}) {
    if (std::signal(signal, ask_to_stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // Ctrl-C also ends a `tee` that takes the progress, and that must not cost the result.
  std::signal(SIGPIPE, SIG_IGN);
}

/// Also refuses an output that cannot be written, before any time is spent.
Scene read_design(const SceneArguments& arguments, const Options& options) {
  Scene scene = read_scene(arguments.scene, arguments.overrides);
  require_same_job(scene, arguments);
  const auto refuse = [&](const char* cause) {
    throw InputError(io::printable(arguments.scene) + ": " + cause);
  };
  if (scene.script->varied_axes().empty())
    refuse("nothing is varied; give a step an id, and keys in vary");
  if (scene.loss.elements().empty()) refuse("the scene has no [loss]");
  if (!scene.sweep.empty()) {
    refuse("a sweep has no single loss; choose one point with --set, or use a batch");
  }
  if (engine::leads(options.team)) {
    const std::filesystem::path target = io::resolved(arguments.output);
    io::remove_abandoned_files(target);
    const io::PendingFile trial(target);
  }
  return scene;
}

/// Reports the progress of an optimisation, saves it now and then, and says when to stop.
class Supervisor {
 public:
  Supervisor(const SceneArguments& arguments, const Scene& scene, const Options& options)
      : path_(arguments.output), scene_(scene), team_(options.team) {}

  bool go_on(const Optimum& so_far) {
    if (next_report_ == 0) defer_signals();
    if (seconds_now() >= next_report_) report(so_far);
    if (seconds_now() >= next_save_) save(so_far);
    double signal = stopping_signal;
    if (team_) team_->all_reduce(Array::view(&signal, Shape{}), engine::Team::Reduction::maximum);
    if (signal != 0) stopping_signal = static_cast<int>(signal);
    return signal == 0;
  }

  void save(const Optimum& so_far) {
    const double began = seconds_now();
    if (engine::leads(team_)) io::write_optimum(path_, scene_, so_far);
    next_save_ = seconds_now() + std::max(save_interval, 10 * (seconds_now() - began));
  }

  void say(const std::string& line) const {
    if (engine::leads(team_)) std::fprintf(stderr, "%s\n", line.c_str());
  }

 private:
  static constexpr double save_interval = 30;

  /// Ever more rarely, so that the log of a long run stays short.
  void report(const Optimum& so_far) {
    const double elapsed = seconds_now() - start_;
    say(fmt::format("iteration {} of {}: loss {:.6g}, after {:.0f} s", so_far.history.size() - 1,
                    scene_.optimization.iterations, so_far.history.back(), elapsed));
    next_report_ = seconds_now() + std::clamp(elapsed / 20, 1.0, 60.0);
  }

  std::string path_;
  const Scene& scene_;
  std::shared_ptr<engine::Team> team_;
  double start_ = seconds_now();
  double next_report_ = 0;
  double next_save_ = start_ + save_interval;
};

std::string summary_of(const Optimum& optimum) {
  // In the order of Optimum::Stop.
  constexpr std::array reasons{"", "done", "the loss has settled", "no step lowers the loss",
                               "interrupted"};
  return fmt::format("{} after {} iterations; the loss went from {:.6g} to {:.6g}",
                     reasons.at(static_cast<std::size_t>(optimum.stop)), optimum.history.size() - 1,
                     optimum.history.front(), optimum.loss);
}

/// A line for each parameter that is a few real numbers in a row.
std::string numbers_of(const Arrays& parameters) {
  constexpr Index most_numbers = 64;
  std::string text;
  for (const auto& [name, values] : parameters) {
    const Index count = sample_count(values.shape());
    const auto holds_all = [&](Axis axis) { return values.shape()[axis] == count; };
    const auto* axis = std::ranges::find_if(all_axes, holds_all);
    if (count > most_numbers || axis == all_axes.end() || is_complex(values.type())) continue;
    std::vector<std::string> numbers(count);
    for (Index entry = 0; entry < count; ++entry) {
      numbers[entry] = fmt::format("{:.7g}", values.at(Position{}.with(*axis, entry)).real());
    }
    text += name + " = " + (count == 1 ? numbers.front() : "[" + io::joined(numbers) + "]") + "\n";
  }
  return text;
}

}  // namespace

void gradient(const SceneArguments& arguments) {
  ProgressBar bar;
  Options options = options_for(arguments, bar);
  options.final_field = false;
  const Scene scene = read_design(arguments, options);
  GradientPlan plan = scene.system.gradient(scene.setting, scene.loss, options);
  const double loss = plan.run();
  if (!std::isfinite(loss)) throw RunError("the loss is NaN or infinite");
  if (!engine::leads(options.team)) return;
  io::write_gradients(arguments.output, scene, loss, plan.gradients(), plan.report());
}

void optimize(const SceneArguments& arguments) {
  ProgressBar bar;
  Options options = options_for(arguments, bar);
  // Ranks must stop together, and so finish the iteration.
  options.on_progress = [is_alone = !options.team](double) {
    if (is_alone && stopping_signal != 0) throw RunError("interrupted");
  };
  const Scene scene = read_design(arguments, options);
  Supervisor supervisor(arguments, scene, options);
  Optimization optimization = scene.optimization;
  optimization.on_iteration = [&](const Optimum& so_far) { return supervisor.go_on(so_far); };
  if (arguments.resume && std::filesystem::exists(arguments.output)) {
    optimization.resume = io::read_optimum(arguments.output, scene);
  }
  const std::string kept = io::printable(arguments.output) + " has the last good state";
  Optimum best;
  try {
    best = undula::optimize(scene.system, scene.setting, scene.loss, optimization, options);
  } catch (const OptimizationError& error) {
    best = error.last_good();
    if (stopping_signal == 0 || options.team) {
      supervisor.save(best);
      throw RunError(fmt::format("{}; {}", error.what(), kept));
    }
    best.stop = Optimum::Stop::interrupted;
  }
  supervisor.save(best);
  supervisor.say(summary_of(best));
  if (stopping_signal != 0) {
    supervisor.say(kept + ", and --resume goes on from there");
    end_on_signal(stopping_signal);
  }
  prepare_process();
  if (engine::leads(options.team)) print(numbers_of(best.parameters));
  // The optimisation has given the warnings.
  options.on_warning = [](const std::string&) {};
  io::write_optimum_with_records(arguments.output, scene, best, options);
}

}  // namespace undula::cli
