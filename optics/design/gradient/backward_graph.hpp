// Extends a system's graph by its backward pass, and leads what that computes to the gradients.
#pragma once

#include "engine/autodiff/backward.hpp"
#include "optics/design/gradient/gradients.hpp"
#include "optics/design/gradient/slopes.hpp"

namespace undula::engine {

struct BackwardOptions {
  /// The memory that the forward pass's values may take before it needs checkpoints.
  Index budget = 0;
  bool reaches_input = false;
  /// The sources, with their names, whose gradients may add up in the run and not on the host.
  std::map<const Source*, std::string> in_run = {};
  Device device = Device::cpu;
};

/// Makes a run add up the graph's loss in `gradients`, and returns the seeds of its backward pass.
std::vector<BackwardPass::Seed> add_loss(Lowered& graph, Gradients& gradients);

/// `gradients` must outlive the graph.
void add_backward_pass(Linearised& graph, std::vector<BackwardPass::Seed> seeds,
                       Gradients& gradients, BackwardOptions options);

}  // namespace undula::engine
