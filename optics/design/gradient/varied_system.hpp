// A system and a loss whose parameters move: their graphs, and how long those hold.
#pragma once

#include <set>

#include "optics/design/gradient/slopes.hpp"

namespace undula::engine {

class VariedSystem {
 public:
  /// What a graph is for.
  enum class Goal { loss, records, records_and_field };

  VariedSystem(System system, System loss, Input input, Options options);

  const Variables& variables() const { return variables_; }
  const Input& input() const { return input_; }
  bool has_loss() const { return !loss_.elements().empty(); }
  /// The goal that needs the most of the system.
  Goal widest_goal() const;

  void set(const std::string& name, const Array& values);
  /// Gives the steps that work on samples more room.
  void widen(const Rooms& rooms);

  /// Graphs hold for as long as this stays the same. Ask once before a run, however many values
  /// have been set.
  Index edition();
  Lowered lowered(Goal goal);
  /// The graph, with its dependence on the numbers that are not its inputs.
  Linearised linearised(Goal goal);
  /// Says that a graph is in use, so that the edition ends when an input leaves its leeway there.
  /// One may have done so already.
  void hold_to(const Lowering& graph);

  /// The tables that it keeps on the host.
  Index kept_bytes() const { return slope_bytes_ + samples_->bytes(); }

 private:
  Lowered lowered(Goal goal, const Arrays& numbers, const Choices& choices,
                  std::set<std::string> differenced = {});
  bool is_within_leeway(const std::string& name) const;
  bool have_outgrown_grids();
  void next_edition();

  System system_;
  System loss_;
  Input input_;
  Options options_;
  Variables variables_;

  Index edition_ = 0;
  /// The numbers of this edition. Inputs may have moved since, each by up to its leeway.
  Arrays planned_;
  std::map<std::string, double> leeways_;
  /// Inputs have moved since the grids were last found to be enough.
  bool needs_review_ = false;
  bool has_watched_inputs_ = false;  ///< In the latest graph.

  Choices choices_;
  /// Choices are counted as they are met, so all graphs must write out the same loops.
  std::set<Lowering::LoopPlace> unlooped_;
  std::shared_ptr<KeptSamples> samples_;
  Index slope_bytes_ = 0;
};

}  // namespace undula::engine
