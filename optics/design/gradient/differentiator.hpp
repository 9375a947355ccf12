// What stands behind a GradientPlan: the runs of its system, each planned when it is needed.
#pragma once

#include <set>

#include "engine/autodiff/backward.hpp"
#include "optics/design/gradient/gradients.hpp"
#include "optics/design/gradient/varied_system.hpp"
#include "optics/model/run.hpp"

namespace undula::engine {

class Differentiator {
 public:
  using MakeBackend = std::function<std::unique_ptr<Backend>()>;

  Differentiator(MakeBackend make_backend, System system, System loss, Input input, Options options,
                 bool is_only_checked = false);
  Differentiator(const Differentiator&) = delete;
  Differentiator& operator=(const Differentiator&) = delete;

  const Variables& variables() const { return system_.variables(); }
  void set(const std::string& name, const Array& values) { system_.set(name, values); }

  double run(const Field& input);
  const Records& forward(const Field& input);
  void backward(const Arrays& cotangents, const Field& input);
  /// The change of each record for a change of some parameters, and of "input". It gives no
  /// warnings and widens no window, so `forward` comes first.
  const Records& push_forward(const Arrays& tangents, const Field& input);

  /// Makes it a layer of another framework's network, before its first run. Results then lie on the
  /// plan's device, and so do the gradients of the input and of the maps that a run reads as they
  /// are. Noise is drawn in each run.
  void become_layer() { is_layer_ = true; }
  /// For a layer. See Executor::reseed.
  void reseed(std::vector<std::uint64_t> seeds) { seeds_ = std::move(seeds); }
  /// Whether `backward` goes all the way back to the input, in a plan with `vary_input`.
  void want_input_gradient(bool is_wanted);

  const std::vector<RecordInfo>& record_infos() const { return record_infos_; }
  /// Whether any result adds up members of the batch.
  bool mixes_members() const { return mixes_members_; }
  /// Whether any result has noise that `reseed` changes.
  bool has_noise() const { return has_noise_; }
  const Arrays& gradients() const { return gradients_->all(); }
  const Report& report() const { return report_; }
  /// Of the varied values, their gradients and the kept tables, which lie on the host.
  Index held_bytes() const;

 private:
  using Goal = VariedSystem::Goal;
  using Sources = std::map<std::string, std::shared_ptr<VariedSource>>;

  struct Planned {
    std::unique_ptr<Run> run;
    /// Of the system, when it was planned.
    Index edition = -1;
  };

  Goal goal_of_records() const;
  /// Plans the graph that `build` gives, unless the plan is for the system's present edition.
  /// Returns whether it did.
  bool update(Planned& plan, const std::function<Lowered()>& build, bool final_field = false);
  Lowered loss_graph(Linearised graph);
  Lowered cotangent_graph(const Arrays& cotangents);
  Lowered tangent_graph(const Arrays& tangents);
  Lowered with_backward_pass(Linearised graph, std::vector<BackwardPass::Seed> seeds);
  void require_room_for_gradients(Index run_bytes) const;
  void require_finite_arguments(const Field& input) const;
  /// Calls it again while its run loses light at the window of a step that works on samples.
  void with_enough_room(const std::function<void()>& plan_and_run);
  void run_records(Run& run, const Field& input, Records& records);
  void run_backward(Run& run, const Field& input);

  MakeBackend make_backend_;
  Options options_;
  /// Its runs are planned, but get no memory.
  bool is_only_checked_;
  VariedSystem system_;
  /// It is made once the first graph has told the precision.
  std::unique_ptr<Gradients> gradients_;
  std::set<std::string> warnings_given_;
  Report report_;

  Planned loss_plan_;
  Planned forward_plan_;
  Planned cotangent_plan_;
  Planned tangent_plan_;
  Sources cotangents_;
  Sources tangents_;

  bool is_layer_ = false;
  bool wants_input_gradient_ = true;
  bool mixes_members_ = false;
  bool has_noise_ = false;
  std::vector<std::uint64_t> seeds_;
  std::vector<RecordInfo> record_infos_;
  Records records_;
  Records record_tangents_;
};

}  // namespace undula::engine
